"""`dream`: the share of planted faults that it finds in a real library, and its time and memory."""

import argparse
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from harness import LOREBOOK, make_library, median, run, scratch

from lorebook import Lorebook
from lorebook.entry import document

NEGATIONS = [("必须", "禁止"), ("不要", "一定要"), ("应该", "不应该"), ("禁止", "允许"), ("must", "must not")]


class Planter:
    """Each fault goes into an entry picked at random. It gives the check and entry to be reported."""

    def __init__(self, book: Lorebook, seed: int) -> None:
        self.book, self.root, self.pick = book, book.root, random.Random(seed)
        rows = [row for row in book.list() if row.type in ("principle", "insight", "skill")]
        self.unused = self.pick.sample(rows, len(rows))

    def take(self, wanted=lambda shown: True):
        for row in self.unused:
            if wanted(shown := self.book.show(row.id, count_use=False)):
                self.unused.remove(row)
                return shown
        raise LookupError("no entry is left for this fault")

    def say(self, check: str, text: str):
        shown = self.take()
        self.book.edit(shown.id, body=f"{shown.entry.body}\n\n{text}")
        return check, shown.id

    def set(self, check: str, **fields):
        shown = self.take(lambda each: each.entry.text("description"))
        self.book.edit(shown.id, **fields)
        return check, shown.id

    def write(self, path: str, title: str, body: str, **fields) -> None:
        (self.root / ".lorebook" / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / ".lorebook" / path).write_text(document.render(title, body, fields), "utf-8")

    def reworded(self, shown, keep: float) -> str:
        return "\n".join(line for line in shown.entry.body.split("\n") if self.pick.random() < keep)

    def twin(self, check: str, folder: str, keep: float, wanted=lambda shown: True):
        shown = self.take(wanted)
        self.write(
            f"{folder}/{check}-{keep}.md", "Notes", self.reworded(shown, keep), description="More notes"
        )
        return check, shown.id

    def contradiction(self, whole: bool):
        def flipped(shown):
            for line in re.sub(r"(?s)```.*?```", "", shown.entry.body).split("\n"):
                for word, opposite in NEGATIONS:
                    if word in line and len(line) > 20:
                        return line, line.replace(word, opposite, 1)
            return None

        shown = self.take(flipped)
        line, opposite = flipped(shown)
        body = shown.entry.body.replace(line, opposite) if whole else opposite
        self.write(f"base/principles/contrary-{whole}.md", "Another view", body, description="Another view")
        return "contradiction", shown.id

    def circle(self):
        ring = [self.take().id for _ in range(3)]
        for id, target in zip(ring, ring[1:] + ring[:1], strict=True):
            self.book.edit(id, relations={"prerequisite": [target]})
        return "circular-relation", ring[0]

    def same_id(self):
        shown = self.take()
        self.write(
            f"roles/zeta/insights/{shown.id}.md", "Something else", "It is unrelated.", description="Else"
        )
        return "duplicate-id", shown.id

    def experience(self):
        rows = self.book.list(type="experience")
        shown = self.book.show(self.pick.choice(rows).id, count_use=False)
        for number in range(3):
            body = re.sub(r"@\S+", "", self.reworded(shown, 0.4))
            self.write(f"base/experience/again-{number}.md", f"Day {number}", body, created="2020-01-01")
        return [("experience-cluster", "again-0"), ("undistilled", "again-1")]

    def all(self) -> list[tuple[str, str]]:
        self.write("drafts/waits.md", "Waits", "For a long time.", created="2020-01-01")
        return [
            self.contradiction(whole=True),
            self.contradiction(whole=False),
            self.twin("shared-lesson", "roles/zeta/principles", 0.8, lambda shown: shown.role),
            self.twin("near-duplicate", "base/insights", 0.9),
            self.twin("near-duplicate", "base/insights", 0.7),
            self.say("broken-link", "另见 `base/principles/never-written.md`。"),
            self.say("broken-link", "Also [this](../insights/never-written.md)."),
            self.say("broken-link", "Compare @never-written."),
            self.say("vanished-path", "The code is in `tools/legacy.py`."),
            self.say("vanished-symbol", "Call `load_legacy()`."),
            self.say("vanished-command", "Run `make publish`."),
            self.say("outdated-version", "This is for pytest 6.2."),
            self.set("missing-description", description=None),
            self.set("dangling-relation", relations={"enriches": ["never-written"]}),
            self.set("moved-source", sources=["tools/before.py#moved"]),
            self.circle(),
            self.same_id(),
            *self.experience(),
            ("waiting-draft", "waits"),
        ]


def git(root: Path, *words: str) -> None:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True)


def plant(root: Path, seed: int) -> Counter[tuple[str, bool]]:
    (root / "tools").mkdir()
    (root / "tools/legacy.py").write_text("def load_legacy():\n    return 1\n")
    (root / "tools/before.py").write_text("def moved(items):\n    return sorted(set(items))\n")
    (root / "Makefile").write_text("test:\n\tpytest\n")
    (root / "requirements.txt").write_text("pytest>=8\n")
    with Lorebook.open(root) as book:
        planted = Planter(book, seed).all()
        git(root, "add", "-A")
        git(root, "commit", "-m", "Plant")
        git(root, "rm", "tools/legacy.py")
        git(root, "mv", "tools/before.py", "tools/after.py")
        found = {(each.check, id) for each in book.dream().findings for id in (each.entry, *each.others)}
    return Counter((check, (check, id) in found) for check, id in planted)


def faults(library: Path, folder: Path, seeds: int) -> None:
    clean = folder / "clean"
    clean.mkdir()
    git(clean, "init")
    with Lorebook.open(clean) as book:
        book.init()
        book.import_([library])
        book.approve_all()
        for finding in book.dream().findings:
            print(f"untouched: {finding.check} @{finding.entry}: {finding.message}")
    copies = (shutil.copytree(clean, folder / f"seed-{seed}") for seed in range(seeds))
    tally = sum((plant(copy, seed) for seed, copy in enumerate(copies)), Counter())
    missed = {check: times for (check, was_found), times in tally.items() if not was_found}
    print(f"found {tally.total() - sum(missed.values())} of {tally.total()} planted faults; missed {missed}")


def speed(data: Path, folder: Path) -> None:
    first = None
    for size in (2000, 20_000):
        root = make_library(folder / str(size), data, size)
        run([LOREBOOK, "status"], root)
        cost = median([run([LOREBOOK, "dream", "--json"], root) for _ in range(3)])
        first = first or cost
        print(f"{size} entries: {cost.wall:.1f} s, {cost.wall / first.wall:.1f}x, {cost.megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, help="a checkout of agent-knowledge-framework")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--corpus", type=Path, help="a folder with corpus.jsonl, for the timing")
    args = parser.parse_args()
    with scratch() as folder:
        if args.library:
            faults(args.library, folder, args.seeds)
        if args.corpus:
            speed(args.corpus, folder)


if __name__ == "__main__":
    main()
