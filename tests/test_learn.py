"""Corrections: from an edit to a tested rule, and what becomes of it."""

import subprocess
import sys

import pytest
from conftest import make_repo
from test_hooks import Host

from lorebook import Lorebook
from lorebook.learn import lessons, watching

GO = 'package a\n\nimport (\n\t"errors"\n\t"io/ioutil"\n\t"os"\n)\n\nfunc f(p string) {{\n\t{}\n}}\n'
JAVA = "import static a.B.assertThat;\nclass A {{\n  void f(String s) {{\n    {};\n  }}\n}}\n"


@pytest.mark.parametrize(
    ("name", "bad", "good", "elsewhere", "mended"),
    [
        (
            "a.py",
            "r = requests.get(url)",
            "r = client.get(url)",
            "from net import client\nrequests.get(a, b=1)\nother.get(a)",
            "from net import client\nclient.get(a, b=1)\nother.get(a)",
        ),
        (
            "a.py",
            "open(p)",
            "open(p, encoding='utf-8')",
            "open(a)\nopen(a, 'rb')\nopen(a, encoding=e)",
            "open(a, encoding='utf-8')\nopen(a, 'rb')\nopen(a, encoding=e)",
        ),
        ("a.py", "if d.has_key(k): pass", "if k in d: pass", "x = a.b.has_key(f(1))", "x = f(1) in a.b"),
        (
            "a.py",
            "for k in d.keys(): pass",
            "for k in d: pass",
            "x = [a for a in b.keys()]\nc = b.keys()",
            "x = [a for a in b]\nc = b.keys()",
        ),
        (
            "a.py",
            "class A(object):\n    pass",
            "class A:\n    pass",
            "class B(object):\n    x = f(object)",
            "class B:\n    x = f(object)",
        ),
        ("a.py", "y = x == None", "y = x is None", "f(a.b == None, a == b)", "f(a.b is None, a == b)"),
        ("a.py", "x = set([a, b])", "x = {a, b}", "set([1])\nset([])\nset(y)", "{1}\nset([])\nset(y)"),
        (
            "a.py",
            "raise IOError(m)",
            "raise OSError(m)",
            "try: f()\nexcept IOError: pass",
            "try: f()\nexcept OSError: pass",
        ),
        (
            "a.go",
            GO.format("ioutil.ReadFile(p)"),
            GO.format("os.ReadFile(p)"),
            GO.format('b, _ := ioutil.ReadFile("x")'),
            GO.format('b, _ := os.ReadFile("x")').replace('\t"io/ioutil"\n', ""),
        ),
        (
            "A.java",
            JAVA.format("assertEquals(1, s)"),
            JAVA.format("assertThat(s).isEqualTo(1)"),
            JAVA.format("assertEquals(a, b.c())"),
            JAVA.format("assertThat(b.c()).isEqualTo(a)"),
        ),
        ("a.ts", "if (a == b) f()", "if (a === b) f()", "const x = y.z == 1", "const x = y.z == 1"),
        (
            "a.ts",
            "f(user && user.name)",
            "f(user?.name)",
            "g(x && x.email, x && y.id)",
            "g(x?.email, x && y.id)",
        ),
        (
            "a.js",
            "const c = JSON.parse(JSON.stringify(a))",
            "const c = structuredClone(a)",
            "f(JSON.parse(JSON.stringify(b.c)), JSON.parse(s))",
            "f(structuredClone(b.c), JSON.parse(s))",
        ),
        (
            "a.rs",
            "let a = f(x).unwrap();",
            "let a = f(x)?;",
            "fn g() { y.z().unwrap(); }",
            "fn g() { y.z().unwrap(); }",
        ),
        ("a.ts", "save(user)", "await save(user)", "save(a); await save(b)", "save(a); await save(b)"),
        (
            "a.java",
            "boolean b = list.size() > 0;",
            "boolean b = !list.isEmpty();",
            JAVA.format("g(rows.size() > 0)"),
            JAVA.format("g(!rows.isEmpty())"),
        ),
        (
            "a.rs",
            "let a = name.clone();",
            "let a = name;",
            "fn g() { let b = c.clone(); }",
            "fn g() { let b = c.clone(); }",
        ),
        (
            "a.js",
            "new Buffer(a)",
            "Buffer.from(a)",
            "new Buffer(b); new Map(d)",
            "Buffer.from(b); new Map(d)",
        ),
        (
            "a.rs",
            'println!("{}", a)',
            'eprintln!("{}", a)',
            'fn f() { println!("{}", &b.c); }',
            'fn f() { eprintln!("{}", &b.c); }',
        ),
        (
            "a.php",
            "$this->same($a);",
            "self::same($a);",
            "<?php $this->same(1); $b->same(2);",
            "<?php self::same(1); $b->same(2);",
        ),
        ("a.rb", "File.exists?(p)", "File.exist?(p)", "x = File.exists?('a')", "x = File.exist?('a')"),
    ],
)
def test_one_correction_finds_the_same_mistake_elsewhere_and_mends_it_where_safe(
    repo, book, name, bad, good, elsewhere, mended
):
    (learned,) = book.learn(name, bad, good).learned
    assert learned.has_guard
    repo.write(name, elsewhere + "\n")
    assert {finding.entry for finding in book.check().findings} == {learned.id}
    book.check(fix=True)
    assert repo.read(name) == mended + "\n"


