"""Files a source under raw/, as it is but for its secrets, and grades it."""

import os
import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from lorebook.entry import document, frontmatter, markdown, secrets
from lorebook.entry.prose import one_line, opening
from lorebook.entry.validate import MAX_TITLE
from lorebook.errors import BadFile, LorebookError
from lorebook.formats import converters
from lorebook.formats.converters.model import NOTES
from lorebook.library import files, layout
from lorebook.library.project import Project
from lorebook.recall.catalog import Catalog
from lorebook.recall.reading import GRADES, MAX_RAW_BYTES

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
    """The grade that this call gave it."""
    warnings: tuple[str, ...] = ()


def store(
    project: Project,
    content: str | bytes | Path,
    title: str = "",
    address: str = "",
    source: str = "",
    grade: str = "",
) -> Captured:
    """Convert a text, a file or a file's bytes, and file it under today. A repeat takes a new grade."""
    grade, name = grade and _checked(grade), ""
    if isinstance(content, Path):
        name, content = _name(project, content), files.read_bytes(content, MAX_RAW_BYTES)
    _refuse_large(content)
    read = converters.convert(content, name)
    address = address.strip() or read.address
    is_article = read.source == NOTES and address.startswith(("http://", "https://"))
    source = source.strip() or ("articles" if is_article else read.source)
    with project.lock():
        given = title.strip() or read.title, address or name, source
        captured = file_raw(project, read.text, *given, date.today(), {"grade": grade or None})
        if grade and not captured.is_new:
            _write_grade(project, project.root / captured.path, grade)
    return captured._replace(grade=grade, warnings=read.warnings)


def grade(catalog: Catalog, id: str, grade: str) -> Captured:
    """Change the grade line of a capture, and no other. The id may be that of one of its sections."""
    project, grade = catalog.project, _checked(grade)
    record = catalog.find(id)
    if record.shelf != "raw":
        raise LorebookError(f"@{record.id} is not raw material, and only that is graded.")
    library = project.library_named(record.library)
    if library not in (project.library, project.personal):
        raise LorebookError(f"@{record.id} is in the mounted library {library.name}; grade it there.")
    with project.lock(library):
        _write_grade(project, Path(record.file), grade)
    whole = library.place(record.file).id
    return Captured(whole, project.display(record.file), False, record.entry.text("origin"), grade)


def named(project: Project, name: str) -> str:
    library, path = project.library, os.path.realpath(name)
    if path.startswith(os.path.join(library.folder, "raw", "")):
        return library.place(path).id
    is_id = name.startswith("@raw/") or (name.startswith("raw/") and not Path(name.partition("#")[0]).suffix)
    return name if is_id and not os.path.exists(name) else ""


def _checked(grade: str) -> str:
    if grade.strip().upper() not in GRADES:
        meanings = ", ".join(f"{name} ({meaning})" for name, meaning in GRADES.items())
        raise LorebookError(f"The grade must be one of: {meanings}.")
    return grade.strip().upper()


def _write_grade(project: Project, path: Path, grade: str) -> None:
    try:
        if path.is_symlink():
            raise BadFile("it is a link, and links in a library are not followed")
        text = frontmatter.update(files.read_text(path, MAX_RAW_BYTES), {"grade": grade})
        _refuse_large(text)
    except BadFile as error:
        raise LorebookError(f"{project.display(path)} cannot be graded: {error}.") from None
    files.write(path, text)


def _name(project: Project, path: Path) -> str:
    """Where a file lies outside the repository is its owner's business, and is not recorded."""
    shown = project.display(os.path.abspath(path))
    return path.name if os.path.isabs(shown) else shown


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
    title, body = markdown.split_title(text, one_line(title))
    if len(title) > MAX_TITLE or not title:
        title, body = (title or opening(text, 60))[:MAX_TITLE], text
    content = document.render(title, body, header)
    _refuse_large(content)
    fingerprint, library = files.digest(one_line(text)), project.library
    with project.lock():
        filed = fingerprints(project) if filed is None else filed
        is_new = fingerprint not in filed
        if is_new:
            folder = f"raw/{day:%Y/%m/%d}/{layout.slug(source or NOTES)}"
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


def _refuse_large(content: str | bytes) -> None:
    if len(content.encode(errors="replace") if isinstance(content, str) else content) > MAX_RAW_BYTES:
        raise BadFile("it is larger than the limit of 20 MB")
