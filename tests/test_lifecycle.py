"""Drafts, approval, revisions and the archive."""

import os
import subprocess
import sys

import pytest
from conftest import Repo

from lorebook.errors import Conflict, LorebookError


def test_a_draft_is_recalled_only_once_approved_and_the_approval_is_recorded(repo, book):
    id = book.add("Batch the invoices", "One query for all.", type="code-pattern", role="billing").id
    assert repo.recall("invoices") == []
    assert book.approve(id).approved[0].path == f".lorebook/roles/billing/skills/{id}.md"
    assert repo.recall("invoices") == [id]
    entry = book.show(id).entry
    assert entry.text("approved_by") == "Reviewer <reviewer@example.invalid>"
    assert entry.text("approved_at").endswith("Z")


def test_retire_and_restore_give_back_the_same_bytes_in_the_same_place(repo, book):
    path = repo.write(
        ".lorebook/roles/ops/experience/outage.md", "\ufeff# The outage\r\n\r\nA full disk.\r\n"
    )
    before = path.read_bytes()
    book.retire("outage", "Old news")
    assert [(row.state, row.type) for row in book.list()] == [("deprecated", "experience")]
    assert repo.recall("outage") == []
    book.restore("outage")
    assert path.read_bytes() == before


def test_restoring_a_rejected_draft_does_not_publish_it(repo, book):
    id = book.add("Batch the invoices", "One query.").id
    book.reject(id)
    assert repo.states() == {id: "rejected"}
    book.restore(id)
    assert repo.states() == {id: "pending"}


def test_a_skill_moves_with_its_attachments(repo, book):
    repo.write(".lorebook/drafts/release/SKILL.md", "# Cut a release\n\nTag it.\n")
    repo.write(".lorebook/drafts/release/references/notes.md", "Not an entry.\n")
    book.approve("release")
    assert repo.states() == {"release": "provisional"}
    assert repo.read(".lorebook/base/skills/release/references/notes.md")


def test_git_mv_changes_the_state(repo):
    repo.entry("batch", "# Batch the invoices\n\nOne query.", "drafts")
    repo.commit()
    repo.git("mv", ".lorebook/drafts/batch.md", ".lorebook/base/skills/")
    assert repo.recall("invoices") == ["batch"]


def test_three_uses_make_an_entry_active_and_being_listed_is_no_use(repo, book):
    repo.entry("batch", "# Batch the invoices\n\nOne query.")
    for _ in range(3):
        book.recall("invoices")
        assert repo.states() == {"batch": "provisional"}
        book.show("batch")
    assert repo.states() == {"batch": "active"}


def test_a_revision_shows_as_a_diff_and_replaces_the_entry_on_approval(repo, book):
    path = repo.entry("batch", "# Batch the invoices\n\nOne query.", do="Use 100 rows", mine="kept")
    draft = book.propose({"revises": "batch", "do": "Use 500 rows"})
    assert repo.states() == {"batch": "evolving", draft.id: "pending"}
    assert book.recall("invoices")[0].entry.text("do") == "Use 100 rows"
    diff = next(book.review()).diff.split("\n")
    assert '-do: "Use 100 rows"' in diff
    assert "+do: Use 500 rows" in diff
    book.approve(draft.id)
    assert repo.states() == {"batch": "provisional"}
    assert 'do: Use 500 rows\nmine: "kept"\n' in path.read_text()
    assert "revises" not in path.read_text()


def test_a_revision_does_not_silently_undo_a_later_edit(repo, book):
    repo.entry("batch", "# Batch the invoices\n\nOne query.")
    draft = book.propose({"revises": "batch", "do": "Use 500 rows"})
    book.comment("batch", "Worked well.")
    with pytest.raises(LorebookError, match="has changed since"):
        book.approve(draft.id)
    assert "-Worked well." in next(book.review()).diff


def test_approval_applies_to_the_bytes_that_were_shown(book):
    id = book.add("Batch the invoices", "One query.").id
    seen = next(book.review())
    book.edit(id, body="Something else.")
    with pytest.raises(Conflict):
        book.approve(id, digest=seen.digest)


def test_a_draft_never_overwrites_a_published_entry_of_the_same_id(repo, book):
    path = repo.entry("batch", "# Mine\n\nKept.", "base/skills")
    repo.entry("batch", "# Other\n\nNew.", "drafts")
    with pytest.raises(Conflict, match="revises: batch"):
        book.approve("batch", force=True)
    assert "Kept" in path.read_text()


def test_one_wrong_id_approves_nothing(repo, book):
    id = book.add("Batch the invoices", "One query.").id
    assert "Did you mean" in repo.run("approve", id, id + "x", code=2).stderr
    assert repo.states() == {id: "pending"}


