"""Open Knowledge Studio: wiki pages, drafts and their rejections, profiles, goals and recipes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from lorebook.entry import markdown
from lorebook.entry.types import RELATIONS, TYPES
from lorebook.errors import BadFile
from lorebook.formats.libraries import oks_raw
from lorebook.formats.libraries.model import (
    Item,
    Link,
    Raw,
    Retired,
    fields_of,
    is_true,
    take_list,
    take_text,
)
from lorebook.formats.libraries.source import TEMPLATE, Source, header_of, samples
from lorebook.library import layout

TOPS = ("wiki", "drafts", "profiles", "raw")

_SIGNATURES = (
    (r"draft_(?:type|area):",),
    (r"type: *\W?(?:concept|strategy|anti-pattern)", "area:"),
    (r"type: *\W?goal", "(?:domains|keywords):"),
    (r"type: *\W?recipe", "trigger:"),
)
_FOLDERS = {"concepts": "concept", "strategies": "strategy", "anti-patterns": "anti-pattern"}
_BACKWARDS = {
    "superseded_by": "supersedes",
    "enriched_by": "enriches",
    "confirmed_by": "confirms",
    "challenged_by": "challenges",
}
_RETIRED = ("dropped", "archived", "superseded", "deprecated", "retired", "rejected")
_PAUSED = ("inactive", "disabled", "paused")
_COUNTERS = ("access_count", "last_accessed", "recent_accesses")
_USES = ".oks/access.json"


def wrote(header: str) -> bool:
    return any(all(re.search(f"(?m)^{key}", header) for key in keys) for keys in _SIGNATURES)


def is_root(folder: Path) -> bool:
    if any(os.path.isdir(folder / top) for top in TOPS) and os.path.isdir(folder / ".oks"):
        return True
    return any(
        os.path.exists(path.with_name("source-envelope.json"))
        if path.is_relative_to(folder / "raw")
        else wrote(header_of(path))
        for path in samples(folder, *TOPS)
    )


def read(source: Source) -> Iterator[Item | Raw]:
    names, items, uses = source.files("wiki", "drafts", "profiles"), [], {}
    if os.path.lexists(source.root / _USES):
        with source.reading(_USES):
            uses = source.json(_USES)
    for file in source.pages(names):
        with source.reading(file):
            items.append(_page(source, file, uses))
    for file in names:
        if re.fullmatch(r"drafts/rejected/.*\.json", file):
            with source.reading(file):
                items.append(_rejection(file, source.json(file)))
    _retire_superseded(items)
    yield from items
    yield from () if source.loose else oks_raw.read(source)


def _page(source: Source, file: str, uses: dict[str, Any]) -> Item:
    if re.search(r"\{\{[A-Z_]+\}\}", header_of(source.root / file)):
        raise BadFile(TEMPLATE)
    (header, body), stem = source.page(file), PurePosixPath(file).stem
    title, body = markdown.split_title(body, take_text(header, "title"))
    if not title and not body.strip():
        raise BadFile("it has neither a title nor any text")
    mapped = _placed(file, header)
    retired, links = _retired(file, header, mapped), list(_links(header))
    counters = {key: header.pop(key, None) for key in _COUNTERS}
    counters["access_count"] = uses.get(stem, counters["access_count"])
    name = str(mapped.get("profile") or re.sub(r"^\d{8}-", "", stem))
    mapped |= _mapped(header) | {"aliases": [] if "profile" in mapped else [stem]}
    return Item(
        file,
        name,
        title or name,
        body,
        fields_of("oks", mapped, header),
        known_as=[stem],
        links=links,
        retired=retired,
        incidental=fields_of("oks", {}, counters),
    )


def _placed(file: str, header: dict[str, Any]) -> dict[str, Any]:
    """The fields that decide where a page lands."""
    parts = PurePosixPath(file).with_suffix("").parts
    area = take_text(header, "area", "draft_area") or (parts[1] if parts[0] == "wiki" and parts[3:] else "")
    key = "draft_type" if "draft_type" in header else "type"
    given = _FOLDERS.get(str(header.get(key)), str(header.get(key)))
    if given == "recipe" or parts[:2] == ("profiles", "recipes"):
        return {"type": "skill", "domain": area}
    if given == "goal" or parts[:2] == ("profiles", "goals"):
        name = parts[2:] if parts[:2] == ("profiles", "goals") else parts[-1:]
        goal = {key: header.pop(key, None) for key in ("status", "domains", "keywords")}
        return {"type": "project-profile", "profile": _profile(("goals", *name)), "domain": area} | goal
    if parts[0] == "profiles" and (len(parts) == 2 or parts[1] in ("users", "projects")):
        name = parts[1:-1] if len(parts) == 4 and parts[-1] == "profile" else parts[1:]
        return {"type": "project-profile", "profile": _profile(name), "domain": area}
    if given in TYPES:
        del header[key]
    in_folder = next((_FOLDERS[part] for part in parts[:-1] if part in _FOLDERS), "concept")
    return {"type": given if given in TYPES else in_folder, "domain": area}


def _profile(parts: tuple[str, ...]) -> str:
    return "/".join(part if re.fullmatch(r"\w[\w.@-]{0,90}", part) else layout.slug(part) for part in parts)


def _mapped(header: dict[str, Any]) -> dict[str, Any]:
    review = header["review"] if isinstance(header.get("review"), dict) else {}
    outcome = review.pop("outcome") if review.get("outcome") in ("success", "failure") else None
    return {
        "description": take_text(header, "abstract", "description") or review.get("lesson"),
        "tags": [*dict.fromkeys(take_list(header, "tags") + take_list(header, "keywords"))],
        "importance": header.pop("importance", None),
        "confidence": header.pop("confidence", None),
        "pinned": header.pop("pinned", None),
        "created": take_text(header, "created", "drafted_at"),
        "outcome": outcome,
    }


def _retired(file: str, header: dict[str, Any], placed: dict[str, Any]) -> Retired | None:
    state = str(header.get("status") or placed.get("status")).lower()
    if header.get("superseded_by") not in (None, "", "null", "~", []):
        state = "superseded"
    elif file.startswith("drafts/rejected/"):
        state = "rejected"
    elif is_true(header.get("archived")) and state not in _RETIRED:
        state = "archived"
    if state in _RETIRED or (state in _PAUSED and "status" not in placed):
        return _out_of_force(state)
    return None


def _out_of_force(state: str) -> Retired:
    return Retired(f"{state.capitalize()} in Open Knowledge Studio", state == "rejected")


def _links(header: dict[str, Any]) -> Iterator[Link]:
    targets = take_list(header, "relates_to")
    kind = header.pop("relationship") if targets and header.get("relationship") in RELATIONS else "related"
    yield from (Link(kind, target) for target in targets)
    for key, kind in _BACKWARDS.items():
        yield from (Link(kind, target) for target in take_list(header, kind))
        yield from (Link(kind, target, key, backwards=True) for target in take_list(header, key))
    yield from (Link("distilled_from", each, "source_pages") for each in take_list(header, "source_pages"))
    for cited in take_list(header, "sources"):
        yield Link("distilled_from", cited, "sources" if "://" in cited else "source_pages")


def _retire_superseded(items: list[Item]) -> None:
    """A page is superseded once its successor is in the wiki, even if only the successor says so."""
    replaced = {
        link.target
        for item in items
        for link in item.links
        if item.file.startswith("wiki/") and not item.retired
        if link.kind == "supersedes" and not link.backwards and link.target not in item.known_as
    }
    for item in items:
        if not item.retired and item.file.startswith("wiki/") and replaced.intersection(item.known_as):
            item.retired = _out_of_force("superseded")


def _rejection(file: str, receipt: dict[str, Any]) -> Item:
    """Only the title is left of a rejected draft, which is enough to know the idea when it comes again."""
    name = str(receipt.get("draft_slug") or PurePosixPath(file).stem)
    title = take_text(receipt, "draft_title") or name
    retired = Retired(take_text(receipt, "reason") or _out_of_force("rejected").reason, True)
    fields = fields_of("oks", {"type": "insight", "created": receipt.get("decided_at")}, receipt)
    return Item(
        file, name, title, "The draft's text was deleted when it was rejected.", fields, retired=retired
    )
