"""Dream's findings as Markdown, for the body of a pull request."""

import re
from itertools import groupby

from lorebook.dream.checks import CHECKS
from lorebook.dream.dreaming import Dream
from lorebook.dream.finding import Finding
from lorebook.entry.hidden import reveal
from lorebook.entry.prose import one_line

MAX_LENGTH = 60_000
"""GitHub takes 65,536 characters."""
_EACH_CHECK = 15


def markdown(dream: Dream) -> str:
    lines = ["# Lorebook upkeep", "", f"{len(dream.fixed)} mended, {len(dream.findings)} to decide on."]
    sections = [
        (CHECKS[name].heading, list(found))
        for name, found in groupby(dream.findings, lambda each: each.check)
    ]
    room = MAX_LENGTH // (len(sections) + 1)
    for heading, found in [("Mended", dream.fixed), *sections] if dream.fixed else sections:
        items = [_item(each, found is not dream.fixed) for each in found[:_EACH_CHECK]]
        while sum(map(len, items)) > room:
            items.pop()
        more = [f"- and {len(found) - len(items)} more"] if len(items) < len(found) else []
        lines += ["", f"## {heading}", "", *items, *more]
    ending = (
        ["", "To keep a finding from coming back: `lorebook dream --dismiss KEY`."] if dream.findings else []
    )
    return "\n".join(lines + ending) + "\n"


def _item(finding: Finding, is_open: bool) -> str:
    line = f"{_code(finding.entry)}: " * bool(finding.entry) + _text(finding.message)
    if not is_open:
        return f"- {line}"
    details = [
        *map(_code, finding.evidence[:3]),
        f"Run {_code(finding.command)}, or dismiss `{finding.key}`.",
    ]
    return "\n  - ".join([f"- [ ] {line}", *details])


def _text(text: str) -> str:
    """An id would notify whoever has that name, and an address would be a link, so they are set as code."""
    words = one_line(reveal(text)).split()
    return " ".join(
        word if re.fullmatch(r"(?!www)[^\W_]+[.,:]?", word) else _code(word.strip("`")) for word in words
    )


def _code(text: str | None) -> str:
    line = one_line(reveal(text or ""))
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"
