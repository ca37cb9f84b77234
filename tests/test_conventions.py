"""Conventions, detected from real files and commits."""

import sqlite3
import time

import pytest
from conftest import Repo

from lorebook import Lorebook
from lorebook.conventions import lexing, report
from lorebook.entry.prose import tokens

PYTHON = "import os\n\nimport requests\n\nfrom . import shop\n\n\ndef load_cart(a):\n  '''Load.\n\n  Args:\n    a: b\n  '''\n  raise ShopError('no')\n"
SCRIPT = "const a = 'x'\nfunction loadCart() {\n\treturn a\n}\n"
OTHER_SCRIPT = 'const a = "x";\nfunction loadCart() {\n  return a;\n}\n'
GO = """package shop

import (
\t"net/http"

\t"github.com/pkg/errors"

\t"example.com/shop/auth"
)

func listCarts(w http.ResponseWriter, r *http.Request) error {
\t// Who is asking?
\tif err := auth.Require(r); err != nil {
\t\treturn errors.Wrap(err, "list")
\t}
}
"""


def fill(repo, name, text, count=6):
    for at in range(count):
        repo.write(name.replace("#", str(at)), text)


def detected(repo, subtree=""):
    with Lorebook.open(repo.root) as book:
        return {(each.key, each.value) for each in book.conventions() if each.subtree == subtree}


def keys(repo):
    return {key for key, _ in detected(repo)}


def snapshot(repo):
    with Lorebook.open(repo.root) as book:
        return report.snapshot(book.catalog)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "cart_no#.py",
            PYTHON,
            {
                "indent": "2 spaces",
                "quotes": "single",
                "function_naming": "snake_case",
                "file_naming": "snake_case",
                "imports": "stdlib, third-party, local",
                "doc_comments": "google",
                "errors": "ShopError",
            },
        ),
        (
            "cart-no#.js",
            SCRIPT,
            {
                "indent": "tab",
                "quotes": "single",
                "semicolons": "no",
                "function_naming": "camelCase",
                "file_naming": "kebab-case",
            },
        ),
        (
            "cartNo#.ts",
            OTHER_SCRIPT,
            {"indent": "2 spaces", "quotes": "double", "semicolons": "yes", "file_naming": "camelCase"},
        ),
        (
            "a#.go",
            GO,
            {
                "function_naming": "MixedCaps",
                "errors": "pkg/errors Wrap",
                "imports": "stdlib, third-party, local",
                "idiom": "handlers start by checking authorization (auth.Require)",
            },
        ),
        (
            "a#.rs",
            "use anyhow::Result;\n/// Loads.\nfn load_cart<'a>(a: &'a str) {\n    go()\n}\n#[test]\nfn loads() {}\n",
            {
                "indent": "4 spaces",
                "errors": "anyhow",
                "doc_comments": "rustdoc",
                "test_framework": "built-in #[test]",
            },
        ),
        (
            "Cart#Test.java",
            "import org.junit.jupiter.api.Test;\nclass CartTest {\n  int a;\n}\n",
            {"type_naming": "PascalCase", "test_files": "*Test.java", "test_framework": "junit5"},
        ),
        (
            "Cart#.kt",
            "/** Loads. */\nfun loadCart() {\n  go()\n}\n",
            {"function_naming": "camelCase", "doc_comments": "kdoc"},
        ),
        (
            "Cart#Tests.swift",
            "import XCTest\nfunc testLoad() {\n\tgo()\n}\n",
            {"indent": "tab", "test_files": "*Tests.swift", "test_framework": "xctest"},
        ),
        (
            "Cart#.cs",
            "using System;\nusing Shop;\n/// <summary/>\npublic void LoadCart()\n{\n    Go();\n}\n",
            {"function_naming": "PascalCase", "imports": "System first", "doc_comments": "xmldoc"},
        ),
        (
            "a#_spec.rb",
            "RSpec.describe 'cart' do\n  go\nend\n",
            {"indent": "2 spaces", "test_files": "*_spec.rb", "test_framework": "rspec"},
        ),
        (
            "a#.php",
            "<?php\ndeclare(strict_types=1);\nfunction load_cart()\n{\n    return 'a';\n}\n",
            {
                "function_naming": "snake_case",
                "quotes": "single",
                "idiom": "files start with `declare(strict_types=1)`",
            },
        ),
        (
            "a#.c",
            "int load_cart(void)\n{\n\treturn 1;\n}\n",
            {"indent": "tab", "function_naming": "snake_case"},
        ),
        (
            "a#.cc",
            '#include <map>\n#include "b.h"\nint Cart::LoadAll() {\n  return 1;\n}\n',
            {"function_naming": "PascalCase", "imports": "system, local"},
        ),
        (
            "a#.py",
            "@app.get('/')\n@login_required\ndef carts():\n    return 1\n",
            {"idiom": "handlers are marked @login_required"},
        ),
        (
            "a#.js",
            "app.get('/', (req, res) => {\n  if (!req.get('Authorization')) return\n})\n",
            {"idiom": "handlers start by checking authorization (req.get)"},
        ),
    ],
)
def test_what_code_shows(bare, name, text, expected):
    bare.write("go.mod", "module example.com/shop\n")
    fill(bare, name, text)
    assert set(expected.items()) <= detected(bare)


