"""The MCP server, in its own process, through the official client."""

import json
import os
import re
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters

from lorebook.entry.prose import tokens


def converse(repo, talk, mode="auto"):
    async def run():
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "lorebook", "mcp"], cwd=repo.root, env=dict(os.environ)
        )
        async with Client(server, mode=mode) as client:

            async def call(tool, failing=False, **arguments):
                reply = await client.call_tool(tool, arguments)
                assert reply.is_error == failing, reply.content
                return reply.content[0].text

            await talk(client, call)

    anyio.run(run)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_proposal_reaches_agents_only_after_a_person_approves(repo, lesson, mode):
    id = "send-http-through-net-client"

    async def talk(client, call):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools.keys() >= {"recall", "show", "propose"}
        assert tools["recall"].annotations.read_only_hint
        assert "Add `why`" in await call("propose", failing=True, **lesson | {"why": ""})
        assert "Remove `publish`" in await call("propose", failing=True, **lesson, publish=True)
        assert f"@{id}" in await call("propose", **lesson)
        assert id not in await call("recall", query="http timeout")
        assert "No entry" in await call("show", failing=True, id=id)
        repo.run("approve", id)
        found = await call("recall", query="http timeout")
        assert f"@{id} [verified]" in found
        assert "Do: Use client.get" in found
        assert lesson["body"] in await call("show", id=f"@{id}")

    converse(repo, talk, mode)


def test_bad_calls_get_a_message_and_the_server_goes_on(repo):
    repo.entry("old", "# Old\n\nzebra")
    repo.entry("new", "# New\n\nzebra", relations={"supersedes": ["old"]})

    async def talk(client, call):
        assert "`query`" in await call("recall", failing=True)
        assert "`limit`" in await call("recall", failing=True, query="x", limit="many")
        assert "no tool" in await call("approve", failing=True, id="x")
        assert "must be text" in await call("propose", failing=True, title={"a": 1}, body=3)
        assert "See @new" in await call("show", failing=True, id="old")
        repo.commit()
        repo.entry("todo", "# No notes\n\nText.", do="File a ticket", guards=[{"regex": "TODO"}])
        repo.write("a.txt", "TODO\n")
        assert "a.txt:1 warning @todo" in await call("check")
        assert "Do: File a ticket" in await call("check", path="a.txt")
        assert "outside" in await call("check", failing=True, path="../home")
        assert "@new" in await call("recall", query="zebra")

    converse(repo, talk)


def test_without_a_library_the_server_starts_and_says_so(bare):
    async def talk(client, call):
        assert "lorebook init" in await call("recall", failing=True, query="x")

    converse(bare, talk)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_tools_are_few_small_and_annotated_and_the_skills_are_prompts(repo, mode):
    async def talk(client, call):
        tools = (await client.list_tools()).tools
        assert len(tools) <= 7
        assert all(tool.annotations.destructive_hint is False for tool in tools)
        assert (
            tokens(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])) < 1200
        )
        assert {"reflect", "study", "experiment", "distill", "bootstrap"} <= {
            prompt.name for prompt in (await client.list_prompts()).prompts
        }
        assert "`propose`" in (await client.get_prompt("reflect")).messages[0].content.text

    converse(repo, talk, mode)


def test_context_feedback_and_capture_and_the_callers_worktree(repo, tmp_path):
    repo.entry(
        "views", "# Keep views thin\n\nText.", "roles/web/principles", paths=["web/**"], do="Move logic out"
    )
    repo.commit()
    repo.git("worktree", "add", "-q", "../second")

    async def talk(client, call):
        assert "Do: Move logic out" in await call("context", path="web/a.ts")
        assert "@views" in await call("context", role="web")
        assert "@views" not in await call("context", role="ops")
        await call("feedback", id="views", text="The router needs logic in its view.", verdict="wrong")
        assert repo.states()["views"] == "provisional"
        repo.run("approve", "--all")
        assert repo.states()["views"] == "stale"
        assert "Captured" in await call("capture", text="A zebra said so.", cwd=str(tmp_path / "second"))
        assert "Already" in await call("capture", text="A zebra  said so.\r\n", cwd=str(tmp_path / "second"))
        assert "not in a worktree" in await call("capture", failing=True, text="x", cwd=str(tmp_path))

    converse(repo, talk)
    assert repo.recall("zebra", raw=True) == []
    assert len(list(tmp_path.glob("second/.lorebook/raw/*/*/*/agent/*.md"))) == 1


def test_an_agent_reads_a_long_capture_grades_it_and_distills_it(repo, lesson):
    parts = [f"word{number} " * 400 for number in range(3)]
    text = "# Queues\n\n" + "".join(f"## Part {number}\n\n{part}\n\n" for number, part in enumerate(parts))

    async def talk(client, call):
        await call("capture", text=text)
        id = re.search(r"Ungraded.*\n- @(\S+)", await call("context", task="distill"))[1]
        read = [await call("show", id=id)]
        while following := re.search(r"It goes on in @(\S+)\. ", read[-1]):
            read.append(await call("show", id=following[1]))
        assert all(f"> {part.strip()}" in shown for part, shown in zip(parts, read, strict=True))
        assert "must be one of" in await call("capture", failing=True, id=id)
        assert "Give `text`" in await call("capture", failing=True, grade="A")
        await call("capture", id=id, grade="A")
        assert "Graded A" in await call("context", task="distill")
        await call("propose", **lesson, relations={"distilled_from": [id]})
        assert "Nothing waits" in await call("context", task="distill")

    converse(repo, talk)


def test_an_agent_works_through_the_bootstrap_briefing(repo, lesson):
    async def talk(client, call):
        assert "src/net/client.py" in await call("context", task="bootstrap")
        assert "distill or bootstrap" in await call("context", failing=True, task="tour")
        assert "Every dimension is done" in await call("context", done="architecture")

    converse(repo, talk)
