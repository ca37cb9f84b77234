"""Convention detection: accuracy on labelled repositories, and the cost of a cold and a warm run.

    python benchmarks/conventions.py LABELS.json CLONES

CLONES holds a clone of each labelled repository, under its `name` and at its `commit`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from lorebook.code import git, languages

FILES = 2000


def run(root: Path) -> tuple[list[dict], float, float]:
    """The conventions, with the CPU seconds and peak megabytes of the whole process."""
    command = [sys.executable, "-m", "lorebook", "conventions", "--json"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return json.loads(output)["conventions"], usage.ru_utime + usage.ru_stime, megabytes


def run_cold(root: Path) -> tuple[list[dict], float, float]:
    (root / ".git/lorebook/conventions.db").unlink(missing_ok=True)
    return run(root)


def score(repos: list[dict], clones: Path) -> None:
    right = total = claimed = 0
    for repo in repos:
        found = [
            each
            for each in run_cold(clones / repo["name"])[0]
            if each["language"] in (repo["language"], None)
        ]
        values = {each["key"]: each["value"] for each in found if not each["subtree"]}
        for key, label in repo["conventions"].items():
            total += 1
            right += values.get(key) == label["value"]
            if values.get(key) != label["value"]:
                print(f"miss: {repo['name']} {key}: {values.get(key)!r}, labelled {label['value']!r}")
        for key in sorted({each["key"] for each in found} & set(repo["mixed"])):
            claimed += 1
            print(f"claim on a mixed case: {repo['name']} {key}")
    print(f"{right} of {total} right ({right / total:.1%}); {claimed} claims on mixed cases")


def time_large(repos: list[dict], clones: Path) -> None:
    """On the labelled repositories' own sources, copied until there are enough."""
    sources = [
        Path(repo["name"], path)
        for repo in repos
        for path in git.files(clones / repo["name"])
        if languages.of_path(path) == repo["language"]
    ]
    with tempfile.TemporaryDirectory() as folder:
        git.run(Path(folder), "init", "-q")
        for at, source in enumerate(islice(cycle(sources), FILES)):
            target = Path(folder, "packages", f"{at // len(sources)}-{source}")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes((clones / source).read_bytes())
        for name, measure in (("cold", run_cold), ("warm", run)):
            _, seconds, megabytes = measure(Path(folder))
            print(f"{FILES:,} files, {name}: {seconds:.2f} s of CPU, {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("clones", type=Path)
    args = parser.parse_args()
    repos = json.loads(args.labels.read_text())["repos"]
    score(repos, args.clones)
    time_large(repos, args.clones)


if __name__ == "__main__":
    main()