def test_relations_take_effect_only_once_published(repo, book):
    for id in ("old", "doubted", "backed"):
        repo.entry(id, f"# Caching {id}\n\nText.")
    relations = {"supersedes": ["old"], "challenges": ["doubted"], "confirms": ["backed"]}
    repo.entry("new", "# Caching new\n\nText.", "drafts", relations=relations)
    assert set(repo.states().values()) == {"provisional", "pending"}
    assert book.show("backed").confidence == 0.7
    book.approve("new")
    assert (repo.states()["old"], repo.states()["doubted"]) == ("superseded", "stale")
    assert {hit.id: hit.label for hit in book.recall("caching")}["doubted"] == "stale"
    assert book.show("backed").confidence == 0.8
    assert [(link.kind, link.id, link.incoming) for link in book.show("backed").links] == [
        ("confirms", "new", True)
    ]
    book.retire("new")
    assert "old" in repo.recall("caching")


def test_concurrent_writers_with_one_title_all_keep_their_entries(repo):
    writers = [repo.start("add", "One title", "--body", f"Body number {n}.", "--json") for n in range(8)]
    outputs = [writer.communicate()[0] for writer in writers]
    assert [writer.returncode for writer in writers] == [0] * 8
    assert len(set(outputs)) == len(repo.states()) == 8


def test_concurrent_comments_are_all_kept(repo, book):
    repo.entry("batch", "# Batch\n\nText.")
    for writer in [repo.start("comment", "batch", f"Note {n}") for n in range(6)]:
        writer.communicate()
    assert len(book.show("batch").entry.comments) == 6


def test_a_write_that_fails_leaves_the_old_file_and_no_litter(repo, book, monkeypatch):
    repo.entry("batch", "# Batch\n\nText.")
    before = repo.snapshot()

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        book.edit("batch", do="More")
    assert repo.snapshot() == before


def test_a_write_from_a_worktrees_subfolder_lands_in_that_worktree(repo):
    repo.write("src/app.py", "")
    repo.commit()
    repo.git("worktree", "add", "-q", "trees/feature")
    subfolder = Repo(repo.root / "trees/feature/src")
    id = subfolder.json("add", "Only on this branch", "--body", "Text.", "--publish")["id"]
    assert (repo.root / f"trees/feature/.lorebook/base/principles/{id}.md").exists()
    assert subfolder.recall("branch") == [id]
    assert repo.recall("branch") == []


def test_a_link_cannot_carry_a_read_or_a_write_outside(repo, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "private.md").write_text("# Private\n\nzebra\n")
    (repo.root / ".lorebook/base/skills/private.md").symlink_to(outside / "private.md")
    (repo.root / ".lorebook/drafts").rmdir()
    (repo.root / ".lorebook/drafts").symlink_to(outside)
    assert repo.states() == {}
    assert "link" in repo.run("add", "A title", "--body", "Text.", code=2).stderr
    assert "role" in repo.run("add", "A title", "--body", "Text.", "--role", "../../x", code=2).stderr
    assert os.listdir(outside) == ["private.md"]


def test_setting_one_kind_of_relation_keeps_the_others(repo, book):
    repo.entry("new", "# New\n\nText.", relations={"supersedes": ["a"], "enriches": ["c"]})
    repo.run("edit", "new", "--set", "relations.related=b", "--set", "relations.enriches=")
    assert book.show("new").entry.relations == {"supersedes": ["a"], "related": ["b"]}


def test_an_agents_revision_does_not_take_over_a_persons_entry(book):
    id = book.add("Batch the invoices", "One query.", publish=True).id
    book.approve(book.propose({"revises": id, "dont": "Loop"}, "some-agent").id)
    shown = book.show(id)
    assert (shown.label, shown.entry.text("revised_by")) == ("user-declared", "some-agent")
    assert shown.entry.text("author").startswith("Reviewer")


@pytest.mark.parametrize(
    "text", [b"---\ndo: [\n---\n# Caf\xe9\n", b"<<<<<<< a\nCaf\n=======\nb\n>>>>>>> c\n"]
)
def test_a_draft_that_cannot_be_parsed_can_be_rejected_or_mended(repo, book, text):
    for id in ("unwanted", "wanted"):
        repo.write(f".lorebook/drafts/{id}.md", text)
    repo.run("reject", "unwanted", "--reason", "Broken")
    assert "Caf" in book.show("unwanted").entry.body
    editor = repo.write("editor", '#!/bin/sh\nprintf "# Mended\\n\\nText.\\n" > "$1"\n')
    editor.chmod(0o755)
    repo.run("edit", "wanted", env=os.environ | {"EDITOR": "./editor"})
    assert (repo.states(), book.problems()) == ({"unwanted": "rejected", "wanted": "pending"}, [])


def test_no_id_is_a_name_that_a_host_loads_where_case_is_ignored(book):
    assert book.add("Claude", "Text.").id == "claude-2"
    with pytest.raises(LorebookError, match="cannot be an id"):
        book.move("claude-2", "agents")


@pytest.mark.skipif(sys.platform != "linux", reason="file names are Unicode in any locale")
def test_a_locale_that_cannot_spell_an_id_is_named(repo):
    ascii = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    script = "from lorebook import Lorebook; Lorebook.open().add('\\u89c4\\u5219', 'Text.')"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=repo.root, env=os.environ | ascii, capture_output=True
    )
    assert b"Use a UTF-8 locale" in done.stderr
