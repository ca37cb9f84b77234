"""Shared libraries: folders and git remotes."""

import json
import shutil

import pytest
from conftest import make_repo

from lorebook import Lorebook


@pytest.fixture
def org(tmp_path):
    org = make_repo(tmp_path / "org")
    guard = {"language": "python", "pattern": "eval($A)", "severity": "error"}
    org.entry("no-eval", "# Never call eval\n\nIt runs anything.", guards=[guard], sources=["their/app.py"])
    org.entry("secret-draft", "# Unreviewed eval advice\n\nText.", "drafts")
    org.commit()
    return org


def test_a_folder_is_read_in_place_and_results_name_it(repo, book, org):
    repo.commit()
    assert repo.json("mount", org.root)["mounts"][0]["entries"] == 1
    (hit,) = book.recall("call eval")
    assert (hit.id, hit.library, hit.label) == ("no-eval", "org", "user-declared")
    assert "(from org)" in book.context().text and "secret-draft" not in repo.states()
    org.entry("new", "# Pin versions\n\nAlways.")
    assert repo.recall("pin versions") == ["new"] and repo.git("status", "--porcelain") == ""
    repo.write("a.py", "eval(x)\n")
    assert [each.entry for each in book.check().findings] == ["no-eval"]
    before = org.snapshot()
    for words in (["retire"], ["edit", "--do", "x"], ["comment", "Hm"], ["move", "other"]):
        assert "mounted" in repo.run(words[0], "no-eval", *words[1:], code=2).stderr
    assert org.snapshot() == before
    repo.entry("no-eval", "# Eval is fine here\n\nOurs.")
    assert [hit.library for hit in book.recall("eval")] == ["project"]


def test_a_library_that_is_mounted_everywhere_is_read_once_in_its_own_repository(book, org):
    book.mount(org.root, everywhere=True)
    org.entry("pin", "# Pin versions\n\nAlways.")
    with Lorebook.open(org.root) as own:
        assert sorted(row.id for row in own.list()) == ["no-eval", "pin", "secret-draft"]


def test_a_mounted_entry_among_the_docs_is_found_once(repo, book):
    repo.write("shared/base/principles/stripes.md", "# Stripes\n\nA zebra has them.")
    repo.write("shared/guide.md", "# Guide\n\nFeed the zebra.")
    repo.write(".lorebook/config.toml", 'format = 1\ndocs = ["shared"]\n')
    book.mount(repo.root / "shared")
    for number in range(3):
        repo.entry(f"other-{number}", f"# Other {number}\n\nText.")
        assert sorted(hit.id for hit in book.recall("zebra", lexical=True)) == ["shared/guide.md", "stripes"]


def test_a_mount_belongs_to_one_clone_unless_it_is_for_all(repo, book, org, tmp_path):
    other = make_repo(tmp_path / "other")
    Lorebook.open(other.root).init()
    book.mount(org.root)
    assert other.recall("eval") == []
    book.mount(org.root / ".lorebook", "company", everywhere=True)
    assert other.recall("eval") == ["no-eval"] and [hit.library for hit in book.recall("eval")] == ["company"]
    repo.run("mount", "--remove", "company")
    assert repo.recall("eval") == [] and org.root.exists()


def test_a_remote_updates_on_request_and_works_offline(repo, org, home):
    repo.run("mount", org.root.as_uri())
    org.entry("new", "# Pin versions\n\nAlways.")
    org.commit()
    start = {"session_id": "s", "cwd": str(repo.root), "hook_event_name": "SessionStart"}
    repo.run("hook", "claude-code", stdin=json.dumps(start))
    assert repo.recall("pin versions") == []
    repo.run("mount", "--update")
    assert repo.recall("pin versions") == ["new"]
    shutil.move(org.root, org.root.with_name("away"))
    assert "The last copy stays in use" in repo.run("mount", "--update", code=2).stderr
    assert repo.recall("pin versions") == ["new"]
    shutil.move(org.root.with_name("away"), org.root)
    repo.run("mount", "--update", "org")
    repo.run("mount", "--remove", "org")
    assert list(home.glob("mounts/*/")) == []


def test_what_cannot_be_mounted_is_refused_and_leaves_nothing(repo, org, tmp_path, home):
    (tmp_path / "empty").mkdir()
    cases = {
        (tmp_path / "nowhere").as_uri(): "cannot be reached",
        tmp_path / "nowhere": "not a folder",
        tmp_path / "empty": "holds no library",
        repo.root: "already one of",
    }
    for source, cause in cases.items():
        assert cause in repo.run("mount", source, code=2).stderr
    org.write(".lorebook/config.toml", "format = 99\n")
    assert "newer Lorebook" in repo.run("mount", org.root, code=2).stderr
    assert repo.json("mount") == {"mounts": []} and list(home.glob("mounts/*/")) == []


def test_a_repository_cannot_mount_anything_and_an_agent_must_ask(repo, org):
    repo.write(".lorebook/config.toml", f"format = 1\nmounts = [{json.dumps(str(org.root))}]\n")
    assert repo.recall("eval") == []

    def verdict(command):
        call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
        return repo.run("hook", "claude-code", stdin=json.dumps(call | {"cwd": str(repo.root)})).stdout

    for words in ("mount ../org", "dream --fix", "role merge a b", "move a b", "profile team"):
        assert '"ask"' in verdict(f"lorebook {words}")
    assert [verdict(f"lorebook {words}") for words in ("mount", "dream --json", "role show a")] == [""] * 3


def test_a_library_needs_neither_code_nor_git(tmp_path, lesson):
    (tmp_path / "notes").mkdir()
    with Lorebook.open(tmp_path / "notes") as book:
        book.init()
        story = book.add("The checkout hung", "For an hour.", type="experience", publish=True)
        draft = book.propose(lesson | {"sources": None, "relations": {"distilled_from": [story.id]}})
        book.approve(draft.id)
        assert book.recall("calling another service")[0].id == draft.id
        assert book.dream().findings == [] and len(book.brief().new) == 2


def test_an_update_that_holds_no_library_keeps_the_last_copy(repo, org):
    repo.run("mount", org.root.as_uri())
    org.git("mv", ".lorebook", "elsewhere")
    org.commit()
    assert "holds no library" in repo.run("mount", "--update", code=2).stderr
    assert repo.recall("call eval") == ["no-eval"]
