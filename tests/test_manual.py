"""The manual's commands work: the tutorials run, and every other command line parses."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import Repo

from lorebook.cli import main
from lorebook.errors import LorebookError

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
STEP = re.compile(r"(?s)```sh\n(.*?)```(?:\s*```text\n(.*?)```)?")


def follow(text, repo):
    """Runs each `sh` block, and looks for the lines of the `text` block after it, in order."""
    steps = STEP.findall(text)
    assert steps
    for script, shown in steps:
        output = serve(repo) if script == "lorebook serve\n" else run(script, repo)
        lines = iter(output.splitlines())
        for line in shown.splitlines():
            pattern = ".*".join(map(re.escape, re.split(r" ?\.\.\. ?", line)))
            assert any(re.fullmatch(pattern, each) for each in lines), f"{line}\nis not in\n{output}"


def run(script, repo):
    env = os.environ | {"PATH": os.environ["PATH"] + os.pathsep + os.defpath}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(["sh", "-ec", script], cwd=repo.root, env=env, encoding="utf-8", **pipes)
    assert done.returncode == script.endswith(" exits 1\n"), done.stdout
    return done.stdout


def serve(repo):
    with repo.start("serve", "--port", 0) as process:
        link = process.stdout.readline()
        process.terminate()
    return link


def test_the_first_hour(tmp_path, hub):
    (tmp_path / "shop").mkdir()
    follow((ROOT / "docs/first-hour.md").read_text("utf-8"), Repo(tmp_path / "shop"))


@pytest.mark.parametrize(("page", "heading"), [("README.md", "Quick start"), ("README.zh.md", "快速开始")])
def test_the_quick_start(bare, page, heading):
    bare.write("AGENTS.md", "## Write a migration in two steps\nAdd the column, then the constraint.\n")
    bare.write("app.py", 'print("hello")\n')
    follow((ROOT / page).read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0], bare)


def command_lines(text):
    """Each with whether it must be complete: in prose, a command may be named without its arguments."""
    parts = re.split(r"(?ms)^ *```(\w*)\n(.*?)^ *```", text)
    for kind, block in zip(parts[1::3], parts[2::3], strict=True):
        start = r"(?m)^\$ " if kind == "text" else r"(?m)(?:^ *(?:\$ |- run: |run: )?|[|&;] )"
        start += r"""(lorebook (?:"[^"]*"|'[^']*'|.)*)"""
        yield from ((line, True) for line in re.findall(start, block.replace("\\\n", " ")))
    for span in re.findall(r"`([^`]+)`", "".join(parts[::3])):
        if span.startswith("lorebook "):
            yield " ".join(span.split()), False


def parse(line):
    words = shlex.split(re.sub(r"\$\{\{.*?\}\}", "x", line).replace("\\|", "|"), comments=True)[1:]
    end = next((at for at, word in enumerate(words) if re.match(r"\d?[|<>&;]", word)), len(words))
    name, *words = (word.strip("[]") for word in words[:end])
    if "--help" in (name, *words) or name in ("--version", "COMMAND"):
        return
    main.parse(name, ["1" if word == "N" else word for word in words])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_line_parses(page):
    faults = []
    for line, is_complete in command_lines(page.read_text("utf-8")):
        try:
            parse(line)
        except LorebookError as error:
            if is_complete or not re.search("are required|expected (?:at least )?one argument", str(error)):
                faults.append(f"{line}: {error}")
    assert faults == []


@pytest.mark.parametrize("line", ["lorebook recall x --limt 3", "lorebook aprove x", "lorebook show"])
def test_a_slip_would_be_noticed(line):
    ((found, _),) = command_lines(f"```sh\n{line}  # why\n```\n")
    with pytest.raises(LorebookError):
        parse(found)