def test_an_in_house_wrapper_is_named(bare):
    bare.write("go.mod", "module example.com/shop\n")
    fill(
        bare,
        "a#.go",
        GO.replace("github.com/pkg/errors", "example.com/shop/oops").replace("errors.", "oops."),
    )
    assert ("errors", "in-house oops.Wrap") in detected(bare)


def test_the_runner_behind_bare_describe_comes_from_the_manifest(bare):
    fill(bare, "a#.test.js", "describe('a', () => {})\n")
    assert "test_framework" not in keys(bare)
    bare.write("package.json", '{"devDependencies": {"mocha": "1"}}')
    assert ("test_framework", "mocha") in detected(bare)


def test_few_samples_and_mixed_code_give_no_claim(bare):
    fill(bare, "a#.js", SCRIPT, 2)
    assert not detected(bare)
    fill(bare, "a#.js", SCRIPT)
    fill(bare, "b#.js", OTHER_SCRIPT)
    assert keys(bare) == {"function_naming"}


def test_subtrees_are_reported_only_where_they_differ(bare):
    fill(bare, "packages/web/a#.js", SCRIPT)
    fill(bare, "packages/api/a#.js", OTHER_SCRIPT)
    assert detected(bare) == {("function_naming", "camelCase")}
    assert detected(bare, "packages/web") == {("indent", "tab"), ("quotes", "single"), ("semicolons", "no")}
    assert ("quotes", "double") in detected(bare, "packages/api")


def test_generated_and_vendored_files_do_not_count(bare):
    fill(bare, "a#.js", SCRIPT)
    fill(bare, "vendor/a#.js", OTHER_SCRIPT)
    fill(bare, "b#.js", "// @generated\n" + OTHER_SCRIPT)
    fill(bare, "c#.js", OTHER_SCRIPT)
    bare.write(".gitattributes", "c*.js linguist-generated\n")
    assert ("quotes", "single") in detected(bare)


def test_the_inputs_of_tests_do_not_count(bare):
    fill(bare, "a#.js", SCRIPT)
    fill(bare, "tests/specs/a#.js", OTHER_SCRIPT)
    bare.write("tests/specs/a0.js.snap", "what the formatter made of it")
    fill(bare, "parser-fixtures/a#.js", OTHER_SCRIPT)
    bare.write("trial/.prettierrc", '{"semi": true}')
    bare.write("trial/a.js", SCRIPT)
    assert ("quotes", "single") in detected(bare)
    assert not detected(bare, "trial")


def test_a_claim_needs_evidence_in_proportion(bare):
    fill(bare, "a#.rs", "use serde::Serialize;\nuse crate::cart;\n", 200)
    fill(bare, "b#.rs", "use anyhow::Result;\n", 4)
    assert detected(bare) == {("imports", "one block")}


