"""Cited code: the same, moved, changed or gone."""

import time

import pytest
from conftest import Repo

from lorebook.code.fingerprints import Outline
from lorebook.code.sources import Source, parse

CODE = '''\
import os


class Client:
    """Talks to services."""

    def get(self, url):
        if url:
            return fetch(url, 'json', timeout=(1 + 2) * 3)
        log()


def other():
    return 1
'''
SOURCES = ["src/net.py#Client.get", "src/net.py:7-10", "src/net.py"]


@pytest.fixture(params=["approved", "hand-written"])
def cited(repo, book, request):
    repo.write("src/net.py", CODE)
    if request.param == "approved":
        book.add("Rule", "zebra", sources=SOURCES, publish=True)
    else:
        repo.entry("rule", "zebra", sources=SOURCES)
    repo.commit()
    time.sleep(0.03)
    assert book.recall("zebra")[0].label == "verified"
    return repo


def states(book):
    return [verdict.state for verdict in book.show("rule").evidence.values()]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("'json', timeout=(1 + 2) * 3)", '\n  "json",  # why\n  timeout=((1+2)*3),\n)', "same moved same"),
        ("Talks to services.", "Reworded.", "same same same"),
        ("import os\n", "# A note\n\nimport os\n", "same moved same"),
        ("return 1", "return 2", "same same changed"),
        ("(1 + 2) * 3", "1 + 2 * 3", "changed changed changed"),
        ("        log()", "            log()", "changed changed changed"),
        ("def get(", "def fetch_one(", "gone changed changed"),
    ],
)
def test_only_a_change_of_syntax_counts(cited, book, old, new, expected):
    cited.write("src/net.py", CODE.replace(old, new).replace("\n", "\r\n"))
    assert states(book) == expected.split()
    assert book.recall("zebra")[0].label == ("stale" if "changed" in expected else "verified")


@pytest.mark.parametrize("committed", [False, True])
def test_a_renamed_file_is_followed(cited, book, committed):
    (cited.root / "src/net.py").rename(cited.root / "src/http.py")
    if committed:
        cited.commit()
    assert states(book) == ["moved"] * 3
    assert book.recall("zebra")[0].label == "verified"
    book.confirm("rule")
    assert book.show("rule").entry.items("sources") == [each.replace("net", "http") for each in SOURCES]
    assert states(book) == ["same"] * 3


def test_a_symbol_is_followed_to_another_file_but_not_to_an_old_twin(repo, book):
    function = "def other():\n    return 1\n"
    repo.write("a.py", CODE)
    repo.write("twin.py", function)
    book.add("Rule", "zebra", sources=["a.py#other"], publish=True)
    repo.commit()
    repo.write("a.py", CODE.replace(function, "other()\n"))
    repo.write("twin.py", function + "x = 1\n")
    assert states(book) == ["gone"]
    repo.write("b.py", function)
    assert book.show("rule").evidence["a.py#other"].now == "b.py#other"


def test_a_deleted_file_is_gone_and_cannot_be_confirmed(cited, book):
    (cited.root / "src/net.py").unlink()
    assert states(book) == ["gone"] * 3
    assert "does not exist" in cited.run("confirm", "rule", code=2).stderr


def test_a_branch_names_the_entries_that_it_touches_until_they_are_confirmed(cited, book):
    cited.write("src/net.py", CODE.replace("'json'", "'xml'"))
    cited.commit()
    book.comment("rule", "A comment confirms nothing.")
    cited.commit()
    assert cited.states() == {"rule": "stale"}
    touched = cited.json("check", "--since", "HEAD~2")["evidence"]
    assert [(each["entry"], each["state"]) for each in touched] == [("rule", "changed")] * 3
    cited.run("confirm", "rule")
    assert (book.recall("zebra")[0].label, book.check(since="HEAD~2").evidence) == ("verified", [])


def test_a_source_never_resolves_outside_the_repository(repo, book, tmp_path):
    (tmp_path / "outside.py").write_text(CODE)
    (repo.root / "link.py").symlink_to(tmp_path / "outside.py")
    repo.entry(
        "rule", "zebra", sources=["../outside.py", str(tmp_path / "outside.py"), "link.py#other", ".git/HEAD"]
    )
    assert {each.detail for each in book.show("rule").evidence.values()} == {"is outside the repository"}


