"""Measuring and shortening text."""

import re

_CUT_SHORT = r"(?:\b(?:e\.g|i\.e|vs|cf)|\([^)]*|\b1\. .* \d)\.$"


def one_line(text: str) -> str:
    return " ".join(text.split())


def opening(body: str, limit: int) -> str:
    """The start of the prose on one line, for an entry that has no description."""
    prose = re.sub(r"(?ms)^\s*```.*?(?:^\s*```|\Z)|<!--.*?-->|^#+ [^\n]*", " ", body[: limit * 20])
    line = one_line(prose) or one_line(body[:limit])
    if len(line) <= limit:
        return line
    cut = line[:limit]
    return (cut.rpartition(" ")[0] if " " in cut[-30:] else cut) + "…"


def lead(body: str) -> str:
    """The opening, if it is whole sentences of prose. What stands under a heading may be mere background."""
    paragraph = one_line(body[:1000].partition("\n\n")[0])
    sentences = re.match(r"(?![-*+>#|<!~]|```|\d+[.)]).{4,200}(?:[.!](?= |$)|[。！])", paragraph)
    return sentences[0] if sentences and not re.search(_CUT_SHORT, sentences[0]) else ""


def tokens(text: str) -> int:
    """An estimate that errs on the high side: 3.5 ASCII characters a token, and one for any other."""
    narrow = len(text.encode("ascii", "ignore"))
    return (narrow * 2 + 6) // 7 + len(text) - narrow