def test_config_settles_mixed_code_but_not_contrary_code(bare):
    fill(bare, "a#.js", SCRIPT)
    bare.write(".prettierrc", '{"semi": true}')
    bare.write(
        ".editorconfig", "[*]\nindent_style = tab\n[*.{js,ts}]\nindent_style = space\nindent_size = 2\n"
    )
    assert {("semicolons", "no"), ("indent", "tab")} <= detected(bare)
    fill(bare, "b#.js", OTHER_SCRIPT)
    found = {
        each["key"]: (each["value"], each["basis"], each["share"])
        for each in bare.json("conventions")["conventions"]
    }
    assert found["semicolons"] == ("yes", ".prettierrc", 0.5)
    assert found["indent"] == ("2 spaces", ".editorconfig", 0.5)


def test_links_are_not_followed(bare, tmp_path):
    (tmp_path / "outside").write_text(SCRIPT + "singleQuote: true\n")
    bare.write("a.js", SCRIPT)
    for name in (".prettierrc", "b.js", "c.js", "d.js"):
        (bare.root / name).symlink_to(tmp_path / "outside")
    assert not detected(bare)


def test_commit_style_leaves_out_bots(bare):
    for _ in range(5):
        bare.commit("fix(cart): round totals")
        bare.git("commit", "-qm", "Bump it", "--allow-empty", "--author", "updater[bot] <a@example.invalid>")
    assert detected(bare) == {("commit_style", "conventional")}
    for _ in range(4):
        bare.commit("Round totals")
    assert not detected(bare)
    bare.write("CONTRIBUTING.md", "We use Conventional Commits.\n")
    assert detected(bare) == {("commit_style", "conventional")}


def test_the_cache_follows_the_code_and_stays_bounded(bare, monkeypatch):
    fill(bare, "a#.js", SCRIPT, 400)
    bare.commit()
    time.sleep(0.05)
    before = detected(bare)
    assert not bare.git("status", "--porcelain", "--ignored")
    with monkeypatch.context() as patch:
        patch.delattr(lexing, "read")
        assert detected(bare) == before
    bare.git("rm", "-q", "*.js")
    fill(bare, "a#.js", OTHER_SCRIPT)
    assert ("quotes", "double") in detected(bare)
    db = sqlite3.connect(bare.root / ".git/lorebook/conventions.db", isolation_level=None)
    assert db.execute("SELECT count(*) FROM files").fetchone() == (6,)
    db.execute("UPDATE files SET ballots = '['")
    db.close()
    assert ("quotes", "double") in detected(bare)


def test_it_works_outside_git(tmp_path):
    folder = Repo(tmp_path / "plain")
    fill(folder, "a#.js", SCRIPT)
    assert "single" in folder.run("conventions").stdout


@pytest.mark.parametrize("extension", ["py", "js", "go", "rs", "java", "kt", "cs", "rb", "php", "c"])
def test_files_that_are_not_code_are_harmless(bare, extension):
    for at, piece in enumerate([b"\xff\xfe", b"\0", b"(", b'"\\', b"/*", b" ", b"req a(", b"@a\n", b"=/["]):
        bare.write(f"a{at}.{extension}", (piece * 30 + b"\n") * 800)
    started = time.process_time()
    detected(bare)
    assert time.process_time() - started < 3


def test_the_snapshot_is_steady_and_leaves_out_the_obvious(repo):
    assert snapshot(repo) == ""
    fill(repo, "a#.go", GO)
    text = snapshot(repo)
    assert "pkg/errors Wrap" in text
    assert "MixedCaps" not in text
    fill(repo, "b#.go", GO)
    assert snapshot(repo) == text


def test_the_snapshot_is_short_in_a_monorepo(repo):
    for at in range(20):
        fill(repo, f"packages/p{at}/a#.js", SCRIPT if at % 2 else OTHER_SCRIPT)
    assert 200 < tokens(snapshot(repo)) < 300
