"""Keyword search beside qmd, Open Knowledge Studio and basic-memory, on the same files in the same run.

Those whose programs are on PATH take part. Each gets a copy of the files and a scratch home, with its
telemetry and update checks off. None needs the network, so it can be run under `unshare -n`.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import anyio
from harness import LOREBOOK, make_library, median, run, scratch
from mcp import Client, StdioServerParameters

ENTRIES = ".lorebook/base/principles"
QUIET = {
    "BASIC_MEMORY_NO_PROMOS": "1",
    "BASIC_MEMORY_AUTO_UPDATE": "false",
    "BASIC_MEMORY_LOGFIRE_ENABLED": "false",
    "BASIC_MEMORY_DEFAULT_SEARCH_TYPE": "text",
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "OKS_ROOT": ".",
}


class Tool(NamedTuple):
    program: str
    folder: str
    search: str
    index: tuple[str, ...] = ()
    update: str = ""
    """For one whose search does not notice that a file has changed."""
    call: object = None
    """Its MCP tool, and the arguments for a query."""


TOOLS = {
    "Lorebook": Tool(LOREBOOK, ENTRIES, "recall --lexical -n 5", call=lambda q: ("recall", {"query": q})),
    "qmd": Tool(
        "qmd",
        "notes",
        "search -n 5",
        ("collection add {root}/notes --name notes",),
        "update",
        lambda q: ("query", {"searches": [{"type": "lex", "query": q}], "limit": 5, "rerank": False}),
    ),
    "oks": Tool("oks", "wiki/computing/concepts", "recall -n 5 --knowledge-only"),
    "basic-memory": Tool(
        "basic-memory",
        "notes",
        "tool search-notes --page-size 5",
        ("project add notes {root}/notes --default --no-wait", "reindex --search"),
        "reindex --search",
        lambda q: ("search_notes", {"query": q, "page_size": 5}),
    ),
}


def keywords(source: Path, count: int) -> list[str]:
    """Words of a title. qmd wants every word to match, and would answer a long query with nothing."""
    files = random.Random(1).sample(sorted(source.iterdir()), count)
    titles = (path.read_text("utf-8").partition("\n# ")[2].partition("\n")[0] for path in files)
    return [" ".join(word for word in title.lower().split() if word.isalpha()) or "test" for title in titles]


def warm(tool: Tool, root: Path, queries: list[str]) -> float:
    async def converse() -> float:
        server = StdioServerParameters(command=tool.program, args=["mcp"], cwd=root, env=dict(os.environ))
        times = []
        async with Client(server) as client:
            for query in queries * 3:
                start = time.perf_counter()
                reply = await client.call_tool(*tool.call(query))
                times.append(time.perf_counter() - start)
                assert "entry-" in str(reply), reply
        return statistics.median(times)

    return anyio.run(converse)


def measure(tool: Tool, root: Path, queries: list[str]) -> dict[str, float]:
    def seconds(words: str, *more: str) -> float:
        return run([tool.program, *(word.format(root=root) for word in words.split()), *more], root).wall

    def after_an_edit(number: int) -> float:
        with (root / tool.folder / f"entry-{number}.md").open("a") as file:
            file.write(f"\nQuokka{'x' * number} sighting.\n")
        time.sleep(0.05)
        return (seconds(tool.update) if tool.update else 0) + seconds(tool.search, f"quokka{'x' * number}")

    figures = {"first answer": sum(map(seconds, tool.index)) + seconds(tool.search, "test")}
    figures["search"] = median([run([tool.program, *tool.search.split(), q], root) for q in queries]).wall
    figures["search after an edit"] = statistics.median(map(after_an_edit, range(3)))
    said = subprocess.run([tool.program, *tool.search.split(), "quokkaxx"], cwd=root, capture_output=True)
    assert b"entry-2" in said.stdout, said
    return figures | ({"warm search over MCP": warm(tool, root, queries)} if tool.call else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with corpus.jsonl")
    parser.add_argument("--entries", type=int, default=2000)
    parser.add_argument("--queries", type=int, default=11)
    parser.add_argument("--without", nargs="+", default=[], choices=list(TOOLS)[1:])
    args = parser.parse_args()
    with scratch() as folder:
        source = make_library(folder / "Lorebook", args.data, args.entries) / ENTRIES
        queries, ours = keywords(source, args.queries), {}
        present = {
            n: tool for n, tool in TOOLS.items() if shutil.which(tool.program) and n not in args.without
        }
        for name in list(present)[1:]:
            shutil.copytree(source, folder / name / TOOLS[name].folder)
        os.environ.update(QUIET, HOME=str(folder))
        for name, tool in present.items():
            figures = measure(tool, folder / name, queries)
            ours = ours or figures
            for what, value in figures.items():
                print(f"{name:13} {what:22} {value * 1e3:9.1f} ms {value / ours[what]:8.1f}x", flush=True)


if __name__ == "__main__":
    main()
