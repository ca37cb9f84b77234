"""Hooks, MCP, the command line and HTTP work on one library while git switches branches under them.

    python benchmarks/contention.py [--processes 16] [--seconds 60]

Any error, warning or lost write is printed, and makes the exit code 1.
"""

import argparse
import http.client
import itertools
import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from lorebook import Lorebook

LOREBOOK = [sys.executable, "-m", "lorebook"]
GUARD = {"language": "python", "pattern": "requests.get($A)", "severity": "warning"}
ENTRIES = 40
# Only on one branch, so that a caller may rightly be told that there is no such entry.
PASSING = "left-1"


class Worker:
    """Keeps what it was told is written, and whatever went wrong."""

    def __init__(self, number: int, seconds: float, server: dict[str, str]) -> None:
        self.name, self.pick = f"w{number}", random.Random(number)
        self.seconds, self.server = seconds, server
        self.calls: Counter[str] = Counter()
        self.faults: list[str] = []
        self.written: list[str] = []

    def turns(self) -> Iterator[str]:
        """For each, a word that nothing else in the library holds."""
        end = time.monotonic() + self.seconds
        for turn in itertools.count():
            yield f"{self.name}t{turn}x"
            if time.monotonic() > end:
                return

    def shared(self) -> str:
        """On both branches, but with different text."""
        return f"shared-{self.pick.randrange(ENTRIES)}"

    def note(self, face: str, call: object, is_fine: bool, said: str) -> None:
        self.calls[face] += 1
        if not is_fine or "skipped" in said or "cannot be read" in said:
            self.faults.append(f"{face} {call}: {said[-600:]}")

    def run(self, *args: str, stdin: str = "") -> str:
        done = subprocess.run([*LOREBOOK, *args], input=stdin, capture_output=True, text=True)
        is_fine = done.returncode in (0, 1) and "Traceback" not in done.stderr
        self.note("hook" if args[0] == "hook" else "cli", args, is_fine, done.stderr + done.stdout)
        return done.stdout

    def hooks(self) -> None:
        edit = {"tool_name": "Write", "tool_input": {"file_path": "src/m1.py", "content": "requests.get(x)"}}
        events = {"SessionStart": {}, "UserPromptSubmit": {"prompt": "ledger rounding"}, "Stop": {}}
        events |= {"PreToolUse": edit, "PostToolUse": edit}
        for word in self.turns():
            event = self.pick.choice(list(events))
            payload = {"session_id": word, "cwd": os.getcwd(), "hook_event_name": event} | events[event]
            self.run("hook", "claude-code", stdin=json.dumps(payload))

    def command_line(self) -> None:
        reads = [["list"], ["status"], ["check"], ["review"], ["context"], ["recall", "ledger"], ["brief"]]
        for word in self.turns():
            self.run(*self.pick.choice([*reads, ["show", self.shared()]]))
            if self.pick.random() < 0.5:
                self.run("comment", "board", word)
            else:
                self.run("add", f"Note {word}", "--body", "Text.", *self.pick.choice([[], ["--publish"]]))
            self.written.append(word)

    def request(self, method: str, path: str, body: object = None) -> None:
        headers = {"Authorization": f"Bearer {self.server['token']}"}
        with closing(http.client.HTTPConnection(self.server["url"].removeprefix("http://"))) as connection:
            connection.request(method, path, body and json.dumps(body), headers)
            reply = connection.getresponse()
            is_fine = reply.status < 300 or (reply.status == 404 and PASSING in path)
            said = reply.read().decode()
            self.note("http", path, is_fine, "" if is_fine and reply.status == 404 else said)

    def http(self) -> None:
        api = "/cells/default"
        reads = ["/entries", "/review", "/recall?query=ledger", "/context", f"/entries/{PASSING}"]
        for word in self.turns():
            self.request("GET", api + self.pick.choice(reads))
            self.request("GET", f"{api}/entries/{self.shared()}")
            self.request("POST", f"{api}/entries/board/comments", {"text": word})
            if self.pick.random() < 0.3:
                self.request("POST", f"{api}/entries", {"title": f"Note {word}n", "body": "Text."})
                self.request("POST", f"{api}/review/note-{word}n/{self.pick.choice(['approve', 'reject'])}")
                self.written.append(f"{word}n")
            self.written.append(word)

    def mcp(self) -> None:
        anyio.run(self._converse)

    async def _converse(self) -> None:
        server = StdioServerParameters(
            command=sys.executable, args=[*LOREBOOK[1:], "mcp"], env=dict(os.environ)
        )
        async with Client(server) as client:

            async def call(tool: str, wanted: str = "", **arguments: object) -> None:
                reply = await client.call_tool(tool, arguments)
                said = reply.content[0].text
                self.note("mcp", (tool, arguments), not reply.is_error and wanted in said, said)

            for word in self.turns():
                id = self.shared()
                await call("recall", f"@{id} ", query=id.replace("-", "word"))
                await call("show", id=id)
                await call("check", path="src")
                words = [f"v{self.pick.randrange(10**9)}" for _ in range(30)]
                await call(
                    "propose", title=f"Seen at {word} {words[0]}", type="experience", body=" ".join(words)
                )
                self.written.append(word)