def test_each_separate_change_is_its_own_rule_and_logic_is_none():
    before = "import os\ndef f(a, n):\n    x = os.popen(a)\n    n = n + 1\n    print(x, 'one')\n"
    after = "import os, log\ndef f(a, n):\n    x = os.system(a)\n    n = n + 2\n    extra()\n    log.info(x, 'one')\n"
    assert [lesson.sentence for lesson in lessons.from_edit("a.py", before, after)] == [
        "Write `os.system(…)` instead of `os.popen(…)`",
        "Write `log.info(…)` instead of `print(…)`",
    ]


def test_a_rejected_and_a_modified_edit_teach_what_they_show(repo, book):
    header = "func {}(id string) (*User, error) {{"
    (rejected,) = book.learn("user.go", header.format("getUser"), original=header.format("GetUser")).learned
    assert rejected.sentence == "Do not make a public function private"
    agents, persons = 'return errors.New("not found")', 'return errors.Wrapf(err, "not found: %s", id)'
    (modified,) = book.learn("user.go", agents, persons, 'return fmt.Errorf("not found: %s", id)').learned
    assert modified.sentence.startswith(
        "Write `errors.Wrapf(…)` instead of `errors.New(…)`, and keep the context"
    )
    repo.write("b.go", 'package b\nfunc f() error { return errors.New("other") }\n')
    assert [(each.line, each.fix) for each in book.check().findings] == [(2, None)]
    assert rejected.sentence in book.context().text


@pytest.mark.parametrize(
    ("name", "before", "after", "reason"),
    [
        ("a.py", "x = f( 'a' )", 'x = f("a")  # why', "the same"),
        ("a.py", "def f(:", "def g((", "does not parse"),
        ("a.py", "x = 1", "x = 2", "none is a pattern"),
        ("a.txt", "a", "b", "not code"),
        (
            "a.py",
            "".join(f"a{n} = f({n})\n" for n in range(400)),
            "".join(f"class B{n}: pass\n" for n in range(300)),
            "rewrite",
        ),
    ],
    ids=range(5),
)
def test_nothing_learned_comes_with_the_reason(repo, name, before, after, reason):
    done = repo.run(
        "learn", "--file", name, "--before", repo.write("b", before), "--after", repo.write("a", after)
    )
    assert ("Nothing learned" in done.stderr, reason in done.stderr) == (True, True)
    assert repo.json("corrections") == {"corrections": []}


def test_a_second_example_refines_a_contrary_one_weakens_and_a_forgotten_one_stays_so(repo, book):
    id = book.learn("a.py", "print(a)", "log.info(a)").learned[0].id
    assert book.learn("b.py", "print(b, c)", "log.info(b, c)").learned[0][::2] == (id, "refined")
    repo.write("c.py", "print(x)\n")
    severities = []
    for _ in range(2):
        assert book.learn("a.py", "log.info(a)", "print(a)").learned[0][::2] == (id, "weakened")
        severities.append([each.severity for each in book.check().findings])
    assert severities == [["info"], []]
    repo.run("corrections", "--forget", id)
    assert "forgotten" in book.learn("a.py", "print(z)", "log.info(z)").reason
    assert book.corrections() == []


