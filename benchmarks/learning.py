"""Learning on real histories: one hunk of a migration, ordinary commits as passive edits, and `--history`."""

import argparse
import json
import re
import subprocess
import time
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path

from harness import LOREBOOK, run, scratch

from lorebook import Lorebook
from lorebook.code import changes, git, languages
from lorebook.learn import watching

# What marks a site of each labelled migration's main change, in the lines that its commit removes.
SITES = {"c65a8ac": r"ioutil\.TempDir\(", "a9a63e2": r"errors\.Errorf\(", "7f77ad4": r"checkNotNull\((?!T )"}


def checkout(source: Path, target: Path, commit: str) -> Lorebook:
    subprocess.run(["git", "clone", "-q", "--shared", "--no-checkout", source, target], check=True)
    subprocess.run(["git", "checkout", "-qf", commit], cwd=target, stderr=subprocess.DEVNULL)
    (target / ".lorebook").mkdir()
    return Lorebook.open(target)


def versions(root: Path, parent: str, commit: str) -> dict[str, tuple[str, str]]:
    paths = git.names(root, "diff", "--name-only", "--no-renames", "--diff-filter=M", parent, commit)
    old, new = (
        changes.contents(root, each, [p for p in paths if languages.of_path(p)]) for each in (parent, commit)
    )
    return {
        path: (old[path].decode(errors="replace"), new[path].decode(errors="replace"))
        for path in old
        if path in new
    }


def migration(source: Path, commit: str) -> None:
    """Each of the first hunks is taught alone, and the share of the other sites that it finds is taken."""
    sites, hunks = set(), []
    for path, (old, new) in versions(source, f"{commit}^", commit).items():
        before, after = old.split("\n"), new.split("\n")
        for tag, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            code = [n + 1 for n in range(i, j) if re.search(SITES[commit[:7]], before[n].partition("//")[0])]
            sites |= {(path, line) for line in code if tag == "replace"}
            if tag == "replace" and len(code) == 1 and path not in [hunk[0] for hunk in hunks]:
                hunks.append((path, code[0], old, "\n".join(before[:i] + after[k:m] + before[j:])))
    shares, seconds = [], []
    for path, line, old, taught in hunks[:5]:
        with scratch() as folder, checkout(source, folder / "clone", f"{commit}^") as book:
            (folder / "old").write_text(old)
            (folder / "new").write_text(taught)
            words = ["learn", "--file", path, "--before", str(folder / "old"), "--after", str(folder / "new")]
            seconds.append(run([LOREBOOK, *words], book.root).wall)
            others = sites - {(path, line)}
            shares.append(
                len(others & {(each.file, each.line) for each in book.check().findings}) / len(others)
            )
    print(
        f"{source.name} {commit[:7]}: {len(sites)} sites; found",
        *(f"{share:.0%}" for share in shares),
        f"in at most {max(seconds):.1f} s",
    )


def passive(source: Path, count: int) -> None:
    """Each commit is taken for a person's change to what an agent wrote."""
    commits = git.run(source, "rev-list", "--first-parent", f"-{count + 1}", "HEAD").decode().split()[::-1]
    with scratch() as folder, checkout(source, folder / "clone", commits[0]) as book:
        teaching = 0
        for parent, commit in pairwise(commits):
            subprocess.run(["git", "checkout", "-qf", commit], cwd=book.root, stderr=subprocess.DEVNULL)
            edits = versions(book.root, parent, commit).items()
            teaching += bool(
                [
                    id
                    for path, texts in edits
                    for id in watching.observe(book.catalog, path, *texts, None, "modified", commit)
                ]
            )
        made = book.corrections()
        print(f"{source.name}: {len(made)} corrections, from {teaching} of {len(commits) - 1} commits")
        print(*(f"  {each.sentence}" for each in made), sep="\n")


def history(source: Path) -> None:
    with scratch() as folder, checkout(source, folder / "clone", "HEAD") as book:
        start, mined = time.perf_counter(), book.learn_history()
        print(
            f"{source.name}: history in {time.perf_counter() - start:.1f} s",
            *(f"  {each.sentence}" for each in mined),
            sep="\n",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="conventions.json, which names the migrations")
    parser.add_argument("clones", type=Path, help="a folder with a clone of each repository, by name")
    parser.add_argument("--passive", nargs="*", default=["badger", "gson", "click"])
    args = parser.parse_args()
    migrations = json.loads(args.labels.read_text())["migrations"]
    for each in migrations:
        migration(args.clones / each["name"], each["commit"])
    for name in dict.fromkeys(each["name"] for each in migrations):
        history(args.clones / name)
    for name in args.passive:
        passive(args.clones / name, 200)


if __name__ == "__main__":
    main()
