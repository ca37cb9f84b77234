"""Decides what each item is here: new, already imported, or changed since; and which id it has."""

import json
from collections import defaultdict
from dataclasses import dataclass, replace

from lorebook.entry import secrets
from lorebook.entry.prose import one_line, opening
from lorebook.entry.validate import MAX_TITLE
from lorebook.formats.libraries.model import Item, Link, Retired
from lorebook.library import files, layout, lifecycle
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record

OUTSIDE = "external/"


@dataclass
class Plan:
    item: Item
    origin: str
    fingerprint: str
    id: str = ""
    """Empty while it is not in the library and not to be written."""
    earlier: Record | None = None
    write: bool = False

    @property
    def address(self) -> str:
        """The id by which others refer to it. A profile's is its place, which it gets on approval."""
        profile = (self.earlier.entry if self.earlier else self.item).fields.get("profile")
        if self.id and profile and not self.item.retired:
            return layout.profile_file(profile).removesuffix(".md")
        return self.id


class Planner:
    def __init__(self, catalog: Catalog, prefix: str) -> None:
        self.prefix = prefix
        self.records = [record for record in catalog.all() if record.library == "project"]
        self.taken = catalog.project.library.ids()
        self.taken |= {alias.lower() for record in self.records for alias in record.entry.items("aliases")}
        self._profiles = {record.entry.text("profile") for record in self.records if record.shelf == "drafts"}
        self._by_fingerprint = {record.entry.text("fingerprint"): record for record in self.records}
        self._by_origin: dict[str, list[Record]] = defaultdict(list)
        for record in self.records:
            for key in filter(None, map(record.entry.text, ("origin", "alembic_id"))):
                self._by_origin[key].append(record)

    def plan(self, items: list[Item], selected: set[str]) -> list[Plan]:
        """In the order in which they win a clash of names: what is in force comes first."""
        plans, origins = [], set[str]()
        for item in sorted(map(_cleaned, items), key=lambda item: bool(item.retired)):
            anchor = f"#{layout.slug(item.anchor)}" if item.anchor else ""
            origin = layout.free_id(secrets.redact(f"{self.prefix}{item.file}{anchor}"), origins)
            origins.add(origin.lower())
            plans.append(Plan(item, origin, _fingerprint(item)))
        for plan in plans:
            if earlier := self._by_fingerprint.get(plan.fingerprint):
                plan.earlier, plan.id = earlier, earlier.entry.text("revises") or earlier.id
        claimed = {plan.id for plan in plans}
        twins: dict[str, Plan] = {}
        for plan in plans:
            if (twin := twins.get(plan.fingerprint)) and not plan.id:
                plan.id = twin.id
            elif not plan.id:
                self._place(plan, claimed, plan.item.file in selected)
                claimed.add(plan.id)
                twins |= {plan.fingerprint: plan} if plan.id else {}
        for plan in (plan for plan in plans if plan.write):
            self._keep_free_aliases(plan)
        return plans

    def _place(self, plan: Plan, claimed: set[str], is_selected: bool) -> None:
        item, plan.write = plan.item, is_selected
        plan.earlier = next((each for each in self._versions(plan) if each.id not in claimed), None)
        if plan.earlier:
            plan.id = plan.earlier.id
            item.fields |= {"profile": plan.earlier.entry.text("profile")} if "profile" in item.fields else {}
        elif is_selected:
            wanted = layout.slug(item.name)
            if wanted in self.taken and item.fields.get("role"):
                wanted = layout.slug(f"{item.fields['role']} {wanted}")
            plan.id = self.new_id(wanted)
            self._free_profile(item)

    def new_id(self, wanted: str) -> str:
        id = layout.free_id(wanted, self.taken)
        self.taken.add(id.lower())
        return id

    def _versions(self, plan: Plan) -> list[Record]:
        """Earlier imports of this item. Outside the repository, the same path may be another library's."""
        own_id = str(plan.item.fields.get("alembic_id", ""))
        found = [*self._by_origin.get(plan.origin, ()), *self._by_origin.get(own_id, ())]

        def is_same(record: Record) -> bool:
            same_title = record.entry.title == plan.item.title
            if own_id and record.entry.text("alembic_id"):
                same_place = record.entry.text("origin") == plan.origin
                return own_id == record.entry.text("alembic_id") and (same_title or same_place)
            return same_title or not self.prefix.startswith(OUTSIDE)

        return [each for each in found if is_same(each) and not each.entry.text("revises")]

    def revision_of(self, plan: Plan) -> Record | None:
        earlier = self._by_origin.get(plan.origin, ())
        return next((e for e in earlier if e.shelf == "drafts" and e.entry.text("revises") == plan.id), None)

    def _free_profile(self, item: Item) -> None:
        """A profile that is here already keeps its place, and the new one stands beside it."""
        wanted = name = item.fields.get("profile", "")
        number = 1
        while name and (name in self._profiles or layout.profile_file(name)[:-3].lower() in self.taken):
            number += 1
            separator = "/" if wanted.startswith("users/") else "-"
            name = "" if wanted.startswith("roles/") else f"{wanted}{separator}{number}"
        if wanted:
            item.fields["profile"] = name or None
            self._profiles.add(name)

    def _keep_free_aliases(self, plan: Plan) -> None:
        own = plan.earlier.entry.items("aliases") if plan.earlier else []
        free = [each for each in plan.item.fields.get("aliases", ()) if each.lower() not in self.taken]
        self.taken.update(map(str.lower, free))
        plan.item.fields["aliases"] = own + free or None


def revising(published: Record, is_unedited: bool) -> dict[str, str]:
    """If a person has edited the entry, the revision starts from an older text and so needs their eye."""
    base = lifecycle.text_digest(files.read_text(published.file)) if is_unedited else "unknown"
    return {"revises": published.id, "revises_digest": base}


def _cleaned(item: Item) -> Item:
    """Without secrets, which must go before any text is cut or made into an id; and fit to be approved."""
    name, title, body, anchor, fields, incidental, links, retired = secrets.redact_all(
        [
            item.name,
            item.title,
            item.body,
            item.anchor,
            item.fields,
            item.incidental,
            item.links,
            item.retired,
        ]
    )
    title = one_line(title)
    if len(title) > MAX_TITLE:
        title, body = opening(title, MAX_TITLE - 1), body if title in body else f"{title}\n\n{body}"
    if not body.strip():
        body = fields.get("description") or title
    return replace(
        item,
        name=name,
        title=title,
        body=body,
        anchor=anchor,
        fields=fields,
        incidental=incidental,
        links=[Link(*link) for link in links],
        retired=Retired(*retired) if retired else None,
    )


def _fingerprint(item: Item) -> str:
    """Of the item as its own file has it, so that it does not depend on what else was imported."""
    return files.digest(json.dumps([item.title, item.body.split(), item.fields, item.links, item.retired]))
