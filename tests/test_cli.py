"""The command line, run as a process."""

import os
import select
import subprocess
import sys
import time

import pytest

from lorebook.cli.main import COMMANDS


def test_add_takes_its_body_from_standard_input(repo):
    id = repo.json(
        "add", "请求超时 rule", "--type", "skill", "--paths", "a/**, *.py", stdin="\ufeffRetry.\r\n"
    )["id"]
    (row,) = repo.json("list")["entries"]
    assert row.items() >= {"id": id, "type": "skill", "state": "pending", "paths": ["a/**", "*.py"]}.items()
    assert repo.read(row["path"]).endswith("# 请求超时 rule\n\nRetry.\n")


def test_recall_prints_the_documented_json(repo):
    repo.run("add", "Retry twice", "--body", "Then give up.", "--publish")
    (hit,) = repo.json("recall", "retry", "--lexical", "-n", "3")["results"]
    assert hit.keys() >= {"id", "title", "path", "score", "label", "confident"}
    assert hit["path"] == ".lorebook/base/principles/retry-twice.md"


@pytest.mark.parametrize(
    "words",
    [
        ["recal", "x"],
        ["--nonsense"],
        ["recall"],
        ["recall", "x", "-n", "0"],
        ["recall", "x", "-n", "many"],
        ["show", "missing"],
        ["show", "../../etc/passwd"],
        ["approve"],
        ["approve", "kept"],
        ["reject", "kept"],
        ["restore", "kept"],
        ["add", "Title", "--body", "Text", "--type", "law"],
        ["add", "", "--body", "Text"],
        ["add", "No body"],
        ["edit", "kept"],
        ["edit", "kept", "--set", "confidence=high"],
        ["edit", "kept", "--set", "nonsense"],
        ["comment", "kept", " "],
        ["import", "missing.md"],
        ["list", "--state", "odd"],
    ],
    ids=" ".join,
)
def test_a_bad_argument_gets_one_line_and_exit_2_and_changes_nothing(repo, words):
    repo.entry("kept", "# Kept\n\nText.")
    before = repo.snapshot()
    done = repo.run(*words, code=2)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert repo.snapshot() == before


def test_without_a_library_the_error_says_to_init(bare):
    assert "lorebook init" in bare.run("recall", "x", code=2).stderr
    assert "lorebook init" in bare.run("add", "x", "--body", "y", code=2).stderr


@pytest.mark.parametrize(
    ("config", "cause"),
    [("format = 2", "newer Lorebook"), ("format =", "line 1"), ("budgets = 3", "a table")],
)
def test_a_bad_config_is_named(repo, config, cause):
    repo.write(".lorebook/config.toml", config + "\n")
    error = repo.run("list", code=2).stderr
    assert "config.toml" in error
    assert cause in error


def editor(tmp_path, change):
    script = tmp_path / "editor.py"
    script.write_text(
        f"import sys, pathlib\np = pathlib.Path(sys.argv[1])\nt = p.read_text()\np.write_text({change})"
    )
    return os.environ | {"EDITOR": f"{sys.executable} {script}"}


def test_edit_opens_the_editor_and_keeps_text_that_cannot_be_saved(repo, tmp_path):
    path = repo.entry("kept", "# Kept\n\nText.")
    repo.run("edit", "kept", env=editor(tmp_path, "t + 'More.'"))
    assert path.read_text().endswith("More.")
    error = repo.run("edit", "kept", env=editor(tmp_path, "'---\\ndo: x\\n' + t"), code=2).stderr
    assert path.read_text().startswith("# Kept")
    with open(error.split("Your text is in ")[1].strip()) as saved:
        assert "do: x" in saved.read()


def test_review_is_an_interactive_queue(repo, tmp_path):
    termios = pytest.importorskip("termios")
    for id in "abcd":
        repo.entry(id, f"# Draft {id}\n\nText {id}.", "drafts")
    ours, theirs = os.openpty()
    process = repo.start(
        "review", stdin=theirs, stdout=theirs, stderr=theirs, env=editor(tmp_path, "t + 'Edited.'")
    )
    script = [
        ("[q]uit", "a"),
        ("[q]uit", "r"),
        ("Reason", "Wrong\n"),
        ("[q]uit", "e"),
        ("[q]uit", "a"),
        ("[q]uit", "q"),
    ]
    for prompt, keys in script:
        seen = b""
        while prompt.encode() not in seen:
            assert select.select([ours], [], [], 30)[0], seen
            seen += os.read(ours, 4096)
        # Keys that arrive before the terminal is in raw mode are discarded.
        while len(keys) == 1 and termios.tcgetattr(ours)[3] & termios.ICANON:
            time.sleep(0.01)
        os.write(ours, keys.encode())
    assert process.wait(30) == 0
    assert repo.states() == {"a": "provisional", "b": "rejected", "c": "provisional", "d": "pending"}
    assert "archived_reason: Wrong" in repo.read(".lorebook/archive/b.md")
    assert "Edited." in repo.read(".lorebook/base/insights/c.md")


def test_the_shell_completes_commands_and_ids(repo, tmp_path):
    repo.entry("batch-invoices", "# Batch\n\nText.", "drafts")
    assert "lorebook" in repo.run("completion", "bash").stdout
    for line, expected in [("lorebook appr", "approve"), ("lorebook approve ba", "batch-invoices")]:
        env = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line))}
        repo.run(env=os.environ | env | {"_ARGCOMPLETE_STDOUT_FILENAME": str(tmp_path / "out")})
        assert (tmp_path / "out").read_text().strip() == expected


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(bare, name):
    assert COMMANDS[name][1] in bare.run(name, "--help").stdout


def test_lexical_recall_imports_nothing_heavy(repo):
    repo.entry("pet", "# Pet\n\nzebra")
    repo.run("status")
    command = [sys.executable, "-X", "importtime", "-m", "lorebook", "recall", "zebra", "--lexical"]
    log = subprocess.run(command, cwd=repo.root, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.split("\n")}
    assert "sqlite3" in loaded
    assert loaded.isdisjoint({"yaml", "rich", "click", "mcp", "filelock", "subprocess", "inspect", "numpy"})


def test_the_demo_runs_the_loop_and_leaves_nothing(bare, home):
    output = bare.run("demo").stdout
    assert "Add a column as nullable" in output
    assert "Not saved. Mend these" in output
    assert "Do: Use client.get" in output
    assert "fix: client.get(" in output
    assert "src/refund.py:5" in output.rpartition("$ lorebook")[2]
    assert bare.snapshot() == {}
    assert not home.exists()


def test_wildcards_work_where_the_shell_leaves_them(repo):
    repo.run("add", "Leave no marks", "--body", "They are forgotten.", "--regex", "XXX", "--publish")
    for name in ("a.txt", "b.txt", "c.md"):
        repo.write(name, "XXX\n")
    assert [each["file"] for each in repo.json("check", "*.txt")["findings"]] == ["a.txt", "b.txt"]
    assert "*.py does not exist" in repo.run("check", "*.py", code=2).stderr