@pytest.mark.parametrize(
    ("name", "symbol", "definition", "use"),
    [
        ("a.py", "LIMIT", "LIMIT = 1", "def f():\n    LIMIT = 2\n    return LIMIT"),
        (
            "a.go",
            "Server.Run",
            "func (s *Server) Run() int { return 1 }",
            "func (c Client) Run() { s.Run() }",
        ),
        ("a.go", "Server", "type Server struct { a [1]int }", "var s Server"),
        ("a.ts", "load", "export const load = () => 1", "import { load } from 'x'; load()"),
        ("a.js", "Api.get", "class Api { get() { return 1 } }", "Api.get()"),
        ("a.rs", "Pool::take", "impl<T> Pool<T> { fn take() -> u8 { 1 } }", "fn f() { Pool::take(); }"),
        ("A.java", "A.run", "class A { int run() { return 1; } }", "class B { void f() { A.run(); } }"),
        ("a.cs", "A.Run", "class A { int Run() { return 1; } }", "class B { void F() { A.Run(); } }"),
        ("a.c", "open_all", "int *open_all(void) { return 1; }", "void f() { open_all(); }"),
        ("a.cpp", "A::run", "int A::run() { return 1; }", "void f() { A::run(); }"),
        ("a.rb", "A#run", "class A\n def run\n 1\n end\nend", "A.new.run"),
        ("a.kt", "run", "fun run(): Int { return 1 }", "fun f() { run() }"),
        ("a.swift", "run", "func run() -> Int { return 1 }", "func f() { run() }"),
        ("a.php", "run", "function run() { return 1; }", "run();"),
        ("a.dart", "run", "int run() { return 1; }", "void f() { run(); }"),
        ("a.yaml", "jobs.test", "jobs:\n  test:\n    retries: 1", "other: test"),
        ("a.md", "setting-up", "## Setting up\n\n### More\n\nStep 1.", "## Other\n\nSee setting up."),
        ("a.toml", "timeout", "timeout = 1", "timeouts = 2"),
    ],
)
def test_a_symbol_is_its_definition_not_its_use(name, symbol, definition, use):
    def fingerprint(*parts):
        return Outline(name, "\n".join(parts) + "\n").fingerprint(Source(name, symbol))

    assert fingerprint(use) is None
    assert fingerprint(definition) == fingerprint(use, definition) == fingerprint(definition, use)
    assert fingerprint(definition.replace("1", "7")) not in (None, fingerprint(definition))


@pytest.mark.parametrize(
    ("name", "source", "before", "after"),
    [
        ("a.yml", "", "run: |\n  make test\n", "run: |\n  make deploy\n"),
        ("a.css", "", "a { top: 10px }", "a { top: 99px }"),
        ("a.ts", "#A.f", "class A { @Auth() f() {} }", "class A { f() {} }"),
        ("a.rs", "#A", "#[derive(Clone)]\nstruct A;", "struct A;"),
        ("a.tf", "#logs", 'bucket "logs" {\n  acl = "a"\n}', 'bucket "logs" {\n  acl = "b"\n}'),
        ("a.py", "#close", "def close(a): pass", "class A:\n    def close(a): pass"),
        ("a.py", "", 'x = ("a",)', 'x = ("a")'),
        ("a.py", "", 'x = f"{a}"', 'x = "{a}"'),
        ("a.py", "", "x = 1.0", "x = 1"),
        (
            "a.py",
            ":2",
            "def a():\n    return 1\ndef b():\n    return 1",
            "def a():\n    return 2\ndef b():\n    return 1",
        ),
    ],
)
def test_small_changes_are_changes(name, source, before, after):
    cited = parse(name + source)
    assert Outline(name, after).locate(cited, Outline(name, before).fingerprint(cited)) is None


def test_a_shallow_clone_does_not_claim_to_have_verified_a_hand_written_entry(repo, tmp_path):
    repo.write("a.py", CODE)
    repo.entry("rule", "zebra", sources=["a.py"])
    repo.commit()
    repo.write("a.py", "changed = True\n")
    repo.commit()
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), str(tmp_path / "shallow"))
    assert Repo(tmp_path / "shallow").json("recall", "zebra")["results"][0]["label"] == "user-declared"


@pytest.mark.parametrize(("text", "is_same"), [(r"\s+", True), (r"\n", False)])
def test_a_raw_prefix_counts_only_where_it_changes_the_text(text, is_same):
    plain, raw = (Outline("a.py", f"x = {prefix}'{text}'").tokens() for prefix in ("", "r"))
    assert (plain == raw) == is_same
