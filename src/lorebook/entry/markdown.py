"""The structure of an entry's body: title, code and comments.

Indexing reads every entry, and a full Markdown parser costs ten times as much as all the rest,
so this module knows only fences and headings.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from lorebook.entry.model import Comment
from lorebook.entry.prose import one_line

COMMENT_HEADINGS = ("comments", "批注")
_SECTION_HEADINGS = ("code", "usage guide", *COMMENT_HEADINGS)

# It opens with the line break, not `^`, because a fixed character is far quicker to look for.
_MARK = re.compile(r"\n(?:[ \t]*+(`{3,}|~{3,})([^`\n]*)| {0,3}(#{1,6})[ \t\xa0\u3000]+(.*))$", re.M)
_OPENS_COMMENTS = re.compile(r"\s*+(?:\Z|#{1,2} |### .*\d\d[)）])")
_UNDERLINED = re.compile(r"\s*+(\S.*)\n=+[ \t]*(?:\n|$)")


class Heading(NamedTuple):
    level: int
    text: str
    start: int
    end: int


class Fence(NamedTuple):
    language: str
    code: str
    marker: str
    closed: bool


class Parts(NamedTuple):
    title: Heading | None
    comments: Heading | None
    comments_end: int


def _blocks(text: str) -> Iterator[Heading | Fence]:
    opened: re.Match[str] | None = None
    for mark in _MARK.finditer("\n" + text):
        if opened is None and mark[1]:
            opened = mark
        elif opened is None:
            yield Heading(len(mark[3]), _without_closing_hashes(mark[4]), mark.start(), mark.end() - 1)
        elif mark[1] and mark[1].startswith(opened[1]) and not mark[2].strip():
            yield Fence(opened[2].strip(), text[opened.end() : mark.start()], opened[1], True)
            opened = None
    if opened:
        yield Fence(opened[2].strip(), text[opened.end() :], opened[1], False)


def _without_closing_hashes(heading: str) -> str:
    bare = heading.strip().rstrip("#")
    return bare.strip() if bare.endswith((" ", "\t")) else heading.strip()


def headings(text: str) -> list[Heading]:
    return [block for block in _blocks(text) if isinstance(block, Heading)]


def fences(text: str) -> list[Fence]:
    if "```" not in text and "~~~" not in text:
        return []
    return [block for block in _blocks(text) if isinstance(block, Fence)]


def close_fence(text: str) -> str:
    """`text` with any open code fence closed, so that what is put after it is not taken for code."""
    last = fences(text)[-1:]
    return f"{text.rstrip()}\n{last[0].marker}" if last and not last[0].closed else text


def fenced(code: str, language: str = "") -> str:
    """A code block that no run of backticks within it can close."""
    marker = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return "\n".join([marker + language, code.strip("\n"), marker])


def filled_in(text: str) -> str:
    """Without what is left of a template: its hints, and headings with nothing under them."""
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", text)
    kept, next_level, next_start = [], 0, len(text)
    for level, _, start, end in reversed(headings(text)):
        if text[end:next_start].strip() or next_level > level:
            kept.append(text[start:next_start])
            next_level = level
        next_start = start
    return "".join([text[:next_start], *reversed(kept)]).strip()


def parts(text: str) -> Parts:
    """Where the title and the comments are."""
    found = headings(text)
    comments = next(
        (each for each in reversed(found) if each.level == 2 and each.text.lower() in COMMENT_HEADINGS), None
    )
    # A section about comments in code has no dated headings, and is part of the body.
    comments = comments if comments and _OPENS_COMMENTS.match(text, comments.end) else None
    following = (each.start for each in found if comments and each.start > comments.start and each.level <= 2)
    return Parts(_title(text, found), comments, next(following, len(text)))


def split_title(text: str, stated: str = "") -> tuple[str, str]:
    """The title and the rest. A heading that differs from the stated title is part of the text."""
    heading = parts(text).title
    if not heading or stated not in ("", heading.text, one_line(heading.text)):
        return stated, text
    return heading.text, text[: heading.start] + text[heading.end :]


def _title(text: str, found: list[Heading]) -> Heading | None:
    if not text.startswith("#") and (underlined := _UNDERLINED.match(text)):
        return Heading(1, underlined[1].strip(), 0, underlined.end())
    if not found or not found[0].text:
        return None
    first = found[0]
    opens_the_body = not text[: first.start].strip() and first.text.lower() not in _SECTION_HEADINGS
    return first if first.level == 1 or opens_the_body else None


def read_comments(section: str) -> list[Comment]:
    """Each comment is `### author (date)` and the text under it."""
    found = [heading for heading in headings(section) if heading.level == 3]
    comments = []
    for heading, end in zip(found, [*(each.start for each in found[1:]), len(section)], strict=False):
        dated = re.fullmatch(r"(.*)[(（]([^()（）]*)[)）]", heading.text)
        author, date = (dated[1].strip(), dated[2]) if dated else (heading.text, "")
        comments.append(Comment(author, date, section[heading.end : end].strip()))
    return comments


def write_comment(comment: Comment) -> str:
    text = close_fence(comment.text.strip())
    # A heading inside a comment would end it, or pass for another person's comment.
    cuts = [0, *(heading.start for heading in headings(text)), len(text)]
    text = "\\".join(text[start:end].lstrip(" ") for start, end in pairwise(cuts))
    return f"### {one_line(comment.author)} ({comment.date})\n\n{text}\n"
