"""Links in prose that lead nowhere: ids, Markdown links, and backticked paths into the library."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from lorebook.code.worktree import LIBRARY_FOLDER
from lorebook.dream.finding import Found, lorebook
from lorebook.dream.inventory import Inventory, rule_file, said
from lorebook.entry import markdown, references
from lorebook.entry.references import Reference
from lorebook.entry.types import FAMILY_OF_FOLDER
from lorebook.library import files, layout, lifecycle
from lorebook.organise import links
from lorebook.recall.records import Record

PLACEHOLDER = re.compile(
    r"(?i)[<>*{}$~\s=,…?\\\0]|\.\.\.|xxx|yyyy|name_?here|\b(?:foo|bar|example|template|_template|your|my|path/to)\b|^/|^\w+\.\w+/"
)
_IN_LIBRARY = re.compile(
    rf"(?:\.\./|\./|\.lorebook/)*(?:base|roles|profiles|{'|'.join(FAMILY_OF_FOLDER)})/.*\.md|\.\.?/.*\.md"
)
_CUE = r"(?i)(?:\b(?:see|see also|per|related|read)|见|参考)[:：]?\s*"
_EXAMPLE = r"(?i)(?:e\.g\.|example|such as|例如|比如|示例|(?<![^\W_])如)[^\n。.]{0,12}$"
_OTHER_ANCHORS = r"""(?m)\b(?:id|name)=["'][^"']*|\{ ?#[^}\n]*|^.+\n(?:=+|-+)\s*$"""


def broken(inventory: Inventory) -> Iterator[Found]:
    for record, reference in inventory.references:
        fault, mended = (_of_id if reference.is_id else _of_path)(inventory, record, reference)
        if fault:
            yield Found(
                [record],
                f"{reference.target if reference.is_link else reference.text} {fault}.",
                [f"{inventory.path(record)}: {line_of(record, reference.text)}"],
                lorebook("edit", record.id),
                reference.target,
                partial(replace, record, reference, mended) if mended else None,
            )


def is_library_path(reference: Reference) -> bool:
    return reference.is_link or bool(_IN_LIBRARY.fullmatch(links.written_path(reference)))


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
    path, file, code = links.written_path(reference), inventory.path(record), inventory.code
    if reference.is_link and reference.target.startswith("#"):
        return _of_anchor(inventory, reference, rule_file(record) or file), ""
    # A space shows that backticks hold no path, but a link's may have one.
    plain = path.replace(" ", "") if reference.is_link else path
    if not path or PLACEHOLDER.search(plain) or not is_library_path(reference):
        return "", ""
    readings = links.readings(path, file)
    if there := [each for each in readings if each in inventory.by_path or code.exists(each)]:
        faults = [_of_anchor(inventory, reference, each) for each in there]
        return (faults[0] if all(faults) else ""), ""
    if origin := rule_file(record):
        readings.append(links.readings(path, origin)[0])
    if origin and record.entry.type == "skill" and code.exists(readings[-1]):
        return "", ""  # an imported skill's files stay in the folder that it came from
    if reference.kind == "code" and (code.ending_in(path) or code.exists(readings[-1])):
        return "", ""
    now = next(filter(None, map(code.renamed, readings)), "")
    other = inventory.by_path.get(now) if now else _namesake(inventory, path, readings)
    if other and other.shelf == "published" and reference.kind != "address" and "#" not in reference.target:
        return f"is now @{other.id}", reference.as_id(other.id)
    if now := now or (inventory.path(other) if other and other.library == "project" else ""):
        return f"is at {now}", links.leading_to(reference, now, file)
    # A link that starts above the repository, such as ../../issues/1, is for the site that hosts it.
    if readings[0].startswith("../") or (reference.kind == "code" and is_example(record, reference.text)):
        return "", ""
    return "leads to no file", ""


def _namesake(inventory: Inventory, path: str, readings: list[str]) -> Record | None:
    """A lost page of the project's docs is not the entry that happens to share its name."""
    folders = (posixpath.dirname(each) for each in readings if not each.startswith(LIBRARY_FOLDER))
    code = inventory.code
    is_page = any(each and (code.exists(each) or code.once_had(each)) for each in folders)
    return None if is_page else entry_at(inventory, path)


def _of_anchor(inventory: Inventory, reference: Reference, file: str) -> str:
    """Each site spells a heading's anchor in its own way, so only the letters are compared."""
    anchor = unquote(reference.target.partition("#")[2])
    # With a dot it names a symbol, whose section is made when the site is built.
    if not reference.is_link or not file.endswith(".md") or re.fullmatch(r"|top|L\d.*|.*\..*", anchor):
        return ""
    text = inventory.code.text(file)
    named = [each.text for each in markdown.headings(text)] + re.findall(_OTHER_ANCHORS, text)
    wanted = _letters(re.sub(r"[-_]\d+$", "", anchor))
    return "leads to no heading" if text and not any(wanted in _letters(each) for each in named) else ""


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def entry_at(inventory: Inventory, path: str) -> Record | None:
    """The published entry whose id a path's last part is."""
    found = inventory.by_name.get(layout.place(f"base/{path}").id.lower()) if path.endswith(".md") else None
    return found if found and found.shelf == "published" else None
