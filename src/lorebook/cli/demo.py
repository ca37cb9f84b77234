"""`demo`: the whole loop, for real, on a small sample project in a temporary folder."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from lorebook.book import Lorebook
from lorebook.cli import demo_project
from lorebook.cli.command import Args, command, flag
from lorebook.cli.output import note, say
from lorebook.code import git
from lorebook.errors import LorebookError


@command(flag("--keep", "keep the sample project afterwards"))
def demo(book: Lorebook, args: Args) -> None:
    if args.keep:
        folder = Path(tempfile.mkdtemp(prefix="lorebook-demo-"))
        _play(_Stage(folder))
        note(f"\nThe sample project is in {folder / 'shop'}.")
        return
    with tempfile.TemporaryDirectory(prefix="lorebook-demo-", ignore_cleanup_errors=True) as scratch:
        _play(_Stage(Path(scratch)))
    note("\nTo begin on your own repository, run `lorebook init` there.")


class _Stage:
    """The sample project, with a home of its own so that the user's library plays no part."""

    def __init__(self, folder: Path) -> None:
        self.root = folder / "shop"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        self.env["LOREBOOK_HOME"] = str(folder / "home")
        for name, text in demo_project.FILES.items():
            self.write(name, text)
        git.run(self.root, "init", "-q")

    def write(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, "utf-8")

    def run(self, *words: str) -> None:
        say(("$ ", "dim"), (shlex.join(["lorebook", *words]), "green"))
        sys.stdout.flush()
        command = [sys.executable, "-P", "-m", "lorebook", *words]
        done = subprocess.run(
            command,
            cwd=self.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stderr=None if words[0] == "check" else subprocess.DEVNULL,
        )
        if done.returncode > 1:
            raise LorebookError(f"The demo stopped, because `lorebook {words[0]}` failed.")

    def agent(self, *calls: tuple[str, dict[str, object]]) -> None:
        """Make the calls as an agent would: with the MCP client, to a server in another process."""
        import anyio
        from mcp import Client, StdioServerParameters

        server = StdioServerParameters(
            command=sys.executable, args=["-P", "-m", "lorebook", "mcp"], cwd=self.root, env=self.env
        )

        async def converse() -> None:
            async with Client(server) as client:
                for tool, arguments in calls:
                    shown = json.dumps(arguments)
                    say(("agent> ", "dim"), (f"{tool} {shown[:90]}{'…' * (len(shown) > 90)}", "green"))
                    reply = await client.call_tool(tool, arguments)
                    say(*(block.text for block in reply.content if block.type == "text"))

        anyio.run(converse)


def _step(text: str) -> None:
    say((f"\n{text}\n", "bold"))


def _play(stage: _Stage) -> None:
    _step("1. A team has an AGENTS.md and a Cursor rule. Lorebook imports them as drafts.")
    stage.run("init", "--no-model", "--agent", "none")
    _step("2. A person publishes them.")
    stage.run("approve", "--all")
    _step("3. An agent asks over MCP and gets the entry for its task. Later it proposes a lesson of its own.")
    stage.agent(
        ("recall", {"query": "add a column to the orders table", "limit": 1}),
        ("propose", {"title": "Tips", "body": "Be careful with HTTP."}),
        ("propose", demo_project.LESSON),
    )
    _step("4. Once a person approves the draft, it reaches every agent that meets the same error.")
    stage.run("review")
    stage.run("approve", "send-http-through-net-client")
    stage.run("recall", "ReadTimeout from the tax service", "-n", "1")
    _step(
        "5. Another agent makes the same mistake in new code. The rule's guard catches it, and can mend it."
    )
    stage.write("src/tax.py", demo_project.SLIP)
    stage.run("check")
    stage.run("check", "--fix")
    _step("6. A person corrects one line of an agent's. That is enough to catch the same mistake elsewhere.")
    stage.write("../agents.py", demo_project.AGENTS_RECEIPT)
    stage.write("src/receipt.py", demo_project.PERSONS_RECEIPT)
    stage.run("learn", "--file", "src/receipt.py", "--before", "../agents.py", "--after", "src/receipt.py")
    stage.write("src/refund.py", demo_project.REFUND)
    stage.run("check")
