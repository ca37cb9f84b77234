"""What an agent is told when a conversation starts.

The layers that change least come first, and nothing depends on the clock or on usage, so the text
is the same from call to call and a host's prompt cache holds.
"""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from lorebook.entry import markdown
from lorebook.entry.model import Entry
from lorebook.entry.prose import tokens
from lorebook.library import layout
from lorebook.recall import records, render
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import LIVE, Record
from lorebook.recall.render import Item
from lorebook.recall.scope import Condition, Scope, condition
from lorebook.recall.standing import Standing

INTRODUCTION = (
    "Reviewed team knowledge from Lorebook. `recall` finds entries for a task; `show` opens an @id."
)
_LEFT_OUT = "{count} more did not fit here; `recall` finds them."
_FAMILY_ORDER = ("principle", "skill", "insight", "question")
_INDEX_ROWS = 150

_LAYERS = ("Team and project", "Always", "Index", "The user's preferences")
_PROFILES, _ALWAYS, _INDEX, _PREFERENCES = range(4)
_PRIORITY = (_ALWAYS, _PREFERENCES, _PROFILES, _INDEX)
"""When the budget is short, the last gives way first."""


class Context(NamedTuple):
    text: str
    tokens: int
    budget: int
    shown: list[str]
    left_out: int
    in_full: list[str]
    unfitted: list[str]
    """Those left out that were to be given in full."""


def start(
    catalog: Catalog,
    roles: tuple[str, ...] = (),
    budget: int | None = None,
    has_it: Callable[[Entry], bool] = lambda entry: False,
    with_index: bool = True,
    conventions: str = "",
    refresh: bool = True,
) -> Context:
    """`has_it` says which entries the host has by other means."""
    project = catalog.project
    budget = int(project.config.budgets["start"]) if budget is None else budget
    found, unread = catalog.published.read(
        lambda db: _candidates(db, condition(db, project, Scope(roles=roles))), refresh
    )
    layers = _layers(catalog, [record for record in found if not has_it(record.entry)])
    layers[_PROFILES] += [Item("conventions", conventions)] if conventions else []
    if not with_index:
        layers[_INDEX], unread = [], 0
    room = budget - tokens(f"{INTRODUCTION} {_LEFT_OUT}") - 4
    shown: dict[int, list[Item]] = {}
    for layer in _PRIORITY:
        shown[layer] = render.fit(layers[layer], room - tokens(_LAYERS[layer]) - 3).shown
        room -= tokens(_section(layer, shown[layer])) + 1
    ids = [item.id for layer in sorted(shown) for item in shown[layer]]
    left_out = unread + sum(map(len, layers)) - len(ids)
    parts = [INTRODUCTION, *(_section(layer, shown[layer]) for layer in sorted(shown))]
    parts.append(_LEFT_OUT.format(count=left_out) if left_out else "")
    text = "\n\n".join(filter(None, parts))
    text = text if (ids or left_out) and tokens(text) <= budget else ""
    whole = [item.id for layer, items in enumerate(layers) if layer != _INDEX for item in items]
    in_full, unfitted = [id for id in whole if id in ids], [id for id in whole if id not in ids]
    return Context(text, tokens(text), budget, ids, left_out, in_full, unfitted)


def _section(layer: int, items: list[Item]) -> str:
    return "\n".join([f"## {_LAYERS[layer]}", *(item.text for item in items)]) if items else ""


def _candidates(db: sqlite3.Connection, where: Condition) -> tuple[list[Record], int]:
    """What could be shown, and the number of index rows for which there could never be room."""
    in_roles, values = where
    always = "key IN (SELECT key FROM links WHERE kind = 'load')"
    fixed = records.select(db, f"(shelf = 'profile' OR ({LIVE} AND {always})) AND {in_roles}", values)
    rows = db.execute(
        f"SELECT key FROM files WHERE {LIVE} AND NOT {always} AND {in_roles}"
        " AND type != 'experience' AND library != 'personal'"
        " ORDER BY importance DESC, role = '', rank, id",
        values,
    ).fetchall()
    listed = records.by_keys(db, [key for (key,) in rows[:_INDEX_ROWS]])
    return fixed + list(listed.values()), len(rows) - len(listed)


def _layers(catalog: Catalog, found: list[Record]) -> list[list[Item]]:
    standing = Standing(catalog)
    layers: list[list[Item]] = [[], [], [], []]
    for record in sorted(found, key=_order):
        if record.entry.family == "question" and record.id.lower() in standing.solved:
            continue
        layer = _layer(record, catalog.project.root.name)
        if record.shelf == "profile":
            record = record._replace(entry=record.entry._replace(body=markdown.filled_in(record.entry.body)))
            if not (record.entry.prose.strip() or record.entry.text("lens")):
                continue
        if layer is not None:
            layers[layer].append(Item(record.id, _text(record, layer, standing.label)))
    return layers


def _order(record: Record) -> tuple[object, ...]:
    family = record.entry.family
    place = _FAMILY_ORDER.index(family) if family in _FAMILY_ORDER else len(_FAMILY_ORDER)
    return record.id != "profiles/team", -record.entry.importance, not record.role, place


def _layer(record: Record, project_name: str) -> int | None:
    if record.library == "personal" or record.id.startswith("profiles/users/"):
        return _PREFERENCES
    if record.shelf != "profile":
        return _ALWAYS if record.entry.text("load") else _INDEX
    if record.id.startswith("profiles/projects/") and record.library != "project":
        # A shared library describes many projects, and only this one's profile belongs here.
        return _PROFILES if layout.slug(record.id.rpartition("/")[2]) == layout.slug(project_name) else None
    return None if record.id.startswith("profiles/goals/") else _PROFILES


def _text(record: Record, layer: int, label: Callable[[Record], str]) -> str:
    if layer == _INDEX:
        title = render.title_if_it_adds(record.entry) + render.provenance(record.entry)
        return f"- @{record.id} [{label(record)}]{title}"
    return f"- {render.brief(record.entry, label(record), 1000 if record.shelf == 'profile' else 500)}"
