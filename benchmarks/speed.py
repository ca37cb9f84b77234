"""Every command, hook event and MCP tool, at several sizes of library.

A process is given as a multiple of `python -c pass` in the same run, and a warm MCP call in milliseconds.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path

import anyio
from guard_speed import CALLS
from harness import LOREBOOK, make_library, median, relative, run, sample_queries, scratch
from mcp import Client, StdioServerParameters

from lorebook.entry import document

Row = tuple[str, str]
# Each runs several times, with {n} counting up. Later ones use what earlier ones made.
READS = [
    "context",
    "context --agent claude-code --file src/area7/a.py --prompt {query}",
    "show entry-{n}",
    "list",
    "status",
    "check app.py",
    "check",
    "conventions",
    "brief",
    "distill",
    "bootstrap",
    "role",
    "profile",
    "question",
    "domains",
    "sync --check",
    "dream",
    "eval ../cases.jsonl",
    "completion bash",
]
WRITES = [
    "add lesson-{n} --body {prose} --set sources=app.py#dedent",
    "review",
    "approve lesson-{n}",
    "edit lesson-{n} --set why=reason-{n}",
    "comment lesson-{n} {query}",
    "confirm lesson-{n}",
    "move lesson-{n} moved-{n}",
    "retire moved-{n}",
    "restore moved-{n}",
    "import ../notes-{n}.md",
    "reject notes-{n}",
    "capture ../notes-{n}.md",
    "learn --file app.py --before ../before-{n}.py --after ../after-{n}.py",
    "corrections",
    "share write-new-fetch{n}-instead-of-old-load{n}",
    "mount ../shared-{n}",
    "sync",
    "init --agent codex --no-model",
    "uninstall",
]


def furnish(root: Path, queries: list[str]) -> None:
    for number, call in enumerate(CALLS):
        guard = {"language": "python", "pattern": f"{call}($$$ARGS)", "severity": "error"}
        text = document.render(f"Avoid {call}", "It is not allowed here.", {"guards": [guard]})
        (root / f".lorebook/base/principles/guard-{number}.md").write_text(text)
    (root / "app.py").write_text(Path(textwrap.__file__).read_text("utf-8"))
    for n, query in enumerate(queries):
        (root.parent / f"notes-{n}.md").write_text(f"# Notes {n}\n\n{prose(query)}\n", "utf-8")
        (root.parent / f"shared-{n}/.lorebook/base").mkdir(parents=True)
        for name, call in (("before", "old.load"), ("after", "new.fetch")):
            (root.parent / f"{name}-{n}.py").write_text(f"value = {call}{n}(key, 1)\n")
    cases = (json.dumps({"query": query, "relevant": ["entry-1"]}) for query in queries[:7])
    (root.parent / "cases.jsonl").write_text("\n".join(cases))
    run([LOREBOOK, "init", "--agent", "codex", "--no-model"], root)
    identity = ["-c", "user.name=Reviewer", "-c", "user.email=reviewer@example.invalid", "-c", "gc.auto=0"]
    for words in (["add", "-A"], ["commit", "-qm", "Begin"]):
        subprocess.run(["git", *identity, *words], cwd=root, check=True)


def prose(text: str) -> str:
    return " ".join(word for word in text.split() if word.isalpha()) or "Nothing to say."


def timed(name: str, calls: list[list[str]], root: Path, stdin: list[Path] | None = None) -> Row:
    ratio, cost = relative(calls, root, stdin or ())
    return name, f"{ratio:.1f}x {cost.megabytes:4.0f} MB"


def first_index(root: Path, runs: int) -> Row:
    costs = []
    for _ in range(runs):
        shutil.rmtree(root / ".git/lorebook")
        costs.append(run([LOREBOOK, "recall", "--lexical", "timeout"], root))
    return "first index, CPU", f"{median(costs).cpu:.2f} s {median(costs).megabytes:4.0f} MB"


def commands(root: Path, lines: list[str], queries: list[str]) -> Iterator[Row]:
    for line in lines:
        calls = [
            [
                LOREBOOK,
                *(word.format(n=n, query=prose(text)[:200], prose=prose(text)) for word in line.split()),
            ]
            for n, text in enumerate(queries[:1] if line == "dream" else queries)
        ]
        name = " ".join(word for word in line.split()[:2] if word.strip("-").replace(".", "").isalpha())
        yield timed(name, calls, root)


def hooks(root: Path, queries: list[str]) -> Iterator[Row]:
    def event(name: str, **more: object) -> list[dict]:
        return [{"hook_event_name": name, **more}] * len(queries)

    def tool(moment: str, name: str, **arguments: str) -> list[dict]:
        return event(moment, tool_name=name, tool_input=arguments)

    edit = {"file_path": str(root / "app.py"), "old_string": "import re\n"}
    failure = tool("PostToolUseFailure", "Bash", command="make")[0]
    events = {
        "tool, with nothing to say": tool("PreToolUse", "Bash", command="ls -l"),
        "tool, with entries for the path": tool("PreToolUse", "Read", file_path="src/area7/a.py"),
        "edit, 50 guards, passing": tool("PreToolUse", "Edit", **edit, new_string="import os, re\n"),
        "edit, 50 guards, refusing": tool("PreToolUse", "Edit", **edit, new_string="eval(x)\n"),
        "after an edit": tool("PostToolUse", "Edit", **edit, new_string="import re\n"),
        "failed command": [failure | {"error": each} for each in queries],
        "prompt": [{"hook_event_name": "UserPromptSubmit", "prompt": each} for each in queries],
        "start": event("SessionStart"),
        "subagent": event("SubagentStart"),
        "stop": event("Stop"),
    }
    for name, payloads in events.items():
        paths = [root.parent / f"payload-{number}.json" for number in range(len(payloads))]
        for path, payload in zip(paths, payloads, strict=True):
            path.write_text(json.dumps({"session_id": f"{name} {path.name}", "cwd": str(root)} | payload))
        yield timed(f"hook: {name}", [[LOREBOOK, "hook", "claude-code"]] * len(paths), root, paths)
    # A hook that fails is quick too.
    status = subprocess.run([LOREBOOK, "status", "--json"], cwd=root, capture_output=True)
    assert json.loads(status.stdout)["hook_faults"] == []


def tools(root: Path, queries: list[str]) -> list[Row]:
    few = list(enumerate(map(prose, queries[:9])))
    calls = {
        "recall": [{"query": each} for each in queries],
        "show": [{"id": f"entry-{n}"} for n, _ in few],
        "context": [{} for _ in few],
        "check": [{"path": "app.py"} for _ in few],
        "propose": [{"title": f"Seen in run {n}", "type": "experience", "body": text} for n, text in few],
        "feedback": [{"id": f"entry-{n}", "text": " ".join(text.split()[::2])} for n, text in few],
        "capture": [{"text": text, "title": f"Source {n}"} for n, text in few],
    }

    async def converse() -> list[Row]:
        server = StdioServerParameters(command=LOREBOOK, args=["mcp"], cwd=root, env=dict(os.environ))
        rows = []
        async with Client(server) as client:
            for name, arguments in calls.items():
                times = []
                for each in arguments:
                    start = time.perf_counter()
                    if not (await client.call_tool(name, each)).is_error:
                        times.append(time.perf_counter() - start)
                rows.append((f"MCP: {name}", f"{statistics.median(times[1:]) * 1e3:.1f} ms        "))
        return rows

    return anyio.run(converse)


def measure(root: Path, data: Path, size: int, with_model: bool) -> Iterator[Row]:
    few, many = (3, 7) if size > 5000 else (7, 31)
    queries = sample_queries(data, many)
    furnish(root, queries)
    yield first_index(root, few // 2)
    yield timed("recall --lexical", [[LOREBOOK, "recall", "--lexical", "--", each] for each in queries], root)
    if with_model:
        run([LOREBOOK, "model"], root)
        yield timed("model", [[LOREBOOK, "model"]] * few, root)
        yield timed("recall", [[LOREBOOK, "recall", "--", each] for each in queries], root)
    yield from hooks(root, queries)
    yield from commands(root, READS, queries[:few])
    yield from tools(root, sample_queries(data, many * 6))
    yield from commands(root, WRITES, queries[:few])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with corpus.jsonl and queries.jsonl")
    parser.add_argument("--entries", type=int, nargs="+", default=[20, 2000])
    parser.add_argument("--no-model", action="store_true")
    parser.add_argument("--models", type=Path, help="a folder in which the model and its vectors are kept")
    args = parser.parse_args()
    table: dict[str, list[str]] = {"entries": [f"{size:,}        " for size in args.entries]}
    for size in args.entries:
        with scratch(args.models) as folder:
            root = make_library(folder / "repo", args.data, size)
            for name, figure in measure(root, args.data, size, not args.no_model):
                table.setdefault(name, []).append(figure)
    for name, figures in table.items():
        print(f"{name:38}", *(f"{each:>18}" for each in figures))


if __name__ == "__main__":
    main()
