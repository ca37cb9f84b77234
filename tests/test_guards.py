"""What a guard matches, and that none can fail silently."""

import re
from pathlib import Path

import pytest
import yaml

from lorebook.code.languages import EXTENSIONS
from lorebook.errors import Refused

# The pattern as a person would write it, code that it must find in a whole file, and that file.
NATURAL = {
    "bash": ("curl $$$A", "curl -s x", "f() {\n  §\n}\n"),
    "c": ("free($P)", "free(p)", "void f(int *p) {\n  §;\n}\n"),
    "cpp": ("delete $P", "delete p", "void f(int *p) {\n  §;\n}\n"),
    "csharp": ("Console.WriteLine($$$A)", "Console.WriteLine(x)", "class A { void F() {\n  §;\n} }\n"),
    "css": ("color: $C", "color: red", "p {\n  §;\n}\n"),
    "dart": ("print($A)", "print(x)", "void main() {\n  §;\n}\n"),
    "elixir": ("IO.inspect($A)", "IO.inspect(x)", "def f(x) do\n  §\nend\n"),
    "go": ("fmt.Errorf($$$A)", 'fmt.Errorf("x")', "package a; func f() error {\n  return §\n}\n"),
    "haskell": ("head $X", "head xs", "module A where\nf xs = §\n"),
    "hcl": ('acl = "public-read"', 'acl = "public-read"', 'resource "a" "b" {\n  §\n}\n'),
    "html": ("<center>$$$A</center>", "<center>x</center>", "<body>\n§\n</body>\n"),
    "java": ("$E.printStackTrace()", "e.printStackTrace()", "class A { void f() {\n  §;\n} }\n"),
    "javascript": ("require('fs')", 'require("fs")', "\nconst fs = §\n"),
    "json": ('"private": false', '"private": false', '{"a": 1,\n  §\n}\n'),
    "kotlin": ("println($A)", "println(x)", "fun f() {\n  §\n}\n"),
    "lua": ("print($A)", "print(x)", "function f()\n  §\nend\n"),
    "markdown": ("# Todo", "# Todo", "\n§\n\nText.\n"),
    "nix": ("builtins.trace $A $B", "builtins.trace a b", "{\n  x = §;\n}\n"),
    "php": ("var_dump($A)", "var_dump($x)", "<?php function f($x) {\n  §;\n}\n"),
    "python": ("verify=False", "get(u, verify=False)", "def f(u):\n    return §\n"),
    "ruby": ("puts $A", "puts x", "def f(x)\n  §\nend\n"),
    "rust": ("$X.unwrap()", "a.unwrap()", "fn f() {\n  let b = §;\n}\n"),
    "scala": ("println($A)", "println(x)", "object A {\n  §\n}\n"),
    "solidity": ("tx.origin", "tx.origin", "contract A { function f() public {\n  a = §;\n} }\n"),
    "swift": ("print($A)", "print(x)", "func f() {\n  §\n}\n"),
    "tsx": ("<b>$$$A</b>", "<b>x</b>", "\nconst a = §\n"),
    "typescript": ("$X as any", "a as any", "function f() {\n  return §\n}\n"),
    "yaml": ("privileged: true", "privileged: true", "spec:\n  §\n  a: b\n"),
    "zig": ("std.debug.print($$$A)", 'std.debug.print("x", .{})', "fn f() void {\n  §;\n}\n"),
}


def check(repo, book, guard, name, code):
    repo.entry("rule", "# The rule\n\nBecause.", guards=[guard])
    repo.write(name, code)
    report = book.check()
    assert report.unchecked == []
    return [finding.line for finding in report.findings]


@pytest.mark.parametrize("language", EXTENSIONS)
def test_the_natural_pattern_works_in_every_language(repo, book, language):
    pattern, bad, file = NATURAL[language]
    name, code = f"a.{EXTENSIONS[language].split()[0]}", file.replace("§", bad)
    assert check(repo, book, {"language": language, "pattern": pattern, "bad": bad}, name, code) == [2]
    assert check(repo, book, {"language": language, "pattern": pattern}, name, code) == [2]


