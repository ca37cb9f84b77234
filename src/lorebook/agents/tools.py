"""The tools that an agent is offered. None of them can publish."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lorebook.book import Lorebook
from lorebook.entry import schema
from lorebook.entry.hidden import reveal
from lorebook.errors import LorebookError, Refused
from lorebook.recall import render

DEFAULT_LIMIT = 5
MAX_LIMIT = 50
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
    return {"type": "object", "properties": typed, "required": [required]}


def _recall(book: Lorebook, arguments: dict[str, Any], agent: str) -> str:
    hits = book.recall(arguments["query"], min(arguments.get("limit") or DEFAULT_LIMIT, MAX_LIMIT))
    if not hits:
        return "Nothing in the team's knowledge matches."
    return "\n\n".join(render.brief(hit.entry, hit.label) for hit in hits)


def _show(book: Lorebook, arguments: dict[str, Any], agent: str) -> str:
    shown = book.show(arguments["id"], for_agent=True)
    notes = [f"The source {source} {fault}." for source, fault in shown.evidence.items() if fault]
    for link in shown.links:
        notes.append(f"@{link.id} {link.kind} this" if link.incoming else f"{link.kind} @{link.id}")
        notes[-1] += f": {link.title}"
    return "\n\n".join(filter(None, [render.full(shown.entry, shown.label), "\n".join(notes)]))


def _propose(book: Lorebook, arguments: dict[str, Any], agent: str) -> str:
    draft = book.propose(arguments, agent)
    saved = f"Saved as the draft @{draft.id}. It takes effect once a person approves it in `lorebook review`."
    return "\n- ".join([saved, *draft.warnings])


TOOLS = {
    "recall": Tool(
        "Find the team's rules and lessons for a task, question or error message.",
        _object("query", query="string", limit="integer"),
        True,
        _recall,
    ),
    "show": Tool("Open an entry in full, by its @id.", _object("id", id="string"), True, _show),
    "propose": Tool(
        f"Draft a lesson for a person to review. {schema.briefing()}",
        schema.proposal_schema(),
        False,
        _propose,
    ),
}
