"""Files are the truth: the index follows them, and reading changes nothing."""

import os
import random
import time

import pytest

from lorebook import Lorebook, LorebookError


def test_reading_changes_no_byte_and_nothing_shows_in_git_status(repo):
    repo.write(
        ".lorebook/base/skills/a.md", "---\r\n# note\r\ncountry: NO\r\nv: 1.10\r\n---\r\n# Norway\r\nText\r\n"
    )
    repo.commit()
    before = repo.snapshot()
    for command in ("recall norway", "show a", "list", "status", "context", "review"):
        repo.run(*command.split())
    assert repo.snapshot() == before
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_a_hand_edit_shows_in_the_next_call_even_with_the_same_size_and_time(repo, book):
    path = repo.entry("pet", "# Pet\n\nzebra")
    for old, new in [("zebra", "tiger"), ("tiger", "zebra")] * 10:
        assert [hit.id for hit in book.recall(old)] == ["pet"]
        status = path.stat()
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert book.recall(old) == []


def test_the_body_is_stored_once(repo, book):
    assert repo.read(book.add("Pets", "A zebra lives here.").path).count("zebra") == 1


def test_a_branch_switch_and_a_deletion_show_in_the_next_call(repo, book):
    repo.commit()
    repo.git("switch", "-qc", "feature")
    path = repo.entry("pet", "# Pet\n\nzebra")
    repo.commit()
    assert book.recall("zebra")
    repo.git("switch", "-q", "main")
    assert not book.recall("zebra")
    repo.git("switch", "-q", "feature")
    assert book.recall("zebra")
    path.unlink()
    assert not book.recall("zebra")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# zebra café".encode("latin-1"), "not UTF-8"),
        ("# zebra".encode("utf-16-le"), "NUL bytes"),
        (b"# zebra\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", "merge conflict"),
        (b"---\ntags: [a\nb: c\n---\nzebra", "not YAML"),
        (b"zebra " * 200_000, "limit of 1 MB"),
    ],
    ids=["latin-1", "utf-16", "conflict", "yaml", "large"],
)
def test_a_bad_file_is_named_and_withheld_and_the_rest_works(repo, content, cause):
    repo.entry("good", "# Good\n\nzebra")
    bad = repo.write(".lorebook/base/skills/bad.md", content)
    done = repo.run("recall", "zebra")
    assert "@good" in done.stdout
    assert "@bad" not in done.stdout
    assert ".lorebook/base/skills/bad.md" in done.stderr
    assert cause in done.stderr
    assert cause in repo.json("status")["problems"][0]["reason"]
    assert cause in repo.run("show", "bad", code=2).stderr
    assert bad.read_bytes() == content


def test_a_second_file_with_one_id_is_named(repo):
    repo.entry("pet", "# One\n\nzebra", "base/insights")
    repo.entry("pet", "# Two\n\nzebra", "base/skills")
    assert repo.recall("zebra") == ["pet"]
    assert "another file has the id pet" in repo.run("status").stdout


@pytest.mark.parametrize("damage", ["garbage", "truncated", "middle", "deleted"])
def test_a_damaged_index_rebuilds_itself(repo, book, damage):
    for n in range(60):
        repo.entry(f"e{n}", f"# Entry {n}\n\n" + f"filler{n} " * 200)
    assert book.recall("filler7")
    for path in (repo.root / ".git/lorebook").glob("*.db"):
        data, noise = path.read_bytes(), random.Random(0).randbytes(path.stat().st_size)
        spoilt = {"garbage": noise, "truncated": data[: len(data) // 2], "middle": data[:8192] + noise[8192:]}
        path.unlink() if damage == "deleted" else path.write_bytes(spoilt[damage])
    assert repo.recall("filler8") == ["e8"]
    repo.entry("late", "# Late\n\nzebra")
    assert [hit.id for hit in book.recall("zebra")] == ["late"]


def test_recall_works_where_no_index_can_be_written(repo):
    repo.entry("pet", "# Pet\n\nzebra")
    (repo.root / ".git/lorebook").rename(repo.root / ".git/moved")
    repo.write(".git/lorebook", "not a folder")
    assert repo.recall("zebra") == ["pet"]


def test_readers_and_writers_at_once_never_fail(repo, book):
    for n in range(200):
        repo.entry(f"e{n}", f"# Entry {n}\n\nzebra")
    processes = []
    for n in range(5):
        processes.append(repo.start("recall", "zebra"))
        processes.append(repo.start("add", f"Tiger {n}", "--body", f"tiger {n}", "--publish"))
        assert book.recall("zebra")
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 10, errors
    assert len(book.recall("tiger")) == 5


def test_a_library_needs_no_git(tmp_path):
    (tmp_path / "plain/sub").mkdir(parents=True)
    with Lorebook.open(tmp_path / "plain") as book:
        book.init()
        book.add("Pets", "zebra", publish=True)
    with Lorebook.open(tmp_path / "plain/sub") as book:
        assert book.recall("zebra")[0].path == ".lorebook/base/principles/pets.md"


def test_the_project_wins_a_clash_with_the_personal_library(repo, book, home):
    (home / "library/base").mkdir(parents=True)
    (home / "library/base/pet.md").write_text("# Mine\n\nzebra")
    assert [(hit.library, hit.label) for hit in book.recall("zebra")] == [("personal", "user-declared")]
    repo.entry("pet", "# Ours\n\nzebra")
    assert [hit.title for hit in book.recall("zebra")] == ["Ours"]


def test_the_index_of_a_clone_that_has_moved_agrees_with_a_new_one(repo, book):
    book.learn("a.py", "x = datetime.utcnow()", "x = datetime.now(UTC)")
    time.sleep(0.03)
    assert book.recall("utcnow")
    book.close()
    with Lorebook.open(repo.root.rename(repo.root.with_name("moved"))) as moved:
        kept = [hit.id for hit in moved.recall("utcnow")]
        moved.close()
        for path in moved.project.worktree_state.glob("published-*.db"):
            path.unlink()
        assert kept == [hit.id for hit in moved.recall("utcnow")]


def test_a_large_library_is_indexed_in_parts_and_one_past_the_limit_is_refused(repo, book, monkeypatch):
    monkeypatch.setattr("lorebook.recall.indexing._AT_ONCE", 3)
    monkeypatch.setattr("lorebook.recall.index.MAX_ENTRIES", 10)
    for number in range(11):
        repo.entry(f"lesson-{number}", f"# Lesson {number}\n\nRetry with a backoff.")
    time.sleep(0.03)
    assert len(book.recall("backoff", 20)) == 11
    repo.entry("one-more", "# One more")
    with pytest.raises(LorebookError, match="has 12 files, and the limit is 10"):
        book.recall("backoff")