def test_a_correction_is_personal_until_it_is_shared(repo, book):
    repo.commit()
    id = book.learn("a.py", "print(a)", "log.info(a)").learned[0].id
    assert repo.git("status", "--porcelain") == ""
    assert "bad: print(a)" in repo.run("corrections", id).stdout
    draft = repo.json("share", id)
    assert (repo.states()[draft["id"]], "project:" in repo.read(draft["path"])) == ("pending", False)


def test_a_correction_follows_only_where_the_code_agrees_and_without_its_samples(book, tmp_path):
    id = book.learn("a.py", "print(private_thing)", "log.info(private_thing)").learned[0].id
    said = book.prefer("Write error messages in Chinese").learned[0].id
    for name, code, follows in (("agrees", "log.info(a)\nlog.info(b)\n", True), ("differs", "", False)):
        other = make_repo(tmp_path / name)
        other.write("a.py", code + "print(c)\n")
        with Lorebook.open(other.root) as there:
            there.init()
            assert bool(there.check().findings) == follows
            assert said in there.context().shown
        outputs = [other.run(*words, "--json").stdout for words in (["recall", "print"], ["corrections"])]
        outputs.append(other.run("show", id, "--json", code=0 if follows else 2).stdout)
        assert "private_thing" not in "".join(outputs)
        assert (id in outputs[1]) == follows


def test_an_agent_cannot_write_a_correction_past_review(repo, book, lesson):
    assert repo.states() == {} != book.propose(lesson | {"type": "correction"})
    assert (list(repo.states().values()), book.corrections()) == (["pending"], [])


def turn(host, name, then):
    host.write(name, f"import log\nprint({name[0]} + 1)\n")
    host.send("stop")
    then(host.repo.root / name)
    host.send("prompt", prompt="go on")


def mend(path):
    path.write_text(path.read_text().replace("print", "log.info"))


def test_a_persons_change_to_an_agents_lines_is_learned_once_it_recurs(repo, book):
    host = Host(repo, "claude-code")
    turn(host, "a.py", mend)
    assert book.corrections() == []
    turn(host, "b.py", mend)
    assert [each.origin for each in book.corrections()] == ["modified"]
    assert "warning" in host.write("c.py", "print(c)\n")


def test_a_change_that_the_repository_backs_is_learned_at_once(repo, book):
    repo.write("old.py", "log.info(x)\n" * 30)
    turn(Host(repo, "claude-code"), "a.py", mend)
    assert len(book.corrections()) == 1


@pytest.mark.parametrize("who", ["another agent", "a checkout", "a formatter"])
def test_others_are_not_the_person(repo, book, who):
    repo.write("old.py", "log.info(x)\n" * 30)
    repo.commit()

    def act(path):
        if who == "another agent":
            Host(repo, "codex").write(path.name, path.read_text().replace("print", "log.info"))
        elif who == "a checkout":
            repo.git("switch", "-qc", "other")
            mend(path)
        else:
            path.write_text(path.read_text().replace(" + ", "+"))

    turn(Host(repo, "claude-code"), "a.py", act)
    assert book.corrections() == []


def test_an_edit_that_is_rejected_twice_is_learned(repo, book):
    host = Host(repo, "claude-code")
    for name in ("a", "b"):
        repo.write(f"{name}.py", f"log.info({name})\n")
        host.send(
            "before",
            tool_name="Edit",
            tool_input={"file_path": f"{name}.py", "old_string": "log.info", "new_string": "print"},
        )
        host.send("prompt", prompt="no")
    assert [(each.origin, each.sentence) for each in book.corrections()] == [
        ("rejected", "Write `log.info(…)` instead of `print(…)`")
    ]


