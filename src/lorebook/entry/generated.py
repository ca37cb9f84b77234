"""The marks by which Lorebook knows the text that it wrote into other tools' files."""

import re

from lorebook.errors import LorebookError

FILE_MARK = "<!-- Written by `lorebook sync` from .lorebook/; edits here are overwritten. -->"
BEGIN = "<!-- lorebook:begin (written by `lorebook sync`; edits here are overwritten) -->"
END = "<!-- lorebook:end -->"
INDEX_HEADING = "### Index"

_BEGIN, _END = r"(?m)^\ufeff?<!-- lorebook:begin\b.*", r"(?m)^<!-- lorebook:end -->(?:\r?\n)?"


def is_generated(text: str) -> bool:
    return FILE_MARK in text[:20_000].splitlines()


def _span(text: str) -> tuple[int, int] | None:
    begin = re.search(_BEGIN, text) if "lorebook:" in text else None
    end = begin and re.compile(_END).search(text, begin.end())
    return (begin.start() + begin[0].startswith("\ufeff"), end.end()) if begin and end else None


def block_in(text: str) -> str:
    return text[slice(*span)] if (span := _span(text)) else ""


def without_block(text: str) -> str:
    span = _span(text)
    return text[: span[0]] + text[span[1] :] if span else text


def with_block(text: str, content: str) -> str:
    """`text` with this block in place of the old one. Taking it out again gives back the same bytes."""
    span = _span(text)
    if len(re.findall(_BEGIN, text)) != bool(span) or len(re.findall(_END, text)) != bool(span):
        if re.search(r"(?m)^<{7} ", text):
            raise LorebookError("a merge conflict reaches outside its block; resolve it and sync")
        raise LorebookError(
            "its lorebook:begin and lorebook:end marks do not pair up; delete the block and sync"
        )
    newline = "\r\n" if "\r\n" in text else "\n"
    block = f"{BEGIN}\n{content}\n{END}\n".replace("\n", newline) if content else ""
    if not span:
        return text + newline + block if text and block else text + block
    before, after = text[: span[0]], text[span[1] :]
    if re.findall(r"(?m)^([<>])\1{6} ", before)[-1:] == ["<"] or re.match(r"={7}|>{7} ", after):
        raise LorebookError("a merge conflict reaches outside its block; resolve it and sync")
    return (before if block or after else before.removesuffix(newline)) + block + after
