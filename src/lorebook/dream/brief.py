"""The day's working memory: what the team is aiming at, what is new, what is stale and what waits."""

from datetime import date, timedelta
from typing import NamedTuple

from lorebook.dream.checks import drift
from lorebook.dream.finding import Finding, Found, lorebook
from lorebook.dream.inventory import Inventory
from lorebook.entry import markdown
from lorebook.errors import LorebookError
from lorebook.recall import records
from lorebook.recall.catalog import Catalog
from lorebook.recall.factors import is_active_goal
from lorebook.recall.records import Record


class Item(NamedTuple):
    id: str
    title: str
    summary: str
    library: str


class Brief(NamedTuple):
    since: str
    goals: list[Item]
    new: list[Item]
    """The most important first."""
    findings: list[Finding]
    """What has gone stale."""
    waiting: list[Item]
    questions: list[Item]


def make(catalog: Catalog, days: int) -> Brief:
    if not 0 <= days <= 36_500:
        raise LorebookError("The number of days must be from 0 to 36,500.")
    since = str(date.today() - timedelta(days))
    inventory = Inventory(catalog, _worth_reading(catalog, since))
    roles = {name.lower() for name in catalog.project.config.roles}
    mine = [
        each
        for each in inventory.everything
        if not each.hidden and (not roles or each.role.lower() in {"", *roles})
    ]
    live = [each for each in mine if each.shelf == "published"]
    new = [each for each in live if _arrival(each) >= since and each.entry.family != "question"]
    return Brief(
        since,
        [
            _item(each)
            for each in mine
            if each.id.startswith("profiles/goals/") and is_active_goal(each.entry)
        ],
        list(map(_item, sorted(sorted(new, key=_arrival, reverse=True), key=_weight))),
        _stale(inventory),
        [_item(each) for each in inventory.own if each.shelf == "drafts"],
        [_item(each) for each in live if inventory.is_open_question(each)],
    )


def _worth_reading(catalog: Catalog, since: str) -> list[Record]:
    """All that a brief could name. Most of a large library is old and cites nothing."""
    where = """shelf = 'profile' OR type = 'question'
        OR max(date, coalesce(json_extract(fields, '$.approved_at'), '')) >= ?1
        OR (date = '' AND date(modified, 'unixepoch', 'localtime') >= ?1)
        OR key IN (SELECT key FROM links WHERE kind = 'cites')
        OR id IN (SELECT target FROM links WHERE kind = 'challenges')"""
    published = catalog.published.read(lambda db: records.select(db, where, [since]))
    return published + catalog.unpublished.read(lambda db: records.select(db, "shelf = 'drafts'"))


def _arrival(record: Record) -> str:
    return (
        record.entry.text("approved_at")[:10] or record.entry.date or str(date.fromtimestamp(record.modified))
    )


def _weight(record: Record) -> tuple[object, ...]:
    entry = record.entry
    return (
        -entry.importance,
        not entry.text("load"),
        "guards" not in entry.fields,
        entry.kind != "rule",
    )


def _item(record: Record) -> Item:
    entry = record.entry
    entry = entry._replace(body=markdown.filled_in(entry.body)) if record.shelf == "profile" else entry
    return Item(entry.id, entry.title, entry.text("do") or entry.summary, record.library)


def _stale(inventory: Inventory) -> list[Finding]:
    challenged = (each for each in inventory.live if each.id.lower() in inventory.standing.challenged)
    found = [each.named("stale-source") for each in drift.stale_sources(inventory)]
    message = "Another entry challenges it."
    return found + [
        Found([each], message, [], lorebook("show", each.id)).named("challenged") for each in challenged
    ]
