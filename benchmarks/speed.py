"""Time and memory of whole commands, as multiples of `python -c pass` in the same run."""

import argparse
import shutil
from pathlib import Path

from harness import LOREBOOK, make_library, median, report, run, sample_queries, scratch


def first_index(root: Path) -> None:
    costs = []
    for _ in range(5):
        shutil.rmtree(root / ".git/lorebook")
        costs.append(run([LOREBOOK, "recall", "--lexical", "timeout"], root))
    cost = median(costs)
    print(f"{'first index':44} {cost.cpu:6.2f} s of CPU      {cost.megabytes:5.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with corpus.jsonl and queries.jsonl")
    parser.add_argument("--entries", type=int, default=2000)
    args = parser.parse_args()
    queries = sample_queries(args.data, 31)
    with scratch() as folder:
        root = make_library(folder / "repo", args.data, args.entries)
        first_index(root)
        report("recall --lexical", [[LOREBOOK, "recall", "--lexical", "--", each] for each in queries], root)
        for words in (["context"], ["show", "entry-7"], ["list"], ["status"]):
            report(" ".join(words), [[LOREBOOK, *words]] * 7, root)
        report("add", [[LOREBOOK, "add", f"Lesson {n}", "--body", queries[n]] for n in range(7)], root)


if __name__ == "__main__":
    main()