def test_history_gives_drafts_for_replacements_that_lasted_and_not_for_renames(bare):
    def version(read, parse, own):
        for n in range(5):
            bare.write(
                f"m{n}.py",
                f"import io, os, json, yaml\n\na = {read}(p{n})\n\nb = {parse}(t{n})\n\nc = {own}(x)\n",
            )
        bare.write("own.py", f"def {own}(x): pass\n")
        bare.commit(f"Use {read}")

    version("os.popen", "json.loads", "old_helper")
    version("io.open", "yaml.load", "new_helper")
    version("io.open", "json.loads", "new_helper")
    learned = bare.json("init", "--no-model")["learned"]
    assert [each["sentence"] for each in learned] == ["Write `io.open(…)` instead of `os.popen(…)`"]
    assert "Use io.open" in bare.run("show", learned[0]["id"]).stdout
    assert bare.json("review")["drafts"][0]["backtest"]["followed"] == 5
    bare.run("reject", learned[0]["id"])
    assert bare.json("learn", "--history")["learned"] == []


@pytest.mark.parametrize(
    ("name", "bad", "good", "elsewhere", "mended"),
    [
        (
            "a.go",
            GO.format("x := err == io.EOF"),
            GO.format("x := errors.Is(err, io.EOF)"),
            GO.format("g(n == m, e == io.EOF)"),
            GO.format("g(n == m, errors.Is(e, io.EOF))"),
        ),
        (
            "a.ts",
            "const p = port || 3000;",
            "const p = port ?? 3000;",
            "f(a || b, c || 5);",
            "f(a || b, c ?? 5);",
        ),
        ("a.ts", "const p = a || b;", "const p = a ?? b;", "f(c || d);", "f(c || d);"),
        (
            "a.ts",
            "function f(x: any) {}",
            "function f(x: unknown) {}",
            "let y: any = any;",
            "let y: unknown = any;",
        ),
        (
            "a.rs",
            "fn f(s: &String) {}",
            "fn f(s: &str) {}",
            "fn g(a: &String) -> String { String::new() }",
            "fn g(a: &str) -> String { String::new() }",
        ),
        (
            "a.py",
            "yaml.load(f)",
            "yaml.safe_load(f)",
            "yaml.load(a)\nyaml.load(a, Loader=L)\nyaml.load(*a)",
            "yaml.safe_load(a)\nyaml.load(a, Loader=L)\nyaml.load(*a)",
        ),
        ("a.ts", "s.substr(1)", "s.slice(1)", "a.substr(2); a.substr(2, 3)", "a.slice(2); a.substr(2, 3)"),
        ("a.py", "os.path.join(a, b)", "a / b", 'os.path.join("a", "b")', 'os.path.join("a", "b")'),
        ("a.py", "def f(x: List[int]): pass", "def f(x: list[int]): pass", "y: List[str]", "y: list[str]"),
        (
            "a.py",
            "raise Exception(m)",
            "raise ValueError(m)",
            "try: raise Exception(a)\nexcept Exception: pass",
            "try: raise ValueError(a)\nexcept Exception: pass",
        ),
        (
            "a.js",
            "x = Object.assign({}, a, b)",
            "x = { ...a, ...b }",
            "f(() => Object.assign({}, c, d), Object.assign({}, c, d))",
            "f(() => ({ ...c, ...d }), { ...c, ...d })",
        ),
        (
            "a.js",
            "f(function(a) { g(a) })",
            "f((a) => { g(a) })",
            "h(function(b) { this.i(b) })",
            "h(function(b) { this.i(b) })",
        ),
        ("a.js", "x = a[a.length - 1]", "x = a.at(-1)", "b[b.length - 1]++", "b[b.length - 1]++"),
        ("a.js", "f(a).toBe(null)", "f(a).toBeNull()", "g(b).toBe(null).toBe(1)", "g(b).toBeNull().toBe(1)"),
        (
            "a.go",
            "x := len(s) == 0",
            'x := s == ""',
            GO.format("g(len(p) == 0)"),
            GO.format("g(len(p) == 0)"),
        ),
        ("a.js", "var total = 0;", "const total = 0;", "var n = 0; n++;", "var n = 0; n++;"),
        ("a.py", "x = dict()", "x = {}", 'f"{dict()}"\ny = dict()', 'f"{dict()}"\ny = {}'),
    ],
)
def test_a_learned_fix_leaves_alone_what_it_could_break(repo, name, bad, good, elsewhere, mended):
    repo.write("bad", bad)
    repo.write("good", good)
    assert repo.json("learn", "--file", name, "--before", "bad", "--after", "good")["learned"]
    repo.write(name, elsewhere)
    subprocess.run(
        [sys.executable, "-m", "lorebook", "check", "--fix", name], cwd=repo.root, capture_output=True
    )
    assert repo.read(name) == mended


