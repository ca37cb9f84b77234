"""Turns the links between a library's items into relations and ids."""

from collections import defaultdict
from collections.abc import Container, Mapping
from typing import Any

from lorebook.entry.model import CLAUSES
from lorebook.formats.libraries import links
from lorebook.formats.libraries.model import Item, Link, Retired
from lorebook.formats.libraries.planning import Plan

_PROSE = (*CLAUSES, "index_summary")


class Linker:
    """A plan is known by its place in the list."""

    def __init__(self, root_name: str, plans: list[Plan], taken: Container[str]) -> None:
        self._plans, self._taken, self._targets = plans, taken, links.Targets(root_name)
        for at, plan in enumerate(plans):
            self._targets.add(at, "" if plan.item.anchor else plan.item.file, plan.item.known_as[:-1])
        # A file's name is the least certain of its names, so it yields to every id and trigger.
        for at, plan in enumerate(plans):
            self._targets.add(at, names=plan.item.known_as[-1:])
        self._backlinks: dict[int, list[tuple[str, int]]] = defaultdict(list)
        for at, plan in enumerate(plans):
            for link in plan.item.links:
                if link.backwards and (holder := self._find(link, plan.item)) is not None:
                    self._backlinks[holder].append((link.kind, at))

    def fields(self, at: int) -> dict[str, Any]:
        item = self._plans[at].item
        fields = item.incidental | item.fields
        for link in item.links:
            self._add(fields, link, self._id(self._find(link, item)))
        for kind, other in self._backlinks[at]:
            _relate(fields, kind, self._id(other))
        return fields | self._prose(fields, item.file, only_new=False)

    def completed(self, at: int, earlier: Mapping[str, Any]) -> dict[str, Any]:
        """The fields of an earlier import, with its links to what has arrived only now."""
        item, fields = self._plans[at].item, dict(earlier)
        for link in item.links:
            if target := self._new_id(self._find(link, item)):
                _forget(fields, link)
                _relate(fields, link.kind, "" if link.backwards else target)
        for kind, other in self._backlinks[at]:
            _relate(fields, kind, self._id(other) if self._plans[other].write else "")
        return fields | self._prose(fields, item.file, only_new=True)

    def text(self, text: str, file: str, only_new: bool = False) -> str:
        return links.rewrite(text, file, self._targets, self._new_id if only_new else self._id)

    def retired(self, item: Item) -> Retired | None:
        if item.retired and item.retired.unless_solved:
            found = (self._find(link, item) for link in item.links)
            if any(self._id(at) and not self._plans[at].item.retired for at in found if at is not None):
                return None
        return item.retired

    def _find(self, link: Link, item: Item) -> int | None:
        return self._targets.find(link.target, item.file)

    def _id(self, at: int | None) -> str:
        return "" if at is None else self._plans[at].address

    def _new_id(self, at: int | None) -> str:
        is_new = at is not None and self._plans[at].write and not self._plans[at].earlier
        return self._id(at) if is_new else ""

    def _prose(self, fields: dict[str, Any], file: str, only_new: bool) -> dict[str, str]:
        said = (name for name in _PROSE if isinstance(fields.get(name), str))
        return {name: self.text(fields[name], file, only_new) for name in said}

    def _add(self, fields: dict[str, Any], link: Link, target: str) -> None:
        if target and link.backwards:
            return
        written = link.target.removeprefix("@")
        # Left as it is, the name of something missing there could take effect on an unrelated entry here.
        otherwise = link.otherwise or (f"unresolved_{link.kind}" if written.lower() in self._taken else "")
        if target or not otherwise:
            _relate(fields, link.kind, target or link.target)
        else:
            kept = fields.get(otherwise, [])
            fields[otherwise] = [*(kept if isinstance(kept, list) else [kept]), link.target]
        if link.note:
            notes = fields.get("relation_notes", [])
            note = f"{link.kind} {target or link.target}: {link.note}"
            fields["relation_notes"] = [*(notes if isinstance(notes, list) else [notes]), note]


def _relate(fields: dict[str, Any], kind: str, target: str) -> None:
    stated = fields.get("relations", {})
    if target and target not in stated.get(kind, ()):
        fields["relations"] = stated | {kind: [*stated.get(kind, ()), target]}


def _forget(fields: dict[str, Any], link: Link) -> None:
    """Takes out the name under which a missing target was kept."""
    names = (link.target, link.target.removeprefix("@"))
    for key in (link.otherwise, f"unresolved_{link.kind}"):
        if isinstance(fields.get(key), list):
            fields[key] = [each for each in fields[key] if each not in names]
    if link.kind in (stated := fields.get("relations", {})) and not link.backwards:
        fields["relations"] = stated | {link.kind: [each for each in stated[link.kind] if each not in names]}
