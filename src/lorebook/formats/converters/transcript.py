"""An agent's conversation, from the JSON that its host keeps, as turns that a person can read.

The formats are the hosts' own and change without notice, so a line of an unknown shape is passed over.
"""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from lorebook.entry import frontmatter, markdown, secrets
from lorebook.entry.prose import opening
from lorebook.formats.converters.model import Converted

USER, AGENT, CALL, RESULT = "User", "Agent", "Tool call", "Result"
_MAX_TOOL_TEXT = 1500
_FROM_THE_HOST = re.compile(
    r"(?s)<(system-reminder|local-command-stdout|hook_context|session_context)>(?:(?!</?\1>).)*+</\1>"
)
_CODEX_SPEAKERS = {"UserMessage": USER, "user_message": USER, "AgentMessage": AGENT, "agent_message": AGENT}

Line = dict[str, Any]


class Turn(NamedTuple):
    kind: str
    text: str


def convert(text: str) -> Converted | None:
    """None if the text is not a transcript."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    lines = _lines(text)
    damaged = lines.count(None)
    found = (turn for line in _latest(lines) for read in _HOSTS for turn in read(line) if turn.text.strip())
    turns = [turn for turn, _ in groupby(found)]  # Codex may log one message in two forms
    spoken = [turn for turn in turns if turn.kind in (USER, AGENT)]
    if not spoken or damaged > len(lines) / 2:
        return None
    first = next((turn for turn in spoken if turn.kind == USER), spoken[0])
    warnings = (f"{damaged} of {len(lines)} lines are not JSON, and were left out.",) if damaged else ()
    title = opening(secrets.redact(first.text), 80)
    return Converted("\n\n".join(map(_written, turns)), "conversations", title, warnings=warnings)


def _lines(text: str) -> list[Line | None]:
    """One message a line, or all in one array, which may stand under `messages`."""
    whole = _parsed(f'{{"messages": {text}}}' if text.lstrip().startswith("[") else text)
    if whole and isinstance(whole.get("messages"), list):
        return [each if isinstance(each, dict) else None for each in whole["messages"]]
    return [_parsed(line) for line in frontmatter.unix_lines(text).split("\n") if line.strip()]


def _parsed(line: str) -> Line | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _latest(lines: list[Line | None]) -> list[Line]:
    """Gemini writes a message again, under the same id, whenever its tool calls get further."""
    by_id = {
        str(line["id"]) if line.get("type") == "gemini" and "id" in line else number: line
        for number, line in enumerate(lines)
        if line
    }
    return list(by_id.values())


def _messages(line: Line) -> Iterator[Turn]:
    """Claude Code, Cursor, and the bare messages of a chat API."""
    message = _mapping(line.get("message", line))
    role, content = message.get("role") or line.get("role"), message.get("content")
    if role not in ("user", "assistant") or line.get("type", role) != role:
        return
    if line.get("isMeta") or line.get("isCompactSummary"):
        return
    for block in map(_mapping, content) if isinstance(content, list) else [{"text": content}]:
        if block.get("type") == "tool_use":
            yield _call(block.get("name"), block.get("input"))
        elif block.get("type") == "tool_result":
            yield Turn(RESULT, _FROM_THE_HOST.sub("", _text(block.get("content"))))
        else:
            yield Turn(USER if role == "user" else AGENT, _FROM_THE_HOST.sub("", _text(block)))


def _codex(line: Line) -> Iterator[Turn]:
    """Speech comes from the events, because the model's own messages include all that the host injects."""
    payload = _mapping(line.get("payload"))
    item = _mapping(payload.get("item")) if payload.get("type") == "item_completed" else payload
    kind = str(item.get("type"))
    if line.get("type") == "event_msg" and kind in _CODEX_SPEAKERS:
        yield Turn(_CODEX_SPEAKERS[kind], _text(item.get("content") or item.get("message")))
    elif kind in ("function_call", "custom_tool_call"):
        given = _text(item.get("arguments") or item.get("input"))
        yield _call(item.get("name"), _parsed(given) or given)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        yield Turn(RESULT, _text(item.get("output")))


def _copilot(line: Line) -> Iterator[Turn]:
    kind, data = line.get("type"), _mapping(line.get("data"))
    if kind in ("user.message", "assistant.message"):
        yield Turn(USER if kind == "user.message" else AGENT, _text(data.get("content")))
    elif kind == "tool.execution_start":
        yield _call(data.get("toolName"), data.get("arguments"))
    elif kind == "tool.execution_complete":
        said = _mapping(data.get("result")).get("content") or _mapping(data.get("error")).get("message")
        yield Turn(RESULT, _text(said))


def _gemini(line: Line) -> Iterator[Turn]:
    if line.get("type") not in ("user", "gemini") or not {"id", "timestamp", "content"} <= line.keys():
        return
    yield Turn(USER if line["type"] == "user" else AGENT, _FROM_THE_HOST.sub("", _text(line["content"])))
    for call in _mappings(line.get("toolCalls")):
        yield _call(call.get("name"), call.get("args"))
        for part in _mappings(call.get("result")):
            response = _mapping(_mapping(part.get("functionResponse")).get("response"))
            yield Turn(RESULT, _FROM_THE_HOST.sub("", _text(list(response.values()))))


def _chat_tools(line: Line) -> Iterator[Turn]:
    """Chat APIs keep a tool's call beside a message's content, and its result in a message of its own."""
    for call in (_mapping(each.get("function")) for each in _mappings(line.get("tool_calls"))):
        given = _text(call.get("arguments"))
        yield _call(call.get("name"), _parsed(given) or given)
    if line.get("role") == "tool":
        yield Turn(RESULT, _text(line.get("content")))


_HOSTS = (_messages, _chat_tools, _codex, _copilot, _gemini)


def _mappings(value: Any) -> list[Line]:
    return list(map(_mapping, value)) if isinstance(value, list) else []


def _mapping(value: Any) -> Line:
    return value if isinstance(value, dict) else {}


def _text(content: Any) -> str:
    """A string, or the text of some blocks. Images and a model's reasoning have no `text`."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str)).replace("\0", "")


def _call(name: Any, given: Any) -> Turn:
    """Not as JSON, whose escapes would hide a secret from redaction."""
    try:
        given = secrets.redact_all(given)
    except RecursionError:
        given = "[nested too deeply to keep]"
    lines = [f"{key}: {value}" for key, value in given.items()] if isinstance(given, dict) else [_text(given)]
    return Turn(CALL, "\n".join([str(name), *lines]).replace("\0", ""))


def _written(turn: Turn) -> str:
    if turn.kind in (USER, AGENT):
        return f"**{turn.kind}:**\n\n{markdown.close_fence(turn.text.strip())}"
    # Redacted before it is cut, since half of a secret is no longer recognised.
    text, half = secrets.redact(turn.text).strip("\n"), _MAX_TOOL_TEXT // 2
    if len(text) > _MAX_TOOL_TEXT:
        text = f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
    return f"{turn.kind}:\n\n{markdown.fenced(text)}"
