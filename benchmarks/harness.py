"""What the benchmarks share: libraries made from real text, and timing as a ratio to Python's start-up."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from lorebook import Lorebook
from lorebook.entry import document

LOREBOOK = str(Path(sys.executable).with_name("lorebook"))
PYTHON = [sys.executable, "-c", "pass"]

# A child's peak memory starts from its parent's, so commands are started by a small process.
_LAUNCHER = """
import json, os, subprocess, sys, time
for line in sys.stdin:
    command, cwd, stdin, env = json.loads(line)
    with open(stdin, "rb") as given:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=cwd, env=env, stdin=given, stdout=subprocess.DEVNULL,
                                 stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(json.dumps([os.waitstatus_to_exitcode(status), wall, cpu, megabytes]), flush=True)
"""
_launcher = subprocess.Popen(
    [sys.executable, "-c", _LAUNCHER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
)


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def run(command: Sequence[str], cwd: Path, stdin: Path | str = os.devnull) -> Cost:
    assert _launcher.stdin and _launcher.stdout
    print(json.dumps([command, str(cwd), str(stdin), dict(os.environ)]), file=_launcher.stdin, flush=True)
    code, *cost = json.loads(_launcher.stdout.readline())
    if code not in (0, 1):
        sys.exit(f"{command} exited with {code}")
    return Cost(*cost)


def median(costs: Sequence[Cost]) -> Cost:
    wall, cpu, megabytes = zip(*costs, strict=True)
    return Cost(statistics.median(wall), statistics.median(cpu), max(megabytes))


def relative(calls: Sequence[Sequence[str]], cwd: Path, stdin: Sequence[Path] = ()) -> tuple[float, Cost]:
    """Time each call, in turn with `python -c pass` so that both meet the same load."""
    inputs = stdin or [os.devnull] * len(calls)
    pairs = [(run(PYTHON, cwd), run(call, cwd, given)) for call, given in zip(calls, inputs, strict=True)]
    python, cost = (median(side) for side in zip(*pairs, strict=True))
    return cost.wall / python.wall, cost


def report(name: str, calls: Sequence[Sequence[str]], cwd: Path) -> Cost:
    ratio, cost = relative(calls, cwd)
    print(f"{name:44} {ratio:6.1f}x  {cost.wall * 1e3:7.0f} ms  {cost.megabytes:5.0f} MB")
    return cost


@contextmanager
def scratch(models: Path | None = None) -> Iterator[Path]:
    """A temporary folder, with a Lorebook home inside it. Embedding is slow, so `models` may outlast it."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LOREBOOK_HOME"] = str(Path(folder, "home"))
        if models:
            models.mkdir(parents=True, exist_ok=True)
            Path(folder, "home").mkdir()
            Path(folder, "home/models").symlink_to(models.resolve())
        yield Path(folder).resolve()


def read_lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def sample_queries(data: Path, count: int) -> list[str]:
    return [row["text"] for row in random.Random(0).sample(read_lines(data / "queries.jsonl"), count)]


def make_library(root: Path, data: Path, size: int) -> Path:
    """A repository with `size` entries made from a corpus, each with the usual front matter."""
    corpus, pick = read_lines(data / "corpus.jsonl"), random.Random(size)
    root.mkdir()
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    with Lorebook.open(root) as book:
        book.init()
    pick.shuffle(corpus)
    for number in range(size):
        row = corpus[number % len(corpus)]
        words = row["text"].split()
        # Past the end of the corpus, text is mixed so that no two entries are the same.
        more = pick.choice(corpus)["text"][:200].replace("```", "") if number >= len(corpus) else ""
        fields = {
            "type": "principle",
            "description": " ".join(words[:14]),
            "when": " ".join(words[14:22]) or None,
            "do": " ".join(words[22:32]) or None,
            "paths": [f"src/area{number % 400}/**/*.py"],
            "approved_by": "Reviewer",
            "approved_at": "2026-01-01T00:00:00Z",
        }
        text = document.render(row["title"] or "Untitled", f"{more}\n\n{row['text']}", fields)
        (root / ".lorebook/base/principles" / f"entry-{number}.md").write_text(text, "utf-8")
    time.sleep(0.05)  # files this fresh would be read twice
    return root
