"""The tools that an agent is offered. None of them can publish."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple

from lorebook.book import Lorebook
from lorebook.delivery.events import defused
from lorebook.entry import schema
from lorebook.entry.prose import one_line
from lorebook.errors import BadFile, LorebookError, Refused
from lorebook.guard import formats
from lorebook.recall import render
from lorebook.review.submit import Submitted

DEFAULT_LIMIT = 5
MAX_LIMIT = 50
MAX_UNCHECKED = 20
FINDING_TOKENS = 2000
EMBEDDING_SECONDS = 2.0
"""After a large pull, an agent waits no longer than this for new entries to be embedded."""
_JSON_TYPES = {"string": (str, "a string"), "integer": (int, "an integer"), "boolean": (bool, "a boolean")}


class Tool(NamedTuple):
    description: str
    schema: dict[str, Any]
    read_only: bool
    run: Callable[[Lorebook, dict[str, Any], str], str]


def call(book: Lorebook, name: str, arguments: dict[str, Any], agent: str) -> tuple[str, bool]:
    """The reply, which is complete as text, and whether it is an error."""
    try:
        if name not in TOOLS:
            raise LorebookError(f"There is no tool {name!r}. The tools are: {', '.join(TOOLS)}.")
        _check(TOOLS[name].schema, arguments)
        arguments = dict(arguments)
        cwd = arguments.pop("cwd", None)
        with book.in_worktree(str(cwd)) if cwd else nullcontext(book) as callers:
            return defused(TOOLS[name].run(callers, arguments, agent)), False
    except Refused as error:
        return defused("\n- ".join(["Not saved. Mend these and propose again:", *error.reasons])), True
    except (LorebookError, OSError) as error:
        return defused(str(error)), True


def _check(schema: dict[str, Any], arguments: dict[str, Any]) -> None:
    """The low-level server validates nothing. `propose` requires nothing here, and checks for itself."""
    for name, wanted in schema["properties"].items() if "required" in schema else ():
        value, (kind, words) = arguments.get(name), _JSON_TYPES[wanted["type"]]
        if (value is not None or name in schema["required"]) and type(value) is not kind:
            raise LorebookError(f"Give `{name}` as {words}.")


def _object(required: str, **properties: str) -> dict[str, Any]:
    typed = {name: {"type": type} for name, type in properties.items()}
    return {"type": "object", "properties": typed, "required": required.split()}


def _recall(book: Lorebook, arguments: dict[str, Any], agent: str) -> str:
    limit = min(arguments.get("limit") or DEFAULT_LIMIT, MAX_LIMIT)
    options: dict[str, Any] = {"path": arguments.get("path") or "", "raw": bool(arguments.get("raw"))}
    hits = book.recall(arguments["query"], limit, seconds=EMBEDDING_SECONDS, **options)
    sure = [render.brief(hit.entry, hit.label, links=hit.neighbours) for hit in hits if hit.confident]
    others = [render.brief(hit.entry, hit.label, links=hit.neighbours) for hit in hits if not hit.confident]
    doubt = ["Weaker matches, which may not apply:"] if others and not options["raw"] else []
    return "\n\n".join([*sure, *doubt, *others]) or "Nothing in the team's knowledge matches."


def _show(book: Lorebook, arguments: dict[str, Any], agent: str) -> str:
    shown = book.show(arguments["id"], for_agent=True)
    notes = [f"The source {source} {each.detail}." for source, each in shown.evidence.items() if each.detail]
    notes += [f"{link}: {link.title}" for link in shown.links]
    if (origin := shown.entry.text("origin")).endswith("/SKILL.md"):
        notes.append(f"Its other files are beside {origin}.")
    if shown.label == "untrusted-source" and (following := shown.entry.text("next")):
        notes.append(f"It goes on in @{following}. The whole of it is in {shown.path}.")
    return "\n\n".join(filter(None, [render.full(shown.entry, shown.label), "\n".join(map(one_line, notes))]))


def _check_code(book: Lorebook, arguments: dict[str, Any], agent: str) -> str:
    path = arguments.get("path")
    report = book.check([path]) if path else book.check(since=arguments.get("since") or "HEAD")
    lines = [f"Unchecked, {file}: {reason}" for _, file, reason in report.unchecked[:MAX_UNCHECKED]]
    lines += [f"@{entry} cites {source}, which {detail}." for entry, source, _, detail in report.evidence]
    found = [formats.for_agent(report.findings, FINDING_TOKENS)] if report.findings else []
    return (
        "\n".join([*found, *map(one_line, lines)])
        or f"No findings from {report.guards} guards in {report.files} files."
    )


def _propose(book: Lorebook, arguments: dict[str, Any], agent: str) -> str:
    return _drafted(book.propose(arguments, agent))


def _drafted(draft: Submitted) -> str:
    saved = f"Saved as the draft @{draft.id}. It takes effect once a person approves it in `lorebook review`."
    return "\n- ".join([saved, *draft.warnings])


def _briefing(book: Lorebook, task: str, done: str) -> str:
    if task == "distill" and not done:
        return book.undistilled().text
    if task in ("bootstrap", ""):
        return book.bootstrap([done] if done else []).text
    raise LorebookError("`task` is distill or bootstrap, and `done` goes with bootstrap.")


def _context(book: Lorebook, arguments: dict[str, Any], agent: str) -> str:
    if arguments.get("task") or arguments.get("done"):
        return _briefing(book, arguments.get("task") or "", arguments.get("done") or "")
    if not arguments.get("path"):
        return (
            book.context([arguments["role"]] if arguments.get("role") else []).text or "Nothing is published."
        )
    found = book.for_file(arguments["path"])
    fitted = render.fit(
        (render.Item(entry.id, render.brief(entry, label)) for entry, label in found), FINDING_TOKENS
    )
    more = [f"{len(fitted.left_out)} more did not fit."] if fitted.left_out else []
    return "\n\n".join([*(item.text for item in fitted.shown), *more]) or "No entry is about that file."


def _feedback(book: Lorebook, arguments: dict[str, Any], agent: str) -> str:
    return _drafted(
        book.feedback(arguments["id"], arguments["text"], arguments.get("verdict") or "note", agent)
    )


def _capture(book: Lorebook, arguments: dict[str, Any], agent: str) -> str:
    text, id, title, url, grade = (
        arguments.get(name) or "" for name in ("text", "id", "title", "url", "grade")
    )
    if bool(text) == bool(id):
        raise LorebookError("Give `text` to capture it, or else `id` and `grade` to grade a capture.")
    if id:
        graded = book.grade(id, grade)
        return f"Graded @{graded.id} {graded.grade}."
    try:
        captured = book.capture(text, title, url, "agent", grade)
    except BadFile as error:
        raise LorebookError(f"`text` was not captured: {error}.") from None
    said = f"{'Captured as' if captured.is_new else 'Already captured as'} @{captured.id}."
    return "\n- ".join([said, *captured.warnings])


_PROPOSAL = schema.proposal_schema()
_PROPOSAL["properties"]["cwd"] = {"type": "string"}

TOOLS = {
    "recall": Tool(
        "Find the team's rules and lessons for a task or error. raw: search captured sources.",
        _object("query", query="string", limit="integer", path="string", raw="boolean"),
        True,
        _recall,
    ),
    "show": Tool("Open an entry by its @id.", _object("id", id="string"), True, _show),
    "context": Tool(
        "The entries for a role or a file, or a task's briefing: distill, bootstrap.",
        _object("", role="string", path="string", task="string", done="string", cwd="string"),
        True,
        _context,
    ),
    "check": Tool(
        "Check a path, else what was added since a commit, against the rules.",
        _object("", path="string", since="string", cwd="string"),
        True,
        _check_code,
    ),
    "propose": Tool(
        f"Draft a lesson for a person to review. {schema.briefing()}", _PROPOSAL, False, _propose
    ),
    "feedback": Tool(
        "Comment on an entry, for review. verdict: helped, wrong or note.",
        _object("id text", id="string", text="string", verdict="string", cwd="string"),
        False,
        _feedback,
    ),
    "capture": Tool(
        "Keep a source's text as raw material, or grade one by id.",
        _object("", text="string", title="string", url="string", id="string", grade="string", cwd="string"),
        False,
        _capture,
    ),
}
