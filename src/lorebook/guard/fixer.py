"""Applies guards' fixes to a file."""

import re
from bisect import bisect_left
from pathlib import Path

from ast_grep_py import SgNode

from lorebook.code import syntax
from lorebook.entry.frontmatter import line_end
from lorebook.guard import search
from lorebook.guard.model import Match
from lorebook.guard.scanner import Scanner, language_of, normalise
from lorebook.library import files


def fix(root: Path, path: str, scanner: Scanner, wanted: list[Match]) -> list[Match]:
    """Rewrite the file in one step, and give the matches that were fixed."""
    data = (root / path).read_bytes()
    # The file may have changed since it was checked, or the check may have been of what is staged.
    current = set(scanner.scan(path, data).matches)
    text, language = syntax.decode(data), language_of(path, data)
    matches = [each for each in wanted if each in current and not each.suppression and _fits(each, text)]
    if language == "python":  # in an f-string, a second brace would turn the value into text
        plain = normalise(data)
        matches = [
            each for each in matches if f"{plain[each.start - 1 : each.start]}{each.replacement}"[:2] != "{{"
        ]
    allowed = syntax.faults(text, language) if language and matches else 0

    def is_sound(some: list[Match]) -> bool:
        return not language or syntax.faults(_edited(text, some)[0], language) <= allowed

    if matches and not is_sound(matches):
        sound: list[Match] = []
        for match in matches:
            sound += [match] if is_sound([*sound, match]) else []
        matches = sound
    edited, made = _edited(text, matches)
    if edited == text:
        return []
    files.write(
        root / path, syntax.encode(_without_idle_imports(text, edited) if language == "go" else edited)
    )
    return [matches[at] for at in made]


def _without_idle_imports(before: str, after: str) -> str:
    """Go refuses a file that imports a package whose last use a fix has taken away."""
    old, new = (syntax.parse(text, "go") for text in (before, after))
    idle = _packages_used(old) - _packages_used(new)
    for spec in reversed(new.find_all(kind="import_spec")):
        words = spec.text().split()
        name = words[0] if len(words) > 1 else re.sub(r'(?:/v\d+)?"', "", words[0]).rpartition("/")[2]
        if name in idle:
            holder = spec.parent()
            start, end = syntax.span(holder if holder and holder.kind() == "import_declaration" else spec)
            head, tail = after[:start].rstrip(" \t"), after[end:]
            after = head + re.sub(r"\A[ \t;]*(?://.*)?(?:\r?\n)?", "", tail)
    return after


def _packages_used(root: SgNode) -> set[str]:
    uses = root.find_all(any=[{"kind": "selector_expression"}, {"kind": "qualified_type"}])
    return {use.children()[0].text() for use in uses}


def _fits(match: Match, text: str) -> bool:
    """In a file that is not UTF-8, there is no knowing how to write other letters than ASCII's."""
    if match.replacement is None:
        return False
    foreign = set(re.findall("[^\0-\x7f]", match.replacement)) - set(text)
    return not foreign or not re.search("[\udc80-\udcff]", text)


def _edited(text: str, matches: list[Match]) -> tuple[str, list[int]]:
    """Matches count in text without a byte order mark or carriage returns; the file keeps both."""
    mark, newline = text.startswith("\ufeff"), "\r\n" if line_end(text) == "\r\n" else "\n"
    breaks = [found.start() - mark - number for number, found in enumerate(re.finditer("\r\n", text))]

    def offset(at: int) -> int:
        return at + mark + bisect_left(breaks, at)

    edits = (
        (offset(each.start), offset(each.end), (each.replacement or "").replace("\n", newline))
        for each in matches
    )
    return search.apply(text, edits)