def work(number: int, seconds: float, server: dict[str, str]) -> Worker:
    worker = Worker(number, seconds, server)
    (worker.hooks, worker.mcp, worker.command_line, worker.http)[number % 4]()
    return worker


def git(*args: str) -> None:
    subprocess.run(["git", *args], check=True)


def write(name: str, text: str) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")


def make_branches() -> None:
    git("init", "-q", "-b", "start")
    Lorebook.open().init()
    write(".lorebook/base/insights/board.md", "# The board\n\nEveryone comments here.\n")
    git("add", "-A")
    git("commit", "-qm", "Start")
    for side, budget in (("left", 900), ("right", 1100)):
        git("switch", "-qc", side, "start")
        write(
            ".lorebook/config.toml",
            f'format = 1\nmodel = "none"\ndocs = ["docs"]\n[budgets]\nstart = {budget}\n',
        )
        for n in range(ENTRIES):
            fields = {"sources": [f"src/m{n}.py#load"], "paths": ["src/**"], "guards": [GUARD] * (n == 0)}
            header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items() if value)
            text = f"---\n{header}---\n# Ledger rule sharedword{n}\n\nRounding on the {side}.\n"
            write(f".lorebook/base/principles/shared-{n}.md", text)
            write(f".lorebook/roles/{side}/insights/{side}-{n}.md", f"# Ledger fact {n}\n\nOnly {side}.\n")
            write(f"src/m{n}.py", f"def load():\n    return requests.get({side!r})\n")
            write(f"src/{side}/only{n}.py", f"requests.get({n})\n")
        write(f".lorebook/drafts/{side}-draft.md", f"# A draft\n\nWaits on the {side}.\n")
        write(f"docs/{side}.md", f"# The ledger\n\nAs seen from the {side}.\n")
        git("add", "-A")
        git("commit", "-qm", side)


@contextmanager
def serving() -> Iterator[dict[str, str]]:
    with subprocess.Popen([*LOREBOOK, "serve", "--port", "0", "--json"], stdout=subprocess.PIPE) as process:
        try:
            said = b""
            while not said.rstrip().endswith(b"}") and process.poll() is None:
                said += process.stdout.readline()
            yield json.loads(said)
        finally:
            process.terminate()


def lost_or_doubled(written: list[str]) -> list[str]:
    words = Counter(
        word for path in Path(".lorebook").rglob("*.md") for word in path.read_text("utf-8").split()
    )
    faults = [f"{word} is in the library {words[word]} times" for word in written if words[word] != 1]
    with Lorebook.open() as book:
        status = book.status()
    return [*faults, *map(str, status.problems), *status.hook_faults, *map(str, Path().rglob("*.tmp"))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"LOREBOOK_HOME": f"{folder}/home", "GIT_CONFIG_GLOBAL": f"{folder}/gitconfig"}
        write(f"{folder}/gitconfig", "[user]\nname = Reviewer\nemail = reviewer@example.invalid\n")
        os.mkdir(f"{folder}/project")
        os.chdir(f"{folder}/project")
        make_branches()
        with serving() as server, multiprocessing.Pool(args.processes) as pool:
            running = pool.starmap_async(work, [(n, args.seconds, server) for n in range(args.processes)], 1)
            switches = 0
            while not running.ready():
                git("switch", "-q", ("left", "right")[switches % 2])
                switches += 1
                running.wait(0.2)
            workers = running.get()
        written = [word for worker in workers for word in worker.written]
        faults = [fault for worker in workers for fault in worker.faults] + lost_or_doubled(written)
        os.chdir(Path(folder).parent)
    calls = sum((worker.calls for worker in workers), Counter())
    print(
        *faults, f"{dict(calls)}, {switches} switches, {len(written)} writes, {len(faults)} faults", sep="\n"
    )
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
