"""Time and memory of whole commands, as multiples of `python -c pass` in the same run."""

import argparse
import os
import shutil
import time
from pathlib import Path

import anyio
from harness import LOREBOOK, make_library, median, report, run, sample_queries, scratch
from mcp import Client, StdioServerParameters


def first_index(root: Path) -> None:
    costs = []
    for _ in range(5):
        shutil.rmtree(root / ".git/lorebook")
        costs.append(run([LOREBOOK, "recall", "--lexical", "timeout"], root))
    cost = median(costs)
    print(f"{'first index':44} {cost.cpu:6.2f} s of CPU      {cost.megabytes:5.0f} MB")


def warm_mcp(root: Path, queries: list[str]) -> None:
    async def converse() -> list[float]:
        server = StdioServerParameters(command=LOREBOOK, args=["mcp"], cwd=root, env=dict(os.environ))
        times = []
        async with Client(server) as client:
            for query in queries:
                start = time.perf_counter()
                assert not (await client.call_tool("recall", {"query": query})).is_error
                times.append(time.perf_counter() - start)
        return sorted(times[1:])

    times = anyio.run(converse)
    middle, slow = (1e3 * times[int(len(times) * share)] for share in (0.5, 0.95))
    print(f"{'warm recall over MCP':44} {middle:6.1f} ms, and {slow:.1f} ms at the 95th percentile")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with corpus.jsonl and queries.jsonl")
    parser.add_argument("--entries", type=int, default=2000)
    parser.add_argument("--no-model", action="store_true")
    args = parser.parse_args()
    queries = sample_queries(args.data, 31)
    with scratch() as folder:
        root = make_library(folder / "repo", args.data, args.entries)
        first_index(root)
        report("recall --lexical", [[LOREBOOK, "recall", "--lexical", "--", each] for each in queries], root)
        if not args.no_model:
            cost = run([LOREBOOK, "model"], root)
            print(f"{'embedding every entry':44} {cost.wall:6.1f} s {cost.megabytes:17.0f} MB")
            report("recall, hybrid", [[LOREBOOK, "recall", "--", each] for each in queries], root)
        warm_mcp(root, sample_queries(args.data, 200))
        for words in (["context"], ["show", "entry-7"], ["list"], ["status"]):
            report(" ".join(words), [[LOREBOOK, *words]] * 7, root)
        report("add", [[LOREBOOK, "add", f"Lesson {n}", "--body", queries[n]] for n in range(7)], root)


if __name__ == "__main__":
    main()
