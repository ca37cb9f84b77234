"""Alembic, earlier AutoSnippet: recipes and candidates, generated or written by hand."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any

from lorebook.entry import markdown
from lorebook.entry.types import RELATIONS, TYPES
from lorebook.errors import BadFile
from lorebook.formats.libraries import alembic_guards, alembic_header
from lorebook.formats.libraries.model import (
    Item,
    Link,
    Retired,
    fields_of,
    is_true,
    snake_case,
    take_list,
    take_text,
    without_blanks,
)
from lorebook.formats.libraries.source import Source, header_of, samples

TOPS = ("recipes", "candidates")

_OWN_KEYS = re.compile(
    r"""(?m)^(?:trigger: *["']?@|(?:_content(?:Hash)?|knowledgeType|doClause|summary_cn):)"""
)
_TYPES = {"event-and-data-flow": "data-flow", "module-dependency": "code-relation", "dev-document": "concept"}
_TYPE_OF_KIND = {"rule": "principle", "fact": "concept"}
_NOT_CODE = re.compile(r"(?i)(?:en|zh|cn|ja|ko)(?:[-_]\w+)?|general|universal|unknown|any|all|\*")
_COUNTERS = ("stats", "statistics", "quality", "content_hash", "updated_at")
_LISTS = {"boundaries": "Boundaries", "preconditions": "Preconditions", "sideEffects": "Side effects"}


def wrote(header: str) -> bool:
    return bool(_OWN_KEYS.search(header))


def is_root(folder: Path) -> bool:
    named = folder.name in ("Alembic", "AutoSnippet", ".asd")
    return any(named or wrote(header_of(path)) for path in samples(folder, *TOPS))


def read(source: Source) -> Iterator[Item]:
    for file in source.pages(source.files(*TOPS)):
        recipes = []
        with source.reading(file):
            recipes = alembic_header.split(source.markdown(file))
        for place, recipe in enumerate(recipes):
            with source.reading(file):
                item = _item(source, file, alembic_header.read(recipe), recipe.body)
                item.anchor = item.name if place else ""
                yield item


def _item(source: Source, file: str, header: dict[str, Any], body: str) -> Item:
    # A candidate of AutoSnippet keeps its own fields one level down.
    metadata = _group(header, "metadata")
    header |= {snake_case(key): metadata.pop(key) for key in [*metadata] if snake_case(key) not in header}
    content, reasoning = _group(header, "content"), _group(header, "reasoning")
    constraints = _group(header, "constraints")
    title, body = markdown.split_title(_text(body, content), take_text(header, "title"))
    trigger, stem = str(header.get("trigger") or "").strip().lstrip("@"), PurePosixPath(file).stem
    retired, links = _retired(header), list(_links(header))
    language = "" if _NOT_CODE.fullmatch(str(header.get("language"))) else take_text(header, "language")
    body = _with_sections(body, header, content, constraints, language)
    if not title and not body.strip():
        raise BadFile("it has neither a title nor any text")
    guards = alembic_guards.translate(constraints.pop("guards", None), language, header.get("lifecycle"))
    source.problems += [(file, fault) for fault in guards.faults if not retired]
    constraints["guards"] = guards.originals
    mapped = _mapped(header, content, reasoning) | {"language": language, "guards": guards.working}
    counters = fields_of("alembic", {}, {key: header.pop(key, None) for key in _COUNTERS})
    known_as = [f"@{trigger}" if trigger else "", str(header.get("id") or ""), stem]
    return Item(
        file,
        trigger or title or stem,
        title or stem,
        body,
        fields_of("alembic", mapped | {"aliases": [trigger]}, header),
        known_as=list(filter(None, known_as)),
        links=links,
        retired=retired,
        incidental=counters,
    )


def _group(header: dict[str, Any], key: str) -> dict[str, Any]:
    """A nested object. What is not taken out of it stays in the header, and so is kept."""
    group = header.setdefault(key, {})
    return group if isinstance(group, dict) else {}


def _mapped(header: dict[str, Any], content: dict[str, Any], reasoning: dict[str, Any]) -> dict[str, Any]:
    given = str(header.get("knowledge_type"))
    type = _TYPES.get(given) or _TYPE_OF_KIND.get(str(header.get("kind")), "code-pattern")
    cited = take_list(reasoning, "sources")
    # An id such as `E-1` names no file, and would mark the entry as stale for ever.
    reasoning.setdefault("sources", [each for each in cited if not _is_file(each)])
    return {
        "type": header.pop("knowledge_type") if given in TYPES else type,
        "kind": header.pop("kind", None),
        "description": take_text(header, "description", "summary_cn", "summary_en", "summary"),
        "when": take_text(header, "when_clause", "when_to_use"),
        "do": take_text(header, "do_clause"),
        "dont": take_text(header, "dont_clause"),
        "why": take_text(content, "rationale") or take_text(reasoning, "whyStandard"),
        "sources": list(filter(_is_file, cited)),
        "confidence": reasoning.pop("confidence", None),
        "tags": [*dict.fromkeys(take_list(header, "tags") + take_list(header, "keywords"))],
        "imports": take_list(header, "headers"),
        "category": take_text(header, "category"),
        "domain": take_text(header, "dimension_id"),
        "author": take_text(header, "author", "created_by"),
        "created": _time(header.get("created_at")),
    }


def _is_file(cited: str) -> bool:
    return bool(re.search(r"/|\.[A-Za-z]|file\b", cited))


def _time(value: Any) -> str | None:
    if seconds := re.fullmatch(r"(\d{9,10})(?:\d{3})?", str(value)):
        return datetime.fromtimestamp(int(seconds[1]), UTC).isoformat()
    return value if isinstance(value, str) and "-" in value else None


def _retired(header: dict[str, Any]) -> Retired | None:
    state = str(header.get("lifecycle") or header.get("status")).lower()
    if state not in ("deprecated", "rejected") and not is_true(header.get("deprecated")):
        return None
    reason = take_text(header, "deprecation_reason", "rejection_reason")
    rejected = state == "rejected"
    return Retired(reason or f"{'Rejected' if rejected else 'Deprecated'} in Alembic", rejected)


def _links(header: dict[str, Any]) -> Iterator[Link]:
    stated, unread = header.pop("relations", None) or {}, []
    for bucket, targets in stated.items() if isinstance(stated, dict) else [("related", stated)]:
        for each in targets if isinstance(targets, list) else [targets]:
            rest = dict(each) if isinstance(each, dict) else {"target": each}
            kind = snake_case(take_text(rest, "type") or bucket)
            target, note = take_text(rest, "target", "id"), take_text(rest, "description")
            if target:
                yield Link(kind if kind in RELATIONS else "related", target, note=note)
            if without_blanks(each) and (not target or kind not in RELATIONS or without_blanks(rest)):
                unread.append({bucket: each})
    header["relations"] = unread
    yield from (Link("related", target) for target in take_list(header, "related_recipes"))


def _text(body: str, content: dict[str, Any]) -> str:
    """The file's text. The stored copy is kept only if someone's edit has taken something out of it."""
    stored = content.get("markdown")
    if not isinstance(stored, str):
        return body
    if not body.strip() or _holds(body, stored):
        del content["markdown"]
    return body if body.strip() else stored


def _holds(body: str, text: str) -> bool:
    return f" {' '.join(text.split())} " in f" {' '.join(body.split())} "


def _with_sections(
    body: str, header: dict[str, Any], content: dict[str, Any], constraints: dict[str, Any], language: str
) -> str:
    """Adds what a reader needs and the text does not yet say."""
    code = [take_text(header, "core_code"), take_text(content, "pattern")]
    code = [each for each in dict.fromkeys(code) if each and not _holds(body, each)]
    guide = take_text(header, "usage_guide")
    sections = {
        "Code": "\n\n".join(markdown.fenced(each, language) for each in code),
        "Usage Guide": "" if _holds(body, guide) else guide,
        "Steps": _steps(body, content),
    }
    for key, heading in _LISTS.items():
        missing = [each for each in _take_texts(constraints, key) if not _holds(body, each)]
        sections[heading] = "\n".join(f"- {each}" for each in missing)
    added = [f"## {heading}\n\n{markdown.close_fence(text)}" for heading, text in sections.items() if text]
    return "\n\n".join([markdown.close_fence(body).rstrip(), *added])


def _take_texts(group: dict[str, Any], key: str) -> list[str]:
    return take_list(group, key) if isinstance(group.get(key), list) else []


def _steps(body: str, content: dict[str, Any]) -> str:
    given = without_blanks(content.get("steps"))
    if not isinstance(given, list):
        return ""
    steps = [dict(each) if isinstance(each, dict) else {"description": each} for each in given]
    parts = [[take_text(step, key) for key in ("title", "description", "code")] for step in steps]
    if not any(steps):
        del content["steps"]
    if all(part in body for step in parts for part in step):
        return ""
    return "\n".join(
        f"{number}. {': '.join(filter(None, words))}" + (f"\n\n{markdown.fenced(code, '')}\n" if code else "")
        for number, (*words, code) in enumerate(parts, 1)
    )
