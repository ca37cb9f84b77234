"""Links in prose that lead nowhere: ids, Markdown links, and backticked paths into the library."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lorebook.dream.finding import Found, lorebook
from lorebook.dream.inventory import Inventory, said
from lorebook.entry import references
from lorebook.entry.references import Reference
from lorebook.entry.types import FAMILY_OF_FOLDER
from lorebook.library import files, layout, lifecycle
from lorebook.organise import links
from lorebook.recall.records import Record

PLACEHOLDER = re.compile(
    r"(?i)[<>*{}$~\s=,…?\\\0]|\.\.\.|xxx|yyyy|\b(?:foo|bar|example|template|_template|your|my|path/to)\b|^/|^\w+\.\w+/"
)
_IN_LIBRARY = re.compile(
    rf"(?:\.\./|\./|\.lorebook/)*(?:base|roles|profiles|{'|'.join(FAMILY_OF_FOLDER)})/.*\.md|\.\.?/.*\.md"
)
_CUE = r"(?i)(?:\b(?:see|see also|per|related|read)|见|参考)[:：]?\s*"
_EXAMPLE = r"(?i)(?:e\.g\.|example|such as|例如|比如|示例|(?<![^\W_])如)[^\n。.]{0,12}$"


def broken(inventory: Inventory) -> Iterator[Found]:
    for record, reference in inventory.references:
        fault, mended = (_of_id if reference.is_id else _of_path)(inventory, record, reference)
        if fault:
            yield Found(
                [record],
                f"{reference.target if reference.kind == 'link' else reference.text} {fault}.",
                [f"{inventory.path(record)}: {line_of(record, reference.text)}"],
                lorebook("edit", record.id),
                reference.target,
                partial(replace, record, reference, mended) if mended else None,
            )


def is_library_path(reference: Reference) -> bool:
    return reference.kind == "link" or bool(_IN_LIBRARY.fullmatch(links.written_path(reference)))


def is_example(record: Record, text: str) -> bool:
    return bool(re.search(_EXAMPLE, said(record).partition(text)[0][-40:]))


def line_of(record: Record, text: str) -> str:
    before, _, after = said(record).partition(text)
    return (before.rpartition("\n")[2][-60:] + text + after.partition("\n")[0][:60]).strip()


def replace(record: Record, old: Reference, new: str) -> None:
    text = files.read_text(record.file)
    lifecycle.save(
        Path(record.file), references.rewrite(text, lambda each: new if each.text == old.text else None)
    )


def _of_id(inventory: Inventory, record: Record, reference: Reference) -> tuple[str, str]:
    """What is wrong with it, and what to write instead if that is certain."""
    id = reference.target
    if other := inventory.by_name.get(id.lower()):
        retired = other.shelf == "archive" and record.entry.family != "experience"
        return ("leads to an entry that is in the archive" if retired else ""), ""
    # Chinese has no spaces, so the words after an id may have been taken for part of it.
    starts = (id[:end] for end in range(1, min(len(id), 100)) if not id[end].isascii())
    if inventory.exists(id) or any(map(inventory.exists, starts)):
        return "", ""
    # A mention, a decorator and a package's scope look like an id too.
    is_plain = "/" not in id or id.startswith(("raw/", "profiles/", "roles/"))
    is_slug = reference.kind == "id" and "-" in id and id == id.lower() and not id.startswith("ts-")
    if is_plain and (
        is_slug
        or re.search(_CUE + re.escape(reference.text), said(record))
        or id in inventory.code.former_ids
    ):
        return "is no entry's id", ""
    return "", ""


def _of_path(inventory: Inventory, record: Record, reference: Reference) -> tuple[str, str]:
    path = links.written_path(reference)
    if not path or PLACEHOLDER.search(path) or not is_library_path(reference):
        return "", ""
    readings = links.readings(path, inventory.path(record))
    if any(each in inventory.by_path or inventory.code.exists(each) for each in readings):
        return "", ""
    if other := entry_at(inventory, path):
        return f"is now @{other.id}", reference.as_id(other.id)
    if now := next(filter(None, map(inventory.code.renamed, readings)), ""):
        relative = posixpath.relpath(now, posixpath.dirname(inventory.path(record))).replace(" ", "%20")
        return f"is now {now}", reference.pointing_at(reference.target.replace(path, relative))
    # A link that starts above the repository, such as ../../issues/1, is for the site that hosts it.
    if readings[0].startswith("../") or (reference.kind == "code" and is_example(record, reference.text)):
        return "", ""
    return "leads to no file", ""


def entry_at(inventory: Inventory, path: str) -> Record | None:
    """The published entry whose id a path's last part is."""
    found = inventory.by_name.get(layout.place(f"base/{path}").id.lower()) if path.endswith(".md") else None
    return found if found and found.shelf == "published" else None
