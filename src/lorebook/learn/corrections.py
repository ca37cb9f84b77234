"""Corrections: a person's preferences, kept as entries in their own library."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from lorebook.entry import document, secrets
from lorebook.entry.model import Entry
from lorebook.entry.prose import one_line, opening
from lorebook.errors import LorebookError, NotFound
from lorebook.guard import patterns, search
from lorebook.learn import refining
from lorebook.learn.guards import bare, is_sound
from lorebook.learn.model import Lesson
from lorebook.library import files, layout, lifecycle
from lorebook.recall import records
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record

FIRST_CONFIDENCE, AGAIN, AGAINST, LEAST = 0.6, 0.15, 0.25, 0.3


class Learned(NamedTuple):
    id: str
    sentence: str
    outcome: str
    """new, refined or weakened."""
    has_guard: bool


class Correction(NamedTuple):
    id: str
    sentence: str
    confidence: float
    applies_here: bool
    origin: str
    guards: list[dict[str, Any]]


def own(catalog: Catalog, refresh: bool = True) -> list[Record]:
    return catalog.published.read(
        lambda db: records.select(db, "library = 'personal' AND type = 'correction' AND shelf = 'published'"),
        refresh,
    )


def listed(catalog: Catalog) -> list[Correction]:
    """Called after the index has been refreshed."""
    return [
        Correction(
            each.id,
            each.entry.title,
            each.entry.confidence,
            not each.hidden,
            each.entry.text("origin"),
            each.entry.fields.get("guards", []),
        )
        for each in own(catalog, refresh=False)
        # Another project's is listed once it is in force here, and comes without its examples.
        if each.entry.belongs_in(catalog.project.key) or not each.hidden
    ]


def find(catalog: Catalog, id: str) -> Record:
    record = catalog.find(id, "published")
    if record.library != "personal" or record.shelf != "published":
        raise NotFound(f"@{record.id} is not one of your corrections.")
    return record


def is_forgotten(catalog: Catalog, key: str) -> bool:
    archived = catalog.unpublished.read(
        lambda db: records.select(db, "library = 'personal' AND shelf = 'archive'")
    )
    return any(each.entry.text("fingerprint") == key for each in archived)


def keep(catalog: Catalog, lesson: Lesson, origin: str) -> Learned | None:
    """None if this is a correction that its owner has forgotten."""
    lesson, project = _without_secrets(lesson), catalog.project
    key = f"{lesson.language}: {files.digest(lesson.key)}"
    with project.lock(project.personal):
        if is_forgotten(catalog, key):
            return None
        here = [each for each in own(catalog) if each.entry.text("project") == project.key]
        for record in here:
            if _flags(record.entry, lesson, lesson.good) and not _flags(record.entry, lesson, lesson.bad):
                return _weaken(record)
        twin = next((each for each in here if each.entry.text("fingerprint") == key), None)
        if twin:
            return _refine(twin, lesson)
        fields = {
            "project": project.lasting_key(),
            "language": lesson.language,
            "guards": lesson.guards or None,
            "preferred": lesson.preferred if _may_follow(lesson) else None,
            "load": None if lesson.guards else "always",
        }
        return _write(catalog, _name(lesson), lesson.sentence, key, origin, fields)


def _may_follow(lesson: Lesson) -> bool:
    """Only what has a `preferred` form is tried in other projects."""
    return bool(lesson.guards) and "fix" in lesson.guards[0] and not lesson.has_sample


def _name(lesson: Lesson) -> str:
    """An id is a file's name, which every project can see, so it holds no text or variable of this one."""
    if lesson.has_sample:
        return f"correction {files.digest(lesson.key)[:6]}"
    return re.sub(r"""(["']).*?(?:\1|$)|\b\d\d+""", "", lesson.sentence)


def _without_secrets(lesson: Lesson) -> Lesson:
    """A fix would write the redaction into the code."""
    safe = Lesson(*secrets.redact_all(list(lesson)))
    unfixed = [{key: value for key, value in guard.items() if key != "fix"} for guard in safe.guards]
    return safe if safe.preferred == lesson.preferred else safe._replace(guards=unfixed)


