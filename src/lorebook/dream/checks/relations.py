"""Relations that point at nothing, or come round to where they began."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lorebook.dream.checks.links import entry_at
from lorebook.dream.finding import Found, lorebook
from lorebook.dream.inventory import Inventory
from lorebook.entry import document
from lorebook.library import files, lifecycle
from lorebook.recall.records import Record

_ONE_WAY = (
    "supersedes",
    "distilled_from",
    "deprecated_by",
    "prerequisite",
    "depends_on",
    "inherits",
    "extends",
)


def dangling(inventory: Inventory) -> Iterator[Found]:
    """One is never dropped unasked: its target may be in a library that is not mounted here."""
    for record, kind, id in _stated(inventory):
        named = inventory.by_name.get(id.lower())
        if named.id.lower() == id.lower() if named else inventory.exists(id):
            continue
        meant = named or entry_at(inventory, id)
        yield Found(
            [record],
            f"`{kind}` names {id}, which is {f'now @{meant.id}' if meant else 'no entry'}.",
            [f"{inventory.path(record)}: {kind}: {id}"],
            _without(record, kind, id),
            f"{kind} {id}",
            partial(_retarget, record, kind, id, meant.id) if meant else None,
        )


def circular(inventory: Inventory) -> Iterator[Found]:
    graphs: dict[str, dict[str, list[str]]] = {kind: {} for kind in _ONE_WAY}
    for record, kind, id in _stated(inventory):
        if id.lower() == record.id.lower():
            mend = partial(_retarget, record, kind, id, "")
            yield Found([record], f"`{kind}` names the entry itself.", [f"{kind}: {id}"], "", kind, mend)
        elif kind in graphs and (target := inventory.by_name.get(id.lower())):
            graphs[kind].setdefault(record.id.lower(), []).append(target.id.lower())
    for kind, graph in graphs.items():
        for cycle in _cycles(graph):
            members = [inventory.by_name[id] for id in cycle]
            effect = " None of them is delivered." if kind == "supersedes" else ""
            trail = f" {kind} ".join(f"@{each.id}" for each in [*members, members[0]])
            yield Found(
                members,
                f"`{kind}` goes round in a circle.{effect}",
                [trail],
                _without(members[-1], kind, cycle[0]),
                kind,
            )


def _stated(inventory: Inventory) -> Iterator[tuple[Record, str, str]]:
    for record in inventory.own:
        if record.shelf != "archive" and record.hidden != "shadowed" and "relations" in record.entry.fields:
            yield from ((record, kind, id) for kind, ids in record.entry.relations.items() for id in ids)


def _cycles(graph: dict[str, list[str]]) -> Iterator[list[str]]:
    """One from each tangle. The walk keeps its own stack, since a chain may be thousands long."""
    done: set[str] = set()
    for start in graph:
        trail = {} if start in done else {start: iter(graph[start])}
        while trail:
            following = next(next(reversed(trail.values())), None)
            if following is None:
                done.add(trail.popitem()[0])
            elif following in trail and following not in done:
                cycle = list(trail)[list(trail).index(following) :]
                done.update(cycle)
                yield cycle
            elif following not in done:
                trail[following] = iter(graph.get(following, ()))


def _without(record: Record, kind: str, id: str) -> str:
    rest = [each for each in record.entry.relations[kind] if each.lower() != id.lower()]
    return lorebook("edit", record.id, "--set", f"relations.{kind}={','.join(rest)}")


def _retarget(record: Record, kind: str, old: str, new: str) -> None:
    # Read again, since another mend may have come first.
    relations = document.parse(files.read_text(record.file), record.id).relations
    relations[kind] = list(
        dict.fromkeys(new if id == old else id for id in relations[kind] if new or id != old)
    )
    lifecycle.change(
        Path(record.file), {"relations": {name: ids for name, ids in relations.items() if ids} or None}
    )
