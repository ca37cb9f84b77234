"""Whether the roles still fit what is kept in them."""

from collections import defaultdict
from collections.abc import Iterator

from lorebook.dream import similarity
from lorebook.dream.finding import Found, lorebook
from lorebook.dream.inventory import Inventory, is_lesson
from lorebook.dream.similarity import Pair
from lorebook.recall.records import Record

SPLIT_SIZE = 8
_SAME_LESSON, _SAME_FIELD = 0.45, 0.2


def _across_roles(inventory: Inventory) -> list[Pair]:
    return [
        each for each in inventory.pairs if each.first.role and each.second.role not in ("", each.first.role)
    ]


def shared_lessons(inventory: Inventory) -> Iterator[Found]:
    pairs = [
        pair
        for pair in _across_roles(inventory)
        if all(map(is_lesson, pair[:2]))
        and (pair.words >= _SAME_LESSON or pair.headline >= 0.6 or pair.meaning >= 0.8)
    ]
    for group in similarity.groups(pairs):
        yield _for_base(
            group, {each.role for each in group}, [f"@{each.id} in {each.role}" for each in group]
        )
    users: dict[str, dict[str, Record]] = defaultdict(dict)
    for record, reference in inventory.references:
        other = inventory.by_name.get(reference.target.lower()) if reference.is_id else None
        if other and other.role and is_lesson(other) and record.role not in ("", other.role):
            users[other.id.lower()][record.role] = record
    for id, citing in users.items():
        if len(citing) >= 2:
            evidence = [f"@{each.id} in {role} refers to it" for role, each in citing.items()]
            yield _for_base([inventory.by_name[id]], {inventory.by_name[id].role, *citing}, evidence)


def _for_base(about: list[Record], roles: set[str], evidence: list[str]) -> Found:
    message = f"The roles {', '.join(sorted(roles))} share this lesson."
    return Found(about, message, evidence, lorebook("move", about[0].id, "--role", "base"))


def to_split(inventory: Inventory) -> Iterator[Found]:
    """A role whose entries fall into two sizeable groups with nothing in common."""
    within = [each for each in inventory.pairs if each.first.role == each.second.role != "" and each.words]
    topics = defaultdict(list)
    for group in sorted(similarity.groups(within), key=len, reverse=True):
        topics[group[0].role].append(group)
    for role, (largest, *rest) in topics.items():
        size = len(inventory.roles[role])
        if size >= SPLIT_SIZE and rest and len(rest[0]) >= max(3, size / 4):
            evidence = ["; ".join(each.entry.title for each in group[:4]) for group in (largest, rest[0])]
            message = (
                f"The role {role} holds two unrelated subjects, of {len(largest)} and {len(rest[0])} entries."
            )
            command = lorebook("role", "split", role, "NEW", *(each.id for each in rest[0]))
            yield Found([], message, evidence, command, role)


def to_merge(inventory: Inventory) -> Iterator[Found]:
    """A role most of whose entries have a counterpart in one other."""
    matched: dict[tuple[str, str], dict[str, Pair]] = defaultdict(dict)
    for pair in _across_roles(inventory):
        small, large = sorted(pair[:2], key=lambda each: (len(inventory.roles[each.role]), each.role))
        if pair.words >= _SAME_FIELD:
            matched[small.role, large.role][small.file] = pair
    for (role, other), pairs in matched.items():
        size = len(inventory.roles[role])
        if len(pairs) >= max(2, size * 0.6):
            message = f"{len(pairs)} of the {size} entries of {role} have a counterpart in {other}."
            evidence = [pair.evidence for pair in list(pairs.values())[:5]]
            yield Found(
                [], message, evidence, lorebook("role", "merge", role, other), " ".join(sorted((role, other)))
            )
