"""Time and memory of whole commands, as multiples of `python -c pass` in the same run."""

import argparse
import json
import os
import shutil
import textwrap
import time
from pathlib import Path

import anyio
from guard_speed import CALLS
from harness import LOREBOOK, make_library, median, report, run, sample_queries, scratch
from mcp import Client, StdioServerParameters

from lorebook.entry import document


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


def hooks(root: Path, queries: list[str]) -> None:
    def time_hook(name: str, payloads: list[dict]) -> None:
        paths = [root.parent / f"payload-{number}.json" for number in range(len(payloads))]
        for path, payload in zip(paths, payloads, strict=True):
            path.write_text(json.dumps({"session_id": f"{name} {path.name}", "cwd": str(root)} | payload))
        report(name, [[LOREBOOK, "hook", "claude-code"]] * len(paths), root, paths)

    for number, call in enumerate(CALLS):
        guard = {"language": "python", "pattern": f"{call}($$$ARGS)", "severity": "error"}
        text = document.render(f"Avoid {call}", "It is not allowed here.", {"guards": [guard]})
        (root / f".lorebook/base/principles/guard-{number}.md").write_text(text)
    source = Path(textwrap.__file__).read_text("utf-8")
    (root / "app.py").write_text(source)
    time.sleep(0.05)
    run([LOREBOOK, "check"], root)
    run([LOREBOOK, "recall", "anything"], root)

    def tool(name: str, **arguments: str) -> list[dict]:
        return [{"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": arguments}] * 21

    edit = {"file_path": str(root / "app.py"), "old_string": "import re\n"}
    time_hook("tool hook with nothing to say", tool("Bash", command="ls -l"))
    time_hook("tool hook with entries for the path", tool("Read", file_path="src/area7/a.py"))
    time_hook("edit hook, 50 guards, passing", tool("Edit", **edit, new_string="import os, re\n"))
    time_hook("edit hook, 50 guards, refusing", tool("Edit", **edit, new_string="eval(x)\n"))
    time_hook("prompt hook", [{"hook_event_name": "UserPromptSubmit", "prompt": each} for each in queries])
    time_hook("start hook", [{"hook_event_name": "SessionStart"}] * 7)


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
        hooks(root, queries)
        warm_mcp(root, sample_queries(args.data, 200))
        for words in (["context"], ["show", "entry-7"], ["list"], ["status"]):
            report(" ".join(words), [[LOREBOOK, *words]] * 7, root)
        report("add", [[LOREBOOK, "add", f"Lesson {n}", "--body", queries[n]] for n in range(7)], root)


if __name__ == "__main__":
    main()