def test_a_password_in_a_correction_is_neither_stored_nor_written_back(repo, book):
    book.learn("a.py", "connect(host)", 'connect(host, password="plum2-acme-prod")')
    assert "plum2" not in repo.run("corrections", "--json").stdout
    repo.write("a.py", "connect(other)\n")
    book.check(fix=True)
    assert repo.read("a.py") == "connect(other)\n"


def flagged(repo, book, name, code):
    repo.write(name, code)
    return [(each.source.strip(), each.fix) for each in book.check().findings if each.file == name]


@pytest.mark.parametrize(
    ("bad", "good"),
    [
        ("f.Close()", "defer f.Close()"),
        ("f := open(p)\nread(f)\nf.Close()", "f := open(p)\ndefer f.Close()\nread(f)"),
    ],
)
def test_a_call_that_gains_a_keyword_is_flagged_only_where_it_stands_alone(repo, book, bad, good):
    assert (
        book.learn("a.go", bad, good).learned[0].sentence == "Write `defer a.Close()` instead of `a.Close()`"
    )
    body = "db.Close()\ndefer a.Close()\nerr := b.Close()\ndefer func() { c.Close() }()"
    assert flagged(repo, book, "b.go", GO.format(body)) == [("db.Close()", None)]


@pytest.mark.parametrize(
    ("bad", "good"),
    [
        ("def f(items=[])", "def f(items=None)"),
        (
            "def f(a,\n      items: list = []):\n    g(items)",
            "def f(a,\n      items: list = None):\n    if items is None:\n        items = []\n    g(items)",
        ),
    ],
)
def test_a_changed_default_is_a_rule_about_defaults_with_no_fix(repo, book, bad, good):
    book.learn("a.py", bad, good)
    code = "def g(a=[]): pass\ndef h(b: dict = {}): pass\ndef i(c=(), d=f(e=[])):\n    x = []\n"
    assert flagged(repo, book, "b.py", code) == [
        ("def g(a=[]): pass", None),
        ("def h(b: dict = {}): pass", None),
    ]


def test_an_undeclared_receiver_is_a_value_unless_it_is_imported_or_built_in(repo, book):
    repo.write("a.js", "import lodash from 'lodash';\nlodash.each(a);\n")
    book.learn("b.js", "names.indexOf(x) !== -1", "names.includes(x)")
    book.learn("b.js", "lodash.each(x)", "lodash.forEach(x)")
    book.learn("b.js", "path.join(x)", "path.resolve(x)")
    code = "import kit from 'kit';\nrows.indexOf(y) !== -1;\nkit.indexOf(y) !== -1;\nrows.each(y);\nrows.join(y);\n"
    assert flagged(repo, book, "c.js", code) == [("rows.indexOf(y) !== -1;", "rows.includes(y)")]


def test_an_option_for_an_unknown_receiver_is_not_asked_of_every_method_of_that_name(repo, book):
    book.learn("a.py", "requests.get(u)", "requests.get(u, timeout=5)")
    assert flagged(repo, book, "b.py", "ages.get(k)\n") == []


def test_the_sentence_for_a_declaration_is_valid_code():
    (lesson,) = lessons.from_edit("a.js", "var total = 0;", "const total = 0;")
    assert lesson.sentence == "Write `const a = value;` instead of `var a = value;`"


def test_an_example_with_another_constant_refines_the_rule(repo, book):
    taught = [
        book.learn("a.go", f"if err == {name} {{", f"if errors.Is(err, {name}) {{").learned[0]
        for name in ("io.EOF", "sql.ErrNoRows", "io.EOF")
    ]
    assert [each[::2] for each in taught[1:]] == [(taught[0].id, "refined")] * 2
    body = "g(e == io.EOF, err == sql.ErrNoRows, err == ErrGone, err == nil, kind == reflect.Ptr)"
    assert [fix for _, fix in flagged(repo, book, "b.go", GO.format(body))] == [
        "errors.Is(e, io.EOF)",
        "errors.Is(err, sql.ErrNoRows)",
        "errors.Is(err, ErrGone)",
    ]


