"""The field spec as JSON Schema and as a Markdown table."""

from typing import Any

from lorebook.entry.spec import AGENT_FIELDS, FIELDS, Field
from lorebook.entry.types import FOLDER_OF_FAMILY, RELATIONS

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_SHAPES: dict[str, dict[str, Any]] = {
    "text": _TEXT,
    "choice": _TEXT,
    "date": _TEXT,
    "list": _TEXTS,
    "share": {"type": "number", "minimum": 0, "maximum": 1},
    "flag": {"type": "boolean"},
    "relations": {"type": "object", "additionalProperties": _TEXTS},
    "mapping": {"type": "object", "additionalProperties": _TEXT},
    "guards": {"type": "array", "items": {"type": "object"}},
}


def _property(field: Field) -> dict[str, Any]:
    choices = {"enum": list(field.choices)} if field.choices else {}
    return _SHAPES[field.shape] | choices | {"description": field.rule}


def front_matter_schema() -> dict[str, Any]:
    """For editors and CI. Like the reader, it takes a string where a list is expected."""
    properties = {name: _property(field) for name, field in FIELDS.items() if name != "body"}
    for name, field in FIELDS.items():
        if field.shape == "list":
            properties[name]["type"] = ["array", "string"]
    properties["relations"] |= {
        "propertyNames": {"enum": list(RELATIONS)},
        "additionalProperties": _TEXTS | {"type": ["array", "string"]},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Front matter of a Lorebook entry",
        "type": "object",
        "properties": properties,
    }


def proposal_schema() -> dict[str, Any]:
    """What an agent may send. Every conversation pays for this, so few fields are described."""
    described = ("title", "sources", "triggers", "guards", "revises", "relations")
    properties = {
        name: _property(f) if name in described else _SHAPES[f.shape] for name, f in AGENT_FIELDS.items()
    }
    properties["type"] = _TEXT | {"description": f"{', '.join(FOLDER_OF_FAMILY)}, or a finer type."}
    return {"type": "object", "properties": properties}


def briefing() -> str:
    """The levels in one sentence, for an agent that is about to write."""
    always = [name for name, field in AGENT_FIELDS.items() if field.level("agent", "fact") == "required"]
    more = [name for name, field in AGENT_FIELDS.items() if field.agent == "required" and name not in always]
    return f"Give {' and '.join(always)}; for a principle, skill or insight also {', '.join(more)}."


def field_table() -> str:
    rows = ["| Field | Shape | A person | An agent | Rule | Used by |", "|---|---|---|---|---|---|"]
    for name, field in FIELDS.items():
        cells = (
            f"`{name}`",
            field.shape,
            field.person,
            field.agent or "not allowed",
            field.rule,
            field.used_by,
        )
        rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows)
