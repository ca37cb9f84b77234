"""Corrections: a person's preferences, kept as entries in their own library."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lorebook.entry import document, secrets
from lorebook.entry.model import Entry
from lorebook.entry.prose import one_line, opening
from lorebook.errors import LorebookError, NotFound
from lorebook.guard import compiler
from lorebook.learn.lessons import Lesson, is_sound
from lorebook.library import layout, lifecycle
from lorebook.recall import records
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record

FIRST_CONFIDENCE, AGAIN, AGAINST, LEAST = 0.6, 0.15, 0.25, 0.3
_MAX_EXAMPLES = 5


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


def own(catalog: Catalog) -> list[Record]:
    return catalog.published.read(
        lambda db: records.select(db, "library = 'personal' AND type = 'correction' AND shelf = 'published'")
    )


def listed(catalog: Catalog) -> list[Correction]:
    return [
        Correction(
            each.id,
            each.entry.title,
            each.entry.confidence,
            not each.hidden,
            each.entry.text("origin"),
            each.entry.fields.get("guards", []),
        )
        for each in own(catalog)
        if each.entry.text("project") in ("", catalog.project.key)  # another's holds that project's code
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
    key = f"{lesson.language}: {lesson.key}"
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
            "project": project.key,
            "language": lesson.language,
            "guards": lesson.guards or None,
            "preferred": lesson.preferred if lesson.guards and "fix" in lesson.guards[0] else None,
        }
        return _write(
            catalog, lesson.sentence, key, origin, fields | ({} if lesson.guards else {"load": "always"})
        )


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
                catalog, title, key, "words", {"load": "always", "do": said if said != title else None}
            )
        )


def _write(catalog: Catalog, sentence: str, key: str, origin: str, fields: dict[str, Any]) -> Learned:
    library = catalog.project.personal
    id = layout.free_id(layout.slug(sentence), library.ids() | catalog.project.library.ids())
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
    return any(is_sound(_bare(guard) | {"bad": code}) for guard in guards)


def _bare(guard: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in guard.items() if key not in ("bad", "good", "fix")}


def _refine(record: Record, lesson: Lesson) -> Learned:
    """The guard that covers both examples is kept; if neither does, both are."""
    guards = _merged(record.entry.fields.get("guards", []), lesson.guards)
    confidence = round(min(1.0, record.entry.confidence + AGAIN), 2)
    lifecycle.change(Path(record.file), {"guards": guards or None, "confidence": confidence, "status": None})
    return Learned(record.id, record.entry.title, "refined", bool(guards))


def _merged(old: Sequence[dict[str, Any]], new: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    if not old or not new:
        return [*old, *new]
    shown = {
        key: [*dict.fromkeys(compiler.examples(old[0], key) + compiler.examples(new[0], key))][
            -_MAX_EXAMPLES:
        ]
        for key in ("bad", "good")
    }
    for guards in (old, new):
        if is_sound(guards[0] | shown):
            return [guards[0] | shown, *guards[1:]]
    return [*old, *(each for each in new if _bare(each) not in map(_bare, old))]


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
    kept = {name: entry.fields[name] for name in ("language", "guards", "do", "load") if name in entry.fields}
    return kept | {
        "title": entry.title,
        "body": "This began as one person's correction of an agent's edit.",
        "type": "code-style",
    }
