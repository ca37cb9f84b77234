"""Entries that say the same, and entries that say the opposite, which look much like them."""

from collections.abc import Iterator
from functools import cache
from itertools import product

from lorebook.code import languages
from lorebook.dream import neighbours, statements
from lorebook.dream.finding import Found, lorebook
from lorebook.dream.inventory import Inventory, are_related, is_lesson, rule_file
from lorebook.dream.similarity import Pair
from lorebook.entry import likeness, markdown
from lorebook.entry.prose import one_line
from lorebook.guard.model import METAVARIABLE
from lorebook.recall.analyzer import is_cjk
from lorebook.recall.records import Record

_DIFFERING = 16
_SPEAKERS = 3
_FEWEST_SHARED = 4
_DIALECTS = {"typescript": "javascript", "tsx": "javascript", "cpp": "c", "kotlin": "java"}
_ANY_PROJECT = {"bash", "json", "yaml", "markdown", "html", "css"}

Clash = tuple[Record, Record, list[str]]


def is_duplicate(pair: Pair) -> bool:
    words, headline, meaning = pair.words, pair.headline, pair.meaning
    if words >= 0.6 or meaning >= max(0.7, min(0.85, 1 - words)):
        return True
    # Sections of one rule file share their headings, and their author meant each to say something else.
    if rule_file(pair.first) == rule_file(pair.second) != "":
        return False
    if _restates(pair):
        return True
    described = all(each.entry.text("description") for each in pair[:2])
    same_title = likeness.title_key(pair.first.entry) == likeness.title_key(pair.second.entry)
    return (headline >= 0.6 and (described or words >= 0.35)) or (same_title and words >= 0.2)


def _restates(pair: Pair) -> bool:
    """A note in other words shares few with the original. A rule file's sections share as many by chance."""
    least = 0.6 if any(map(rule_file, pair[:2])) else 0.35
    # Many pairs of Chinese characters straddle two words, and match nothing once those are put otherwise.
    scale = 0.85 if all(any(map(is_cjk, each.entry.title)) for each in pair[:2]) else 1
    is_close = pair.has_note and pair.words >= 0.2 * scale and pair.covered >= least * scale
    is_enough = pair.covered * pair.shorter >= _FEWEST_SHARED
    return is_close and is_enough and all(map(is_lesson, pair[:2])) and _can_meet(pair.first, pair.second)


def near_duplicates(inventory: Inventory) -> Iterator[Found]:
    """A twin is named once, with its closest match, however many copies there are."""
    opposed, named = inventory.once(_clashes), set()
    for pair in sorted(filter(is_duplicate, inventory.pairs), key=lambda each: -each.words):
        kept, twin = _better_first(pair)
        by_design = is_lesson(kept) != is_lesson(twin) or are_related(kept, twin)
        if twin.file not in named and not by_design and _both(kept, twin) not in opposed:
            named.add(twin.file)
            message = f"It says much the same as @{kept.id}. If they agree, keep one."
            command = lorebook("retire", twin.id, "--reason", f"Said by @{kept.id}")
            yield Found([twin, kept], message, [pair.evidence], command)


def _better_first(pair: Pair) -> list[Record]:
    """One that says far more is kept; failing that, the older. One with no date counts as new."""
    most = max(len(each.entry.prose) for each in pair[:2])

    def rank(record: Record) -> tuple[object, ...]:
        size = len(record.entry.prose)
        return size * 2 < most, record.entry.date or "9", bool(record.role), -size

    return sorted(pair[:2], key=rank)


def contradictions(inventory: Inventory) -> Iterator[Found]:
    for first, second, evidence in inventory.once(_clashes).values():
        command = lorebook("retire", first.id, "--reason", f"Contradicts @{second.id}")
        message = f"It may contradict @{second.id}. Retire one, or say when each applies."
        yield Found([first, second], message, evidence, command)


def _both(first: Record, second: Record) -> frozenset[str]:
    return frozenset((first.file, second.file))


def _clashes(inventory: Inventory) -> dict[frozenset[str], Clash]:
    found: dict[frozenset[str], Clash] = {}
    guessed = (
        each
        for find in (_in_guards, _in_twins, _in_words, _in_notes)
        for each in find(inventory)
        if _can_meet(*each[:2]) and not _show_other_languages(*each[:2])
    )
    for clash in (*_stated(inventory), *guessed):
        found.setdefault(_both(*clash[:2]), clash)
    return found


