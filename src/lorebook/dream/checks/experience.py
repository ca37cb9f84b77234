"""Experience that has not yet become a lesson, and what is still unknown."""

from collections.abc import Iterator

from lorebook.dream import similarity
from lorebook.dream.finding import Found, lorebook
from lorebook.dream.inventory import Inventory
from lorebook.recall.records import Record

RECENT_DAYS = 14
_ALIKE, _ALIKE_IN_MEANING = 0.25, 0.6
_MAX_NAMED = 8


def _is_undistilled(inventory: Inventory, record: Record) -> bool:
    """Feedback on an entry is already where it belongs."""
    is_feedback = record.entry.relations.keys() & {"confirms", "enriches", "challenges"}
    return record.entry.family == "experience" and not is_feedback and record.file not in inventory.distilled


def _drafting(title: str, members: list[Record]) -> str:
    ids = ",".join(each.id for each in members[:_MAX_NAMED])
    return lorebook(
        "add", title, "--type", "insight", "--body", "TEXT", "--set", f"relations.distilled_from={ids}"
    )


def clusters(inventory: Inventory) -> Iterator[Found]:
    pairs = [
        pair
        for pair in inventory.pairs
        if (pair.words >= _ALIKE or pair.meaning >= _ALIKE_IN_MEANING)
        and all(_is_undistilled(inventory, each) for each in pair[:2])
    ]
    for group in similarity.groups(pairs):
        evidence = [f"@{each.id}: {each.entry.title}" for each in group[:_MAX_NAMED]]
        message = f"{len(group)} experiences tell of the same thing, and no lesson has come of them."
        yield Found(group, message, evidence, _drafting("WHAT THEY HAVE IN COMMON", group))


def undistilled(inventory: Inventory) -> Iterator[Found]:
    for record in inventory.live:
        if _is_undistilled(inventory, record) and (days := inventory.age(record)) > RECENT_DAYS:
            message = f"No principle, skill or insight has been distilled from it in {days} days."
            yield Found([record], message, [record.entry.title], _drafting("THE LESSON", [record]))


def experiments(inventory: Inventory) -> Iterator[Found]:
    for record in inventory.live:
        if inventory.is_open_question(record):
            command = lorebook("question", "close", record.id, "--answer", "WHAT A TRIAL SHOWED")
            yield Found([record], "This question is open.", [record.entry.title], command)
        elif _is_undistilled(inventory, record) and inventory.age(record) <= RECENT_DAYS:
            message = "This experience is recent and not yet distilled. A trial could show where it holds."
            yield Found([record], message, [record.entry.title], _drafting("THE LESSON", [record]))
