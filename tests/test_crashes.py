"""Kills, a full disk, read-only folders and contention. The full runs are in benchmarks/."""

import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from conftest import Repo

from lorebook.library import files

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
TOOLS = {name: shutil.which(name) for name in ("unshare", "nsenter", "mount")}
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and mounts")


def benchmark(name, *args):
    done = subprocess.run([sys.executable, BENCHMARKS / name, *args], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_sample_of_kills_in_every_kind_of_write():
    assert " 0 faults" in benchmark("crashes.py", "--sample", "1", "--random", "1")


def test_a_kill_at_each_step_of_approving_a_revision():
    assert " 0 faults" in benchmark("crashes.py", "approve-revision", "--random", "0")


def test_all_faces_at_once_while_branches_switch():
    assert " 0 faults" in benchmark("contention.py", "--processes", "4", "--seconds", "3")


@pytest.mark.parametrize("meanwhile", ["", "an edit", "a reset"])
def test_a_move_that_was_cut_short_is_finished_unless_its_files_have_changed(
    repo, book, monkeypatch, meanwhile
):
    repo.entry("old", "# Old\n\nText.")
    other = repo.entry("other", "# Other\n\nSee @old.")
    repo.commit()
    write = files.write
    with monkeypatch.context() as patch, pytest.raises(OSError, match="cannot be written"):
        patch.setattr(files, "write", lambda path, text: write(path / "x" if path == other else path, text))
        book.move("old", "new")
    if meanwhile == "an edit":
        other.write_text("# Other\n\nMy own words on @old.\n")
    elif meanwhile == "a reset":
        repo.git("stash", "-u")
    book.add("Unrelated", "Text.")
    assert ("@new" in other.read_text()) == (not meanwhile)
    assert book.show("old").id == ("old" if meanwhile == "a reset" else "new")


@pytest.mark.parametrize("name", ["base/principles/rule.md", "config.toml"])
def test_a_file_that_git_is_replacing_is_waited_for(repo, book, name):
    repo.entry("rule", "# Rule\n\nzebra")
    repo.write(".lorebook/config.toml", 'roles = ["ops"]\n')
    repo.commit()
    text, index = repo.read(f".lorebook/{name}"), repo.root / ".git/index"
    lock = repo.write(".git/index.lock", index.read_bytes())
    repo.write(f".lorebook/{name}", "")
    git = threading.Timer(0.1, lambda: (repo.write(f".lorebook/{name}", text), lock.replace(index)))
    git.start()
    assert book.project.config.roles == ("ops",)
    assert ([hit.id for hit in book.recall("zebra")], book.problems()) == (["rule"], [])
    git.join()


def test_a_file_that_vanishes_after_it_is_listed_is_no_problem(repo, book, monkeypatch):
    path, read = repo.entry("rule", "# Rule\n\nText."), files.read_bytes
    monkeypatch.setattr(
        files, "read_bytes", lambda at, *rest: (at == str(path) and path.unlink(), read(at, *rest))[1]
    )
    assert (book.recall("rule"), book.problems()) == ([], [])


class Confined(Repo):
    """A repository whose commands run in a mount namespace of the test's own."""

    def __init__(self, root, holder):
        super().__init__(Path(f"/proc/{holder}/root{root}"))
        self.folder, self.enter = (
            root,
            [TOOLS["nsenter"], "-U", "-m", "-t", str(holder), "--preserve-credentials"],
        )

    def mount(self, *args):
        subprocess.run([*self.enter, TOOLS["mount"], *map(str, args)], check=True)

    def start(self, *args, **options):
        script = ["sh", "-c", 'cd "$0" && exec "$@"', self.folder, sys.executable, "-m", "lorebook"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([*self.enter, *script, *args], text=True, **pipes)


@pytest.fixture
def confined(repo):
    if not all(TOOLS.values()):
        pytest.skip("needs util-linux")
    repo.entry("rule", "# Round in the ledger\n\nzebra", load="always")
    repo.entry("other", "# Other\n\nSee @rule.")
    repo.entry("draft", "# A draft\n\nText.", "drafts")
    repo.run("learn", "Answer briefly")
    repo.run("show", "rule")
    command = [TOOLS["unshare"], "-rm", "sh", "-c", "echo ready; read done"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("mount namespaces are not allowed here")
        yield Confined(repo.root, holder.pid)


WRITES = [
    ("add", "New", "--body", "Text.", "--publish"),
    ("comment", "rule", "It held."),
    ("approve", "draft"),
    ("move", "rule", "renamed"),
    ("retire", "other"),
]


def holds_out(repo, writes, cause, mend):
    before = repo.snapshot()
    for write in writes:
        said = repo.run(*write, code=2).stderr
        assert f"cannot be written ({cause})" in said
        assert ".tmp" not in said
    assert repo.snapshot() == before
    assert repo.json("recall", "giraffe")["results"][0]["id"] == "pulled"
    assert repo.json("show", "rule")["memory"]["uses"] >= 1
    assert repo.json("status")["problems"] == []
    for read in ("list", "review", "check", "context", "brief", "corrections"):
        repo.run(read)
    for read in (["sync", "--check"], ["dream"]):
        repo.run(*read, code=1)
    payload = {"session_id": "s", "hook_event_name": "SessionStart"}
    assert "@rule" in repo.run("hook", "claude-code", stdin=json.dumps(payload)).stdout
    mend()
    for write in writes:
        repo.run(*write)
    assert repo.json("recall", "giraffe")["results"][0]["id"] == "pulled"


@pytest.mark.parametrize("place", [".lorebook", ".git", "home"])
def test_a_read_only_folder_refuses_writes_and_serves_reads(confined, home, place):
    folder = home if place == "home" else confined.folder / place
    confined.entry("pulled", "# Not indexed yet\n\ngiraffe")
    confined.mount("--bind", "-o", "ro", folder, folder)
    writes = [("learn", "Ask before deleting"), ("corrections", "--forget", "answer-briefly")]
    holds_out(
        confined,
        writes if place == "home" else WRITES,
        "Read-only file system",
        lambda: confined.mount("-o", "remount,bind,rw", folder),
    )


def test_a_full_disk_refuses_writes_and_serves_reads(repo, confined):
    confined.mount("-t", "tmpfs", "-o", "size=2m", "tmpfs", repo.root)
    shutil.copytree(repo.root, confined.root, dirs_exist_ok=True)
    confined.entry("pulled", "# Not indexed yet\n\ngiraffe")
    with pytest.raises(OSError, match="No space"):
        confined.write(".git/ballast", bytes(2 << 20))
    holds_out(confined, WRITES, "No space left on device", (confined.root / ".git/ballast").unlink)