def test_a_pattern_with_holes_is_narrowed_to_where_the_repository_follows_it(repo, book):
    handler = "try:\n    run()\nexcept OSError:\n    log.{}(a)\n"
    repo.write("old.py", "import log\n" + (handler.format("exception") + "log.error(a)\n") * 20)
    book.learn("a.py", *(f"import log\n{handler.format(name)}" for name in ("error", "exception")))
    assert book.check().findings == []
    code = handler.format("error") + "log.error(b)\n"
    assert flagged(repo, book, "b.py", code) == [("log.error(a)", "log.exception(a)")]


@pytest.mark.parametrize(
    "examples",
    [
        [("log.info(m, extra='acme')", "log.info(m)")],
        [("def acme(m): pass\nacme(a)", "def acme(m): pass\nlog.info(a)")],
        [("x = e == Gone", "x = same(e, Gone)"), ("x = e == acme.Lost", "x = same(e, acme.Lost)")],
    ],
    ids=["text", "own name", "second example"],
)
def test_a_rule_that_spells_out_a_projects_code_stays_in_it(book, tmp_path, examples):
    (id,) = {book.learn("a.py", *each).learned[0].id for each in examples}
    other = make_repo(tmp_path / "other")
    other.write("a.py", "log.info(a)\nsame(a, Gone)\n" * 3)
    other.run("init", "--agent", "none", "--no-model")
    commands = ["check"], ["list"], ["recall", "log.info"], ["context"], ["corrections"]
    done = [other.run(*words, "--json") for words in commands] + [other.run("share", id, code=2)]
    said = "".join(each.stdout + each.stderr for each in done) + Host(other, "claude-code").write(
        "b.py", "x = b == Gone\n"
    )
    assert ("acme" in said, "another project" in done[-1].stderr) == (False, True)


@pytest.mark.parametrize(
    ("bad", "good"),
    [
        ("x = a[b, c]", "x = a[b]"),
        ("x = a[b, 0]", "x = a[b]"),
        ("recieve(a)", "receive(a)"),
        ("x = True", "x = False"),
    ],
)
def test_one_off_edits_and_typos_are_not_learned_passively(repo, book, bad, good):
    repo.write("old.py", f"{good}\n" * 30)
    for n in range(4):
        watching.observe(book.catalog, f"m{n}.py", bad, good, None, "modified", str(n))
    assert book.corrections() == []


@pytest.mark.parametrize(
    ("bad", "good", "wrong", "fine"),
    [
        ("def f():\n    return", "def f():\n    return None", "return", "return ''\nreturn ()"),
        ("def f(e):\n    raise e", "def f(e):\n    raise", "raise error", "raise Error\nraise f(x)"),
        ("x = {k: 5 for k in y}", "x = dict.fromkeys(y, 5)", "{a: 7 for a in b}", "{a: [a] for a in b}"),
        ("f(lambda: a.b())", "f(a.b)", "x = lambda: c()", "x = lambda: c().d()"),
        ("hasattr(a, '__call__')", "callable(a)", "hasattr(b.c, '__call__')", "hasattr(b, 'read')"),
        ("x = getattr(a, 'b')", "x = a.b", "getattr(c, 'd')", "getattr(c, d)\ngetattr(c, 'd', 1)"),
        (
            "import math\nmath.log(a, 2)",
            "import math\nmath.log2(a)",
            "from math import log\nlog(b, 2)",
            "log(b, 2)",
        ),
        (
            "def f():\n    x = g(a)\n    return x",
            "def f():\n    return g(a)",
            "y = b.c\nreturn y",
            "y = b.c\nreturn z",
        ),
        ("x = type(4)", "x = int", "type(4)", "type(b)"),
        ("f(list([1]))", "f([1])", "x = list([a, b])", "f(list(b))"),
        ("x = not 'a' in b", "x = 'a' not in b", "not c in d", "c not in d"),
        ("x = 5 == a", "x = a == 5", "7 == f(b)", "b == c"),
        ("x = not a == b", "x = a != b", "not c == d", "not c == d == e"),
        ("set([a for b in c for a in b])", "{a for b in c for a in b}", "set([f(x) for x in y])", "set(y)"),
        (
            "def f():\n    for a in b:\n        if g(a):\n            return True\n    return False",
            "def f():\n    return any(g(a) for a in b)",
            "for x in y:\n    if x: return True\nreturn False",
            "for x in y:\n    if x: return True\nreturn other()",
        ),
    ],
    ids=range(15),
)
def test_a_rule_reaches_as_far_as_its_example_justifies(repo, book, bad, good, wrong, fine):
    book.learn("a.py", bad, good)
    assert (len(flagged(repo, book, "b.py", wrong + "\n")), flagged(repo, book, "b.py", fine + "\n")) == (
        1,
        [],
    )