@pytest.mark.parametrize(
    ("guard", "name", "code", "lines"),
    [
        (
            {"language": "Golang", "pattern": "errors.New($A)"},
            "a.go",
            'package a\nvar e = errors.New("x")\n',
            [2],
        ),
        (
            {"language": "go", "rule": {"pattern": "fmt.Errorf($A)"}},
            "a.go",
            'package a\nvar e = fmt.Errorf("x")\n',
            [2],
        ),
        (
            {"language": "go", "pattern": "func init() { $$$B }"},
            "a.go",
            "package a\nfunc init() {\n a()\n b()\n}\n",
            [2],
        ),
        ({"language": "ts", "pattern": "$X as any"}, "a.tsx", "const a = <b>{x as any}</b>\n", [1]),
        ({"language": "c++", "pattern": "delete $P"}, "a.h", "void f() { delete p; }\n", [1]),
        (
            {"language": "java", "pattern": "@Ignore", "bad": "@Ignore void f() {}"},
            "A.java",
            "class A {\n@Ignore void f() {} }",
            [2],
        ),
        (
            {"paths": "src/*.py", "pattern": "eval($A)"},
            "src/a.py",
            "# eval(x)\n'eval(x)'\neval(\n  eval(x))\n",
            [3, 4],
        ),
        (
            {"language": "python", "pattern": "except: $$$B"},
            "a.py",
            "try:\n    f()\nexcept:\n    pass\n",
            [3],
        ),
        (
            {"language": "python", "pattern": "f($A)", "constraints": {"A": {"kind": "string"}}},
            "a.py",
            "f(1)\nf('a')\n",
            [2],
        ),
        (
            {"language": "python", "rule": {"rule": {"matches": "u"}, "utils": {"u": {"kind": "lambda"}}}},
            "a.py",
            "\nlambda: 1\n",
            [2],
        ),
        (
            {"language": "python", "rule": {"kind": "integer", "nthChild": {"position": 1, "reverse": True}}},
            "a.py",
            "f(1,\n2)\n",
            [2],
        ),
        (
            {"regex": r"^SELECT \*$", "language": "sql"},
            "a.sql",
            "\ufeffSELECT *\r\n-- x\r\nSELECT *\r\n",
            [1, 3],
        ),
        ({"language": "python", "pattern": "verify=False"}, "a.py", "get(u, verify=False)\n", [1]),
        ({"language": "python", "pattern": "except:"}, "a.py", "try:\n    f()\nexcept:\n    pass\n", [3]),
        (
            {"language": "python", "pattern": "get(...)"},
            "a.py",
            "class A:\n    # autogenerated key\n    get(a, b)\n",
            [3],
        ),
        (
            {"language": "python", "pattern": "run($$$A, shell=True, $$$B)"},
            "a.py",
            "run(a, shell=True, b=1)\n",
            [1],
        ),
        (
            {"language": "ts", "pattern": "$X: any"},
            "a.ts",
            "function f(a: any) {}\ninterface I { b: any }\n",
            [1, 2],
        ),
        ({"regex": "\bTODO\b\n"}, "a.txt", "a TODO b", [1]),
        ({"regex": "待办"}, "笔记 one.txt", "一\n二 待办\n", [2]),
        ({"regex": "(a+)+$"}, "a.txt", "a" * 200_000 + "b", []),
    ],
    ids=range(20),
)
def test_guards_match(repo, book, guard, name, code, lines):
    assert check(repo, book, guard, name, code) == lines


@pytest.mark.parametrize(
    ("guard", "reason"),
    [
        ({"language": "cobol", "pattern": "x"}, "cannot be parsed"),
        ({"pattern": "f($A)"}, "needs a `language`"),
        ({"language": "python", "pattern": "requests.get($A"}, "does not parse"),
        ({"language": "python", "pattern": "a()\nb()", "bad": "a()\nb()"}, "one statement"),
        ({"language": "python", "pattern": "f($A)", "bad": "g(1)"}, "own `bad` example"),
        (
            {"language": "python", "pattern": "f($A)", "bad": "f(1)", "good": ["g(1)", "f(2)"]},
            "own `good` example",
        ),
        ({"language": "python", "rule": {"kind": "nonsense"}}, "not valid"),
        ({"language": "python", "rule": {"knd": "call"}}, "not valid"),
        ({"language": "python", "rule": {"any": "call"}}, "not valid"),
        ({"language": "python", "rule": "call"}, "must be a mapping"),
        ({"language": "python", "pattern": "eval($x)"}, "capitals"),
        ({"language": "pyhton", "regex": "a"}, "not known"),
        ({"regex": "(?<=a)b"}, "RE2"),
        ({"regex": "a", "bad": "b"}, "own `bad` example"),
        ({"regex": "a", "pattern": "a"}, "exactly one"),
        ({"regex": "a", "severity": "fatal"}, "`severity`"),
        ({"regex": "a", "exclude": "x"}, "not a key"),
        ({"language": "python", "pattern": "f($A)", "fix": "g($B)"}, "has no $B"),
        ({"language": "python", "pattern": "f($A)", "fix": "g($A", "bad": "f(1)"}, "breaks the syntax"),
        (
            {"language": "python", "pattern": "f($A)", "fix": "f(g($A))", "bad": "f(1)"},
            "flag the result again",
        ),
    ],
)
def test_a_guard_that_cannot_run_is_listed_and_stops_no_other(repo, book, lesson, guard, reason):
    repo.entry("broken", "Text.", guards=[guard])
    repo.entry("sound", "Text.", guards=[{"language": "python", "pattern": "eval($A)"}])
    repo.write("a.py", "eval(x)\n")
    for _ in ("compiled", "cached"):
        report = book.check()
        assert [finding.entry for finding in report.findings] == ["sound"]
        assert [(each.entry, reason in each.reason) for each in report.unchecked] == [("broken", True)]
    with pytest.raises(Refused, match=re.escape(reason)):
        book.propose(lesson | {"guards": [guard]})


def test_an_agents_guard_needs_its_examples(book, lesson):
    with pytest.raises(Refused, match="add `bad` code"):
        book.propose(lesson | {"guards": [{"regex": "x"}]})


def test_an_unreadable_entry_is_unchecked(repo, book):
    repo.write(".lorebook/base/principles/torn.md", "---\nguards: [\n---\n")
    assert book.check().unchecked[0].file == ".lorebook/base/principles/torn.md"


def test_the_documented_recipes_prove_themselves(repo, book):
    page = (Path(__file__).parent.parent / "docs/guards.md").read_text("utf-8")
    guards = [
        each
        for block in re.findall(r"(?s)```yaml\n(guards:.*?)```", page)
        for each in yaml.safe_load(block)["guards"]
    ]
    repo.entry("recipes", "Text.", guards=guards)
    report = book.check()
    assert (report.guards, report.unchecked) == (4, [])
    assert all(guard["bad"] and guard["good"] for guard in guards)
