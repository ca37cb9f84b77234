"""Files a source under raw/, as it is but for its secrets, and grades it."""

import os
import re
from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from lorebook.entry import document, frontmatter, markdown, secrets
from lorebook.entry.prose import one_line, opening
from lorebook.errors import BadFile
from lorebook.library import files, layout
from lorebook.library.project import Project
from lorebook.recall.reading import MAX_RAW_BYTES

_MAX_TITLE = 200
_MAX_ADDRESS = 2000
_FINGERPRINT = re.compile(r"-([0-9a-f]{16})\.md$")
# In an address these names hold a credential, though in prose or code they seldom do.
_SIGNED = re.compile(r"(?i)([?&#](?:[\w-]*(?:signature|credential|token|secret)|sig|key|auth)=)[^&#\s]{8,}")


class Captured(NamedTuple):
    id: str
    path: str
    is_new: bool
    origin: str = ""
    grade: str = ""


def store(
    project: Project, text: str, title: str = "", address: str = "", source: str = "", grade: str = ""
) -> Captured:
    return file_raw(project, text, title, address, source, date.today(), {"grade": grade or None})


def file_raw(
    project: Project,
    text: str,
    title: str,
    address: str,
    source: str,
    day: date,
    fields: Mapping[str, Any],
    filed: dict[str, str] | None = None,
) -> Captured:
    """Redact a text and write it, unless it is there already. `fields` go in its front matter.

    Whoever files many texts under one hold of the lock passes the same `filed`, from `fingerprints`, to
    each call. That spares listing raw/ every time. Raises `BadFile` if the text is empty or too large.
    """
    _refuse_large(text)
    text, title, address, source = secrets.redact_all(
        [frontmatter.unix_lines(text).removeprefix("\ufeff"), title, address, source]
    )
    if not text.strip() or "\0" in text:
        raise BadFile("there is no text in it")
    origin = _SIGNED.sub(r"\1[REDACTED]", one_line(address)[:_MAX_ADDRESS])
    header = {"origin": origin or None, "created": str(day), **secrets.redact_all(dict(fields))}
    title, body = _titled(text, one_line(title))
    content = document.render(title, body, header)
    _refuse_large(content)
    fingerprint, library = files.digest(one_line(text)), project.library
    with project.lock():
        filed = fingerprints(project) if filed is None else filed
        is_new = fingerprint not in filed
        if is_new:
            folder = f"raw/{day:%Y/%m/%d}/{layout.slug(source or 'notes')}"
            path = library.path(folder, f"{layout.slug(title)}-{fingerprint}.md")
            files.write(path, content)
            filed[fingerprint] = str(path)
    at = filed[fingerprint]
    grade = str(header.get("grade") or "") if is_new else ""
    return Captured(library.place(at).id, project.display(at), is_new, origin, grade)


def fingerprints(project: Project) -> dict[str, str]:
    """The path of each capture. The fingerprint is in its name, so no file is read."""
    return {
        found[1]: os.path.join(folder, name)
        for folder, _, names in os.walk(project.library.path("raw"))
        for name in names
        if (found := _FINGERPRINT.search(name))
    }


def _titled(text: str, title: str) -> tuple[str, str]:
    """The title, and the text without a heading that only repeats it."""
    heading = markdown.parts(text).title
    title = (title or (heading.text if heading else opening(text, 60)))[:_MAX_TITLE]
    if heading and one_line(heading.text) == title:
        return title, text[: heading.start] + text[heading.end :]
    return title, text


def _refuse_large(text: str) -> None:
    if len(text.encode(errors="replace")) > MAX_RAW_BYTES:
        raise BadFile("its text is larger than the limit of 20 MB")
