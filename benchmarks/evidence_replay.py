"""Replays a Python repository's history, and compares the evidence check with Python's own parser.

Before each commit, every function and class in the files that it touches is cited. Python's `ast`
then says which were deleted, which changed, and which are the same though moved or reformatted.
"""

import argparse
import ast
import subprocess
import warnings
from collections import Counter
from itertools import pairwise
from pathlib import Path

from harness import scratch

from lorebook.code import changes, git
from lorebook.code.evidence import Examiner

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def definitions(data: bytes) -> dict[str, str]:
    """The syntax of each top-level definition and method, without docstrings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(data)
    except SyntaxError:
        return {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.kind = None  # the `u` of u"text"
        if isinstance(getattr(node, "body", None), list):
            node.body = [each for each in node.body if not _is_docstring(each)]
    found: dict[str, str] = {}

    def visit(node: ast.AST, prefix: str) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, _DEFINITIONS):
                found[prefix + child.name] = found.get(prefix + child.name, "") + ast.dump(child)
            if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
                visit(child, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix)

    visit(tree, "")
    return found


def _is_docstring(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, str)
    )


def replay(root: Path, parent: str, commit: str, tally: Counter, verbose: bool) -> None:
    git.run(root, "checkout", "-qf", commit)
    changed = [each for each in changes.since(root, parent) if (each.old or each.new).endswith(".py")]
    old = {
        path: definitions(data)
        for path, data in changes.contents(root, parent, [c.old for c in changed if c.old]).items()
    }
    new = {c.new: definitions((root / c.new).read_bytes()) for c in changed if c.new}
    examiner = Examiner(root)
    for before, after in (each for each in changed if each.old):
        for name, syntax in old[before].items():
            arrived = any(
                found.get(name) == syntax != old.get(path, {}).get(name) for path, found in new.items()
            )
            now = new.get(after, {}).get(name)
            if now is None:
                truth = "moved" if arrived else "deleted"
            else:
                truth = (
                    "changed" if now != syntax else "untouched or reformatted" if before == after else "moved"
                )
            cited = f"{before}#{name}"
            verdict = examiner.compare(cited, examiner.fingerprint(cited, parent), parent)
            tally[truth, verdict.state] += 1
            if verbose and verdict.holds == (truth in ("deleted", "changed")):
                print(commit[:8], cited, truth, verdict.state)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--until", default="HEAD")
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--verbose", action="store_true", help="name each disagreement")
    args = parser.parse_args()
    with scratch() as folder:
        subprocess.run(["git", "clone", "-q", "--shared", args.repository, folder / "clone"], check=True)
        listed = git.run(folder / "clone", "rev-list", "--first-parent", f"-{args.commits + 1}", args.until)
        commits, tally = listed.decode().split()[::-1], Counter()
        for parent, commit in pairwise(commits):
            replay(folder / "clone", parent, commit, tally, args.verbose)
    for (truth, state), number in sorted(tally.items()):
        print(f"{truth:26} called {state:8} {number:6}")


if __name__ == "__main__":
    main()
