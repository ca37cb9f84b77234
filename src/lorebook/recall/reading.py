"""Reads a file into the entries that the index holds for it."""

import os
import re
import stat
from contextlib import suppress
from itertools import pairwise
from typing import Any

from lorebook.entry import document, frontmatter, markdown
from lorebook.entry.model import Entry
from lorebook.entry.values import read_date
from lorebook.errors import BadFile
from lorebook.library import files, layout
from lorebook.library.layout import Place

MAX_RAW_BYTES = 20_000_000
SECTION = 4000
GRADES = {"A": "worth distilling", "B": "kept for reference", "C": "noise"}


def content(path: str, status: os.stat_result, place: Place) -> bytes:
    if stat.S_ISLNK(status.st_mode):
        raise BadFile("it is a link, and links in a library are not followed")
    # A line break in an id would let a file's name pass for more of whatever text it is put in.
    if re.search("[\0-\x1f]", place.id + place.role):
        raise BadFile("its name holds a control character; rename it")
    return files.read_bytes(path, MAX_RAW_BYTES if place.shelf == "raw" else files.MAX_ENTRY_BYTES)


def entries(text: str, place: Place) -> list[Entry]:
    """One entry, or for a long document one for each section, so that a hit shows the part that matched."""
    if not text.strip("\ufeff \r\n"):
        raise BadFile("it is empty")
    if place.shelf not in ("doc", "raw"):
        return [entry(text, place)]
    whole = _document(text, place)
    sections = [whole] if len(whole.body) <= SECTION // 2 else _sections(whole)
    return _chained(whole, sections) if place.shelf == "raw" else sections


def _chained(whole: Entry, sections: list[Entry]) -> list[Entry]:
    """The file's own id opens the first section, and each names the next, so that all can be read."""
    sections = [sections[0]._replace(id=whole.id, title=whole.title), *sections[1:]]
    linked = [each._replace(fields=each.fields | {"next": after.id}) for each, after in pairwise(sections)]
    return [*linked, sections[-1]]


def entry(text: str, place: Place) -> Entry:
    parsed = document.parse(text, place.id, place.type)
    if place.shelf == "archive" and (folder := parsed.text("archived_from")):
        return document.parse(text, place.id, layout.type_of_folder(folder))
    return parsed


def _document(text: str, place: Place) -> Entry:
    """Its front matter was not written for Lorebook, so little but the title and date is taken from it."""
    try:
        parsed = frontmatter.read(text)
    except BadFile:
        parsed = frontmatter.Document({}, frontmatter.unix_lines(text), 0, 0)
    if place.shelf == "doc":
        document.refuse_conflicts(text)
    body, header, fields = parsed.body, parsed.values, {}
    title = header.get("title") if isinstance(header.get("title"), str) else ""
    if heading := markdown.parts(body).title:
        title, body = heading.text, body[: heading.start] + body[heading.end :]
    filed = re.match(r"raw/(\d{4}/\d\d/\d\d)/", place.id)
    for said in (filed and filed[1], header.get("date"), header.get("created")):
        with suppress(ValueError):
            fields["created"] = read_date(str(said))
    fields |= _of_capture(header) if place.shelf == "raw" else {}
    return Entry(place.id, title or place.id, place.type, fields, body.strip())


def _of_capture(header: dict[str, Any]) -> dict[str, str]:
    said = {name.lower(): value.strip() for name, value in header.items() if isinstance(value, str)}
    grade = said.get("grade", "").upper()
    found = {"grade": grade if grade in GRADES else "", "origin": said.get("origin", "")}
    return {name: value for name, value in found.items() if value}


def _sections(whole: Entry) -> list[Entry]:
    headings = [heading for heading in markdown.headings(whole.body) if heading.level <= 3]
    starts = [("", 0), *((heading.text, heading.end) for heading in headings)]
    ends = [*(heading.start for heading in headings), len(whole.body)]
    sections = []
    taken: dict[str, int] = {}
    for (name, start), end in zip(starts, ends, strict=True):
        for part in re.findall(rf"(?s)\S.{{0,{SECTION}}}(?:\n|\Z)|\S.{{0,{SECTION}}}", whole.body[start:end]):
            anchor = layout.slug(name) if name else ""
            taken[anchor] = times = taken.get(anchor, 0) + 1
            anchor = anchor if times == 1 else f"{anchor or 'part'}-{times}"
            id = f"{whole.id}#{anchor}" if anchor else whole.id
            title = f"{whole.title}: {name}" if name else whole.title
            sections.append(whole._replace(id=id, title=title, body=part.rstrip()))
    return sections or [whole]


def as_seen_from(project: str, entry: Entry) -> tuple[Entry, bool]:
    """Another project's correction, without its code samples; and whether it is out of force here."""
    if not project or entry.belongs_in(project):
        return entry, False
    if project not in entry.items("follows"):
        fields = {"project": entry.text("project")}
        return Entry(entry.id, "A correction from another project", entry.type, fields, ""), True
    guards = [
        {key: guard[key] for key in guard if key not in ("bad", "good")}
        for guard in entry.fields.get("guards", ())
    ]
    return entry._replace(fields=entry.fields | {"guards": guards}), False
