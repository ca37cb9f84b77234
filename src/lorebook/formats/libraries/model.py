"""What each system's reader hands to the writer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from lorebook.entry.spec import FIELDS
from lorebook.entry.types import RELATIONS
from lorebook.entry.values import coerce, field_name

_MEANINGFUL = frozenset({*FIELDS, *RELATIONS, "globs", "guard", "id", "import_digest"})
_EMPTY: tuple[Any, ...] = (None, "", [], {})


class Link(NamedTuple):
    kind: str
    target: str
    """As the source names it: an id, a trigger, a slug or a path."""
    otherwise: str = ""
    """The field that keeps a target which is not found; by default it stays among the relations."""
    backwards: bool = False
    """Whether Lorebook stores this relation on the target."""
    note: str = ""


class Retired(NamedTuple):
    reason: str
    rejected: bool = False
    unless_solved: bool = False
    """For a question: it stays out of the archive if an entry here answers it."""


@dataclass
class Item:
    """One entry to be."""

    file: str
    """Relative to the library's root."""
    name: str
    """What its id is made from."""
    title: str
    body: str
    fields: dict[str, Any]
    anchor: str = ""
    """Tells it from the others of its file."""
    known_as: list[str] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    retired: Retired | None = None
    incidental: dict[str, Any] = field(default_factory=dict)
    """Counters, and fields that come from other files. A change in them is no change of the entry."""
    attachments: list[str] | None = None
    """For a skill that is a folder, its other files."""


class Raw(NamedTuple):
    file: str
    text: str
    title: str
    address: str
    source: str
    day: date
    fields: dict[str, Any]


def fields_of(system: str, mapped: Mapping[str, Any], rest: Mapping[str, Any]) -> dict[str, Any]:
    """`mapped` in the spec's shapes, then all else under names that mean nothing to Lorebook."""
    fields: dict[str, Any] = {}
    unfit = []
    for name, value in mapped.items():
        fit, faults = coerce({name: str(value) if isinstance(value, int | float) else value})
        fields |= fit
        unfit += [(name, value)] if faults else []
    for key, value in [*unfit, *rest.items()]:
        name = snake_case(key)
        while name in _MEANINGFUL or name in fields:
            name = f"{system}_{name}"
        if (kept := without_blanks(value)) not in _EMPTY:
            fields[name] = kept
    return fields


def snake_case(key: str) -> str:
    return field_name(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", key)).lstrip("_") or "unnamed"


def without_blanks(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := without_blanks(item)) not in _EMPTY}
    if isinstance(value, list):
        return [kept for item in value if (kept := without_blanks(item)) not in _EMPTY]
    return value


def take_text(header: dict[str, Any], *keys: str) -> str:
    """Removes and returns the first of these that is text. A value of another shape stays, to be kept."""
    for key in keys:
        if isinstance(header.get(key), str) and (text := header.pop(key).strip()) not in ("", "null", "~"):
            return str(text)
    return ""


def take_list(header: dict[str, Any], key: str) -> list[str]:
    fit, faults = coerce({"tags": header.get(key)})
    if not faults:
        header.pop(key, None)
    return list(fit.get("tags", ()))


def is_true(value: Any) -> bool:
    return bool(coerce({"pinned": value})[0].get("pinned"))
