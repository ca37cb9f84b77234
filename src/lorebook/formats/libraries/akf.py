"""agent-knowledge-framework, where a file's type and role come from its path."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from lorebook.entry import markdown
from lorebook.entry.prose import lead
from lorebook.entry.types import FAMILY_OF_FOLDER, FOLDER_OF_FAMILY
from lorebook.entry.values import read_date
from lorebook.errors import BadFile, LorebookError
from lorebook.formats.libraries import akf_index, akf_questions
from lorebook.formats.libraries.model import (
    Item,
    Link,
    Retired,
    fields_of,
    is_true,
    take_list,
    take_text,
)
from lorebook.formats.libraries.source import Source
from lorebook.library import layout
from lorebook.library.scanning import SKILL_FILE

INDEX = "AGENTS.md"
TOPS = ("base", "roles", INDEX)

_RETIRED = ("deprecated", "superseded", "archived", "retired", "obsolete", "rejected")


def is_root(folder: Path) -> bool:
    homes = [folder / "base"]
    with suppress(OSError):
        homes += (folder / "roles").iterdir()

    def holds(home: Path, *names: str) -> bool:
        return any(os.path.exists(home / name) for name in names)

    # Code has folders of these names too, so one alone proves nothing.
    return any(
        holds(home, "experience", "principles", "insights", "skills", "notes", "questions.md")
        and (holds(home, INDEX) or (holds(folder, INDEX) and holds(home, "principles", "experience")))
        for home in homes
    )


def read(source: Source) -> Iterator[Item]:
    names, items, summaries = source.files(*TOPS), list[Item](), dict[str, str]()
    attached = _attachments(names)
    present, not_pages = set(names), {file for group in attached.values() for file in group}
    for file in source.pages([file for file in names if file not in not_pages]):
        with source.reading(file):
            header, body = source.page(file)
            if os.path.basename(file) == "questions.md":
                items += akf_questions.read(file, body, _role(file))
                continue
            if file.endswith(f"/{INDEX}"):
                body = akf_index.without_index(file, body, present, summaries)
            items.append(_page(file, header, body))
            items[-1].attachments = attached.get(file)
    for item in items:
        summary = "" if item.anchor else summaries.get(item.file, "")
        if summary not in ("", item.fields.get("description")):
            item.incidental["index_summary" if "description" in item.fields else "description"] = summary
    yield from items


def _attachments(names: list[str]) -> dict[str, list[str]]:
    """Each skill's other files."""
    skills = {file: list[str]() for file in names if re.search(rf"/skills/.+/{SKILL_FILE}$", file)}
    for file in names:
        owners = (f"{folder}/{SKILL_FILE}" for folder in reversed(PurePosixPath(file).parents))
        if (owner := next((each for each in owners if each in skills), file)) != file:
            skills[owner].append(file)
    return skills


def _role(file: str) -> str:
    top, *rest = file.split("/")
    if top != "roles" or len(rest) < 2:
        return ""
    try:
        return layout.check_role(rest[0])
    except LorebookError:
        return layout.slug(rest[0])


def _page(file: str, header: dict[str, Any], body: str) -> Item:
    path, role = PurePosixPath(file), _role(file)
    inner = path.parts[2 if role else 1 : -1]
    title, body = markdown.split_title(body, take_text(header, "title"))
    name = path.parent.name if path.name == SKILL_FILE else path.stem
    mapped = {
        "type": _type(inner, header),
        "role": role,
        "description": take_text(header, "description"),
        "triggers": take_list(header, "triggers") or _triggers(body),
        "tags": take_list(header, "tags"),
        "created": take_text(header, "date", "created") or _date(body, path.stem, inner),
    }
    if path.name == INDEX and role and not inner:
        name, mapped = f"role-{role}", mapped | {"type": "project-profile", "profile": f"roles/{role}"}
    elif path.name == INDEX:
        if path.parent.parts and "\n" not in body.strip() and len(body.strip()) < 120:
            raise BadFile("it is an index, which Lorebook computes; its summaries are kept with the entries")
        name = " ".join([*path.parent.parts[-2:], "guide"]) if path.parent.parts else "agent-guide"
    if (not inner or path.name == INDEX) and "profile" not in mapped:  # a guide has no summary in any index
        mapped["description"] = mapped["description"] or lead(body.strip())
    links = [_source(cited) for key in ("source", "sources") for cited in take_list(header, key)]
    state = "deprecated" if is_true(header.get("deprecated")) else str(header.get("status")).lower()
    retired = Retired(f"{state.capitalize()} in agent-knowledge-framework", state == "rejected")
    fields = fields_of("akf", mapped, header)
    return Item(
        file, name, title or name, body, fields, links=links, retired=retired if state in _RETIRED else None
    )


def _type(folders: tuple[str, ...], header: dict[str, Any]) -> str:
    if folders and folders[0] in FAMILY_OF_FOLDER:
        return FAMILY_OF_FOLDER[folders[0]]
    if str(header.get("kind")) in FOLDER_OF_FAMILY:
        return take_text(header, "kind")
    return "insight" if folders else "principle"


def _source(cited: str) -> Link:
    is_evidence = re.search(r"(?:^|/)(?:experience/|\d{4}-\d\d-\d\d[^/]*$)", cited)
    return Link("distilled_from" if is_evidence else "references", cited, "sources")


def _triggers(body: str) -> list[str]:
    """An experience has no front matter, and lists them in a section: quoted, or one to a bullet."""
    headings = markdown.headings(body)
    for heading, end in zip(headings, [*(each.start for each in headings[1:]), None], strict=False):
        if re.fullmatch(r"(?i)triggers\s*(?:[(（].*)?", heading.text):
            bullets = re.findall(
                r"(?m)^\s*[-*] +(.+)", re.sub(r"(?s)<!--.*?-->", "", body[heading.end : end])
            )
            return [each for line in bullets for each in re.findall(r'["“](.+?)["”]', line) or [line]]
    return []


def _date(body: str, stem: str, folders: tuple[str, ...]) -> str:
    line = re.search(r"(?mi)^[-* ]*(?:date|日期)\**[:：]\** *(\S+)", body[:500]) if folders else None
    for said in (line[1] if line else "", stem[:10]):
        with suppress(ValueError):
            return read_date(said)
    return ""
