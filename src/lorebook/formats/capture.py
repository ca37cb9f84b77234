"""Files a source under raw/, as it is but for its secrets."""

import os
from datetime import date
from typing import NamedTuple

from lorebook.entry import document, frontmatter, markdown, secrets
from lorebook.entry.prose import opening
from lorebook.errors import LorebookError
from lorebook.library import files, layout
from lorebook.library.project import Project
from lorebook.recall.reading import MAX_RAW_BYTES


class Captured(NamedTuple):
    id: str
    path: str
    is_new: bool


def store(project: Project, text: str, title: str = "", address: str = "", source: str = "notes") -> Captured:
    if len(text.encode(errors="replace")) > MAX_RAW_BYTES - 10_000:
        raise LorebookError("A capture may not be larger than 20 MB.")
    text, title, address, source = secrets.redact_all(
        [frontmatter.unix_lines(text).removeprefix("\ufeff"), title[:200], address[:2000], source]
    )
    if not text.strip() or "\0" in text:
        raise LorebookError("There is no text to capture.")
    heading = markdown.parts(text).title
    title = title.strip() or (heading.text[:200] if heading else opening(text, 60))
    # The fingerprint is in the name, so a repeat is found without reading any file.
    fingerprint, library = files.digest(" ".join(text.split())), project.library
    with project.lock():
        earlier = next(
            (
                path
                for path, _ in library.scan(("raw",))
                if os.path.basename(path).endswith(f"-{fingerprint}.md")
            ),
            None,
        )
        path = earlier or library.path(
            "raw", f"{date.today():%Y/%m/%d}", layout.slug(source), f"{layout.slug(title)}-{fingerprint}.md"
        )
        if not earlier:
            body = text[: heading.start] + text[heading.end :] if heading and heading.text == title else text
            files.write(
                library.path(str(path)),
                document.render(title, body, {"origin": address or None, "created": str(date.today())}),
            )
    return Captured(library.place(str(path)).id, project.display(path), not earlier)