def in_words(catalog: Catalog, text: str) -> Learned | None:
    """It holds no code of any project, so it applies in all."""
    said = one_line(secrets.redact(text))
    if not said or len(said) > 1000:
        raise LorebookError("Say the preference in a sentence or two.")
    key = f"words: {layout.slug(said)}"
    with catalog.project.lock(catalog.project.personal):
        if twin := next((each for each in own(catalog) if each.entry.text("fingerprint") == key), None):
            return Learned(twin.id, twin.entry.title, "refined", False)
        title = opening(said, 150)
        return (
            None
            if is_forgotten(catalog, key)
            else _write(
                catalog, title, title, key, "words", {"load": "always", "do": said if said != title else None}
            )
        )


def _write(
    catalog: Catalog, name: str, sentence: str, key: str, origin: str, fields: dict[str, Any]
) -> Learned:
    library = catalog.project.personal
    id = layout.free_id(layout.slug(name), library.ids() | catalog.project.library.ids())
    record = {
        "type": "correction",
        "confidence": FIRST_CONFIDENCE,
        "fingerprint": key,
        "origin": origin,
        "created": lifecycle.now()[:10],
    }
    body = "A preference of the user's." if origin == "words" else "The user corrected an edit in this way."
    lifecycle.save(
        library.path("base", "principles", f"{id}.md"), document.render(sentence[:200], body, record | fields)
    )
    return Learned(id, sentence, "new", bool(fields.get("guards")))


def _flags(entry: Entry, lesson: Lesson, code: str) -> bool:
    guards = [each for each in entry.fields.get("guards", ()) if each.get("language") == lesson.language]
    return any(is_sound(bare(each) | {"bad": code}) for each in guards if _could_match(each, code))


def _could_match(guard: dict[str, Any], code: str) -> bool:
    """Spares compiling every earlier correction: code that a pattern matches has all of its words."""
    rule = guard.get("rule")
    pattern = (rule if isinstance(rule, dict) else guard).get("pattern")
    (needed,) = patterns.needed_words({"pattern": pattern})
    return search.words_of(code).issuperset(map(str.encode, needed))


def _refine(record: Record, lesson: Lesson) -> Learned:
    entry = record.entry
    old = entry.fields.get("guards", [])
    guards, title = refining.merged(old, lesson), refining.sentence(entry.title, lesson)
    fields = {
        "guards": guards or None,
        "confidence": round(min(1.0, entry.confidence + AGAIN), 2),
        "status": None,
    }
    # Other projects took it up for what it said then, and must not be handed more of this one's code.
    if lesson.has_sample or not refining.words(guards) <= refining.words(old):
        fields |= {"preferred": None, "follows": None}
    lifecycle.change(Path(record.file), fields | ({"title": title} if title != entry.title else {}))
    return Learned(record.id, title, "refined", bool(guards))


def _weaken(record: Record) -> Learned:
    """Once doubted it only informs; twice, it no longer applies."""
    confidence = round(max(0.0, record.entry.confidence - AGAINST), 2)
    guards = [
        guard | ({"severity": "info"} if confidence < FIRST_CONFIDENCE else {})
        for guard in record.entry.fields["guards"]
    ]
    status = "deprecated, by contrary examples" if confidence < LEAST else None
    lifecycle.change(Path(record.file), {"confidence": confidence, "guards": guards, "status": status})
    return Learned(record.id, record.entry.title, "weakened", True)


def forget(catalog: Catalog, id: str) -> None:
    project = catalog.project
    with project.lock(project.personal):
        lifecycle.archive(project.personal, Path(find(catalog, id).file), str(project.person), "forgotten")


def shareable(catalog: Catalog, id: str) -> dict[str, Any]:
    entry = find(catalog, id).entry
    if not entry.belongs_in(catalog.project.key) and catalog.project.key not in entry.items("follows"):
        raise LorebookError(f"@{entry.id} was learned in another project, and can be shared only there.")
    kept = {name: entry.fields[name] for name in ("language", "guards", "do", "load") if name in entry.fields}
    return kept | {
        "title": entry.title,
        "body": "This began as one person's correction of an agent's edit.",
        "type": "code-style",
    }