def _can_meet(first: Record, second: Record) -> bool:
    """Rules for different languages or different folders may differ freely."""
    named = {each.entry.text("language").lower() for each in (first, second)}
    if first is second or (len(named) == 2 and "" not in named) or are_related(first, second, "alternative"):
        return False
    ones, others = (
        [path.partition("*")[0] for path in each.entry.items("paths")] or [""] for each in (first, second)
    )
    return any(one.startswith(other) or other.startswith(one) for one, other in product(ones, others))


def _show_other_languages(first: Record, second: Record) -> bool:
    """An entry that names no language is about those of its examples."""
    ones, others = map(_languages_shown, (first, second))
    return bool(ones and others) and ones.isdisjoint(others)


def _languages_shown(record: Record) -> set[str]:
    named = {languages.canonical(fence.language) for fence in markdown.fences(record.entry.body)}
    return {_DIALECTS.get(name, name) for name in named & languages.EXTENSIONS.keys() - _ANY_PROJECT}


def _stated(inventory: Inventory) -> Iterator[Clash]:
    for record, kind in product(inventory.live, ("challenges", "conflicts")):
        for id in record.entry.relations.get(kind, ()):
            other = inventory.by_name.get(id.lower())
            if other and other is not record and other.shelf == "published" and not other.hidden:
                yield other, record, [f"@{record.id} {kind} @{other.id}: {record.entry.summary}"]


def _in_guards(inventory: Inventory) -> Iterator[Clash]:
    """One flags the very code that another asks for."""

    def code(*keys: str) -> Iterator[tuple[str, Record]]:
        for record in inventory.live:
            for guard, key in product(record.entry.fields.get("guards", ()), keys):
                if isinstance(guard.get(key), str) and guard[key].strip():
                    yield (
                        f"{guard.get('language', '')} {METAVARIABLE.sub('$', one_line(guard[key]))}".strip(),
                        record,
                    )

    flagged = dict(code("pattern", "bad"))
    for text, record in code("fix", "good"):
        if other := flagged.get(text):
            yield other, record, [f"@{other.id} flags what @{record.id} asks for: {text}"]


def _in_twins(inventory: Inventory) -> Iterator[Clash]:
    """Where two texts are nearly the same, any sentence in which they differ may be the point."""
    for first, second, *_ in filter(is_duplicate, inventory.pairs):
        texts = [f"{each.entry.title}\n{each.entry.prose}" for each in (first, second)]
        lines = _unshared(*(text.split("\n") for text in texts))
        clauses = _unshared(*(statements.clauses("\n\n".join(each)) for each in lines))
        if sum(map(len, clauses)) > _DIFFERING:
            continue  # they are worded apart, so only their rules can be compared
        said = ([each for clause in side for each in statements.read(clause)] for side in clauses)
        for one, other in product(*said):
            if statements.are_opposed(one, other):
                yield first, second, [f"@{first.id}: {one.text}", f"@{second.id}: {other.text}"]


def _in_notes(inventory: Inventory) -> Iterator[Clash]:
    """A note on another entry's subject makes one point, so a looser match of words is enough."""
    said = cache(lambda file: statements.stances(by_file[file].entry))
    by_file = {each.file: each for each in inventory.live}
    for pair in inventory.pairs:
        first, second = pair[:2]
        is_close = pair.has_note and pair.covered >= 0.3 and is_lesson(first) and is_lesson(second)
        if is_close and (found := statements.disagreement(said(first.file), said(second.file))):
            yield first, second, [f"@{first.id}: {found[0].text}", f"@{second.id}: {found[1].text}"]


def _unshared(ones: list[str], others: list[str]) -> list[list[str]]:
    shared = set(ones).intersection(others)
    return [[each for each in side if each not in shared] for side in (ones, others)]


def _in_words(inventory: Inventory) -> Iterator[Clash]:
    speakers: dict[statements.Statement, tuple[Record, ...]] = {}
    for record in filter(is_lesson, inventory.live):
        for each in statements.of(record.entry):
            speakers[each] = (*speakers.get(each, ()), record)[:_SPEAKERS]
    said, alike = list(speakers), {_both(pair.first, pair.second) for pair in inventory.pairs}
    for at, to, *_ in neighbours.nearest((each.terms.split() for each in said), probes=4, keep=3, least=0.4):
        one, other = said[at], said[to]
        if statements.are_opposed(one, other):
            # A word or two, such as "descriptive names", turn up in entries on any subject.
            # And a heading or a list's item may name what its entry goes on to forbid.
            is_specific = all(
                len(each.terms.split()) > 2 and statements.takes_a_side(each) for each in (one, other)
            )
            for first, second in product(speakers[one], speakers[other]):
                if is_specific or _both(first, second) in alike:
                    yield first, second, [f"@{first.id}: {one.text}", f"@{second.id}: {other.text}"]