def test_half_of_a_change_teaches_nothing(book):
    assert (
        "none is a pattern" in book.learn("a.py", "raise Bad('no way')", "m = 'no way'\nraise Bad(m)").reason
    )


@pytest.mark.parametrize(
    ("name", "bad", "good", "lacking", "having"),
    [
        (
            "a.py",
            "deque(a)",
            "collections.deque(a)",
            "from collections import deque",
            "import collections.abc",
        ),
        ("a.py", "get(a)", "fetch(a)", "from net import fetch as get", "def fetch(): pass"),
        ("a.ts", "clone(a)", "copy(a)", "import { clone } from './copy';", "import { copy } from './kit';"),
        ("a.go", "ioutil.ReadAll(a)", "io.ReadAll(a)", 'import "io/ioutil"', 'import "io"'),
    ],
)
def test_a_fix_is_made_only_where_its_names_are_in_scope(repo, book, name, bad, good, lacking, having):
    book.learn(name, bad, good)
    body = f"func f() {{ {bad} }}" if name == "a.go" else bad
    fixes = [flagged(repo, book, name, f"{head}\n{body}\n")[0][1] for head in (lacking, having)]
    assert fixes == [None, good]


def test_the_wrapper_that_a_rule_asks_for_may_use_what_it_wraps(repo, book):
    book.learn("a.py", "r = requests.get(u)", "r = client.get(u)")
    method = "class {}:\n    def get(self, u):\n        return requests.get(u)\n"
    repo.write("net.py", method.format("HttpClient"))
    repo.write("client.py", "def get(u):\n    return requests.get(u)\n")
    repo.write("views.py", method.format("View"))
    assert [each.file for each in book.check().findings] == ["views.py"]


@pytest.mark.parametrize("source", ["history", "correction"])
def test_a_rule_keeps_to_where_and_how_its_helper_can_be_called(repo, book, source):
    def code(body, name="f"):
        return f'package a\n\nimport "os"\n\nfunc {name}(d string) {{\n\t{body}\n}}\n'

    old, new = code("defer os.RemoveAll(d)"), code("defer wipe(d)")
    for text in (old, new):
        for n in range(20):
            repo.write(f"m{n}_test.go", text)
        repo.commit()
    for path in ("main.go", "sub/a_test.go"):
        repo.write(path, old)
    repo.write("help_test.go", code("os.RemoveAll(d)", "wipe"))
    repo.write("late_test.go", code("must(os.RemoveAll(d))\n\tos.RemoveAll(d)\n\twipe(d)"))
    if source == "history":
        repo.run("approve", book.learn_history()[0].id)
    else:
        book.learn("m0_test.go", old, new)
    assert [(each.file, each.line, each.fix) for each in book.check().findings] == [
        ("late_test.go", 7, "wipe(d)")
    ]


@pytest.mark.parametrize(
    ("folder", "old", "new"),
    [
        ("test/fixtures", "JSON.parse(a)", "JSON5.parse(a)"),
        ("src", "import mkLog from 'log';\n\nmkLog(a)", "import newLog from 'log';\n\nnewLog(a)"),
        ("src", "const has = kit.has;\n\nhas(a, b)", "Object.hasOwn(a, b)"),
        ("src", "_state.abrupt(a)", "_state.leave(a)"),
        ("src", "Jar.docs('html')", "Jar.empty()"),
    ],
    ids=["fixture", "alias", "local helper", "variable", "other arguments"],
)
def test_history_drafts_nothing_from_a_change_that_is_no_rule(repo, book, folder, old, new):
    for text in (old, new):
        for n in range(6):
            repo.write(f"{folder}/m{n}.js", f"{text};\n")
        repo.commit()
    assert book.learn_history() == []


