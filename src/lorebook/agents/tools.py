"""The tools that an agent is offered. None of them can publish."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lorebook.book import Lorebook
from lorebook.entry import schema
from lorebook.entry.hidden import reveal
from lorebook.errors import LorebookError, Refused
from lorebook.guard import formats
from lorebook.recall import render

DEFAULT_LIMIT = 5
MAX_LIMIT = 50
MAX_FINDINGS = 20
EMBEDDING_SECONDS = 2.0
"""After a large pull, an agent waits no longer than this for new entries to be embedded."""
_JSON_TYPES = {"string": str, "integer": int, "boolean": bool}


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
        return reveal(TOOLS[name].run(book, arguments, agent)), False
    except Refused as error:
        return reveal("\n- ".join(["Not saved. Mend these and propose again:", *error.reasons])), True
    except (LorebookError, OSError) as error:
        return reveal(str(error)), True


def _check(schema: dict[str, Any], arguments: dict[str, Any]) -> None:
    """The low-level server validates nothing. `propose` requires nothing here, and checks for itself."""
    for name, wanted in schema["properties"].items() if "required" in schema else ():
        value = arguments.get(name)
        if (value is not None or name in schema["required"]) and type(value) is not _JSON_TYPES[
            wanted["type"]
        ]:
            raise LorebookError(
                f"Give `{name}` as {'an' if wanted['type'][0] == 'i' else 'a'} {wanted['type']}."
            )


def _object(required: str, **properties: str) -> dict[str, Any]:
    typed = {name: {"type": type} for name, type in properties.items()}
    return {"type": "object", "properties": typed, "required": [required] if required else []}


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
    return "\n\n".join(filter(None, [render.full(shown.entry, shown.label), "\n".join(notes)]))


def _check_code(book: Lorebook, arguments: dict[str, Any], agent: str) -> str:
    path = arguments.get("path")
    report = book.check([path]) if path else book.check(since=arguments.get("since") or "HEAD")
    lines = [formats.for_agent(finding) for finding in report.findings[:MAX_FINDINGS]]
    lines += [f"And {len(report.findings) - MAX_FINDINGS} more."] * (len(report.findings) > MAX_FINDINGS)
    lines += [f"Unchecked, {file}: {reason}" for _, file, reason in report.unchecked[:MAX_FINDINGS]]
    lines += [f"@{entry} cites {source}, which {detail}." for entry, source, _, detail in report.evidence]
    return "\n".join(lines) or f"No findings from {report.guards} guards in {report.files} files."


def _propose(book: Lorebook, arguments: dict[str, Any], agent: str) -> str:
    draft = book.propose(arguments, agent)
    saved = f"Saved as the draft @{draft.id}. It takes effect once a person approves it in `lorebook review`."
    return "\n- ".join([saved, *draft.warnings])


TOOLS = {
    "recall": Tool(
        "Find the team's rules and lessons for a task, question or error message. `path`: the file in hand. "
        "`raw`: search captured sources instead.",
        _object("query", query="string", limit="integer", path="string", raw="boolean"),
        True,
        _recall,
    ),
    "show": Tool("Open an entry in full, by its @id.", _object("id", id="string"), True, _show),
    "check": Tool(
        "Check code against the team's rules: a file or folder, else what was added `since` a commit (HEAD).",
        _object("", path="string", since="string"),
        True,
        _check_code,
    ),
    "propose": Tool(
        f"Draft a lesson for a person to review. {schema.briefing()}",
        schema.proposal_schema(),
        False,
        _propose,
    ),
}
