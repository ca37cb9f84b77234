"""Entries as text for an agent: the remedy first, and only as much as a budget allows."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lorebook.entry import markdown
from lorebook.entry.model import Entry
from lorebook.entry.prose import one_line, opening, tokens
from lorebook.library.layout import slug

_CLAUSES = (
    ("when", "When"),
    ("do", "Do"),
    ("dont", "Don't"),
    ("why", "Why"),
    ("lens", "When reflecting, ask"),
)
_DETAILS = ("paths", "commands", "sources", "imports")
MAX_CLAUSE = 400
EXCERPT = 600
MAX_LINKS = 5


class Item(NamedTuple):
    id: str
    text: str


class Fitted(NamedTuple):
    shown: list[Item]
    left_out: list[str]


def fit(items: Iterable[Item], budget: int) -> Fitted:
    """Take items in order while they fit. One that is too large does not keep out those after it."""
    fitted = Fitted([], [])
    for item in items:
        cost = tokens(item.text) + 1
        if cost <= budget:
            budget -= cost
            fitted.shown.append(item)
        else:
            fitted.left_out.append(item.id)
    return fitted


def headline(entry: Entry, label: str) -> str:
    return f"@{entry.id} [{label}] {one_line(entry.title)}{provenance(entry)}"


def provenance(entry: Entry) -> str:
    return f" (from {one_line(entry.text('mounted_from'))})" if "mounted_from" in entry.fields else ""


def clauses(entry: Entry, limit: int = MAX_CLAUSE) -> list[str]:
    return [f"{word}: {_short(entry.text(name), limit)}" for name, word in _CLAUSES if entry.text(name)]


def brief(entry: Entry, label: str, length: int = EXCERPT, links: Sequence[object] = ()) -> str:
    """Enough to act on: the clauses, and for an entry that states no remedy, the start of its body."""
    lines = clauses(entry)
    if not entry.text("do"):
        lines += excerpt(entry.body or entry.text("description"), length).split("\n")
    lines = [_quoted(line, label) for line in lines if line.strip()]
    lines += [f"Related: {'; '.join(map(str, links[:MAX_LINKS]))}"] if links else []
    return "\n  ".join([headline(entry, label), *lines])


def brief_within(entry: Entry, label: str, budget: int) -> str:
    """Shortened if need be, since part of a remedy is better than none."""
    text = brief(entry, label)
    while tokens(text) > budget > 60:
        text = excerpt(text, int(len(text) * budget / tokens(text)) - 40)
    return text


def title_if_it_adds(entry: Entry) -> str:
    """Most ids are their titles in other letters, and to say both would halve an index."""
    return "" if slug(entry.title) == entry.id and len(entry.title) <= 60 else f" {one_line(entry.title)}"


def full(entry: Entry, label: str) -> str:
    lines = [headline(entry, label), entry.text("description"), *clauses(entry, 10_000)]
    lines += [
        f"{name.capitalize()}: {', '.join(entry.items(name))}" for name in _DETAILS if entry.items(name)
    ]
    comments = [f"Comment by {each.author or 'someone'} {each.date}: {each.text}" for each in entry.comments]
    text = "\n\n".join(filter(None, ["\n".join(filter(None, lines)), _quoted(entry.body, label), *comments]))
    # No later line may pass for another entry's headline.
    return re.sub(r"\n(?=(?:- )?@\S++ \[)", r"\n\\", text)


def _quoted(text: str, label: str) -> str:
    """Raw material is nobody's instruction, so it is set off as a quotation."""
    return "> " + text.replace("\n", "\n> ") if label == "untrusted-source" else text


def _short(text: str, limit: int) -> str:
    return one_line(text) if len(text) <= limit else opening(text, limit)


def excerpt(body: str, limit: int) -> str:
    if len(body) <= limit:
        return body
    cut = body[:limit]
    whole_lines = cut.rpartition("\n")[0]
    kept = whole_lines if len(whole_lines) > limit // 2 else cut
    if any(not fence.closed and not fence.code.strip() for fence in markdown.fences(kept)):
        kept = kept.rstrip().rpartition("\n")[0].rstrip()
    return f"{markdown.close_fence(kept)}\n… (`show` has the rest)"