def test_the_backtest_of_a_rule_without_a_fix_counts_every_call_of_the_new_form(repo):
    guard = {"language": "python", "pattern": "old($$$A)", "bad": "old('a')", "good": "new(b'a')"}
    repo.entry("draft", "Text.", "drafts", guards=[guard])
    repo.write("a.py", "new(x)\nnew(y, 1)\n")
    assert repo.json("review")["drafts"][0]["backtest"]["followed"] == 2


def test_a_second_example_extends_the_fix_to_its_arguments(repo, book):
    for arguments in ("a", "a, b"):
        book.learn("a.py", f"log.warn({arguments})", f"log.warning({arguments})")
    repo.write("a.py", "log.warn(x, y)\nlog.warn(x, y, z)\n")
    assert [each.fix for each in book.check().findings] == ["log.warning(x, y)", None]


def test_a_rule_about_a_python_type_holds_in_annotations_and_values(repo, book):
    book.learn("a.py", "def f(x: Optional[int]): pass", "def f(x: int | None): pass")
    repo.write("a.py", "def g(a: Optional[str]): pass\nB = Optional[C]\nd: Optional['E']\n")
    assert [each.fix for each in book.check().findings] == ["str | None", "C | None", None]


def test_drafts_that_are_backtested_together_keep_their_own_counts(repo):
    repo.entry("one", "Text.", "drafts", guards=[{"language": "python", "pattern": "a($X)", "fix": "b($X)"}])
    repo.entry("two", "Text.", "drafts", guards=[{"language": "python", "pattern": "b($X)"}])
    repo.write("a.py", "a(1)\nb(1)\nb(2)\n")
    tried = {each["id"]: each["backtest"] for each in repo.json("review")["drafts"]}
    assert {id: (each["flagged"], each["followed"]) for id, each in tried.items()} == {
        "one": (1, 2),
        "two": (2, None),
    }


def test_a_rejected_addition_teaches_no_rule_that_deletes_code(book):
    assert book.learn("a.ts", "save(user);", original="") == (
        [],
        "one version is empty, so code was only added or removed",
    )


def test_a_fix_keeps_to_its_arguments_in_another_project(book, tmp_path):
    book.learn("a.py", "print(a)", "log.info(a)")
    other = make_repo(tmp_path / "other")
    other.write("b.py", "import log\nlog.info(1)\nlog.info(2)\nprint(z)\nprint(z, file=f)\n")
    other.run("init", "--no-model", "--agent", "none")
    assert [each["fix"] for each in other.json("check")["findings"]] == ["log.info(z)", None]


def test_another_format_verb_is_a_rule_about_that_value(repo, book):
    wrap = 'package a\n\nfunc f(err error) error {{\n\treturn fmt.Errorf("open: {}", err)\n}}\n'.format
    (learned,) = book.learn("a.go", wrap("%v"), wrap("%w")).learned
    assert learned.sentence == "In `fmt.Errorf(…)`, format `err` with `%w`, not `%v`"
    calls = [
        'fmt.Errorf("%s: %v", name, err)',
        'fmt.Errorf("%v: %w", name, err)',
        'fmt.Errorf("%v", name)',
        'log.Printf("%v", err)',
    ]
    repo.write("b.go", "package a\nfunc g() {\n" + "\n".join(calls) + "\n}\n")
    assert [each.line for each in book.check().findings] == [3]


def test_corrections_and_mounts_move_with_their_clone(repo, book, tmp_path):
    (tmp_path / "org/base").mkdir(parents=True)
    book.mount(tmp_path / "org")
    (learned,) = book.learn(repo.root / "a.py", "x = os.getcwd()", "x = Path.cwd()").learned
    with Lorebook.open(repo.root.rename(tmp_path / "renamed")) as moved:
        assert [(each.id, each.applies_here) for each in moved.corrections()] == [(learned.id, True)]
        assert [each.name for each in moved.mounts()] == ["org"]
