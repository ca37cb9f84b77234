"""Runs guards on one text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from lorebook.guard.model import Guard
from lorebook.guard.rewriting import is_whole, rewrite

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Span = tuple[int, int, int, str | None]
"""The guard, the start, the end and the replacement."""
Hits = dict[tuple[int, int, int], "SgNode"]
"""By guard, start and end."""

MAX_REGEX_MATCHES = 1000
"""Each search is linear, but a line that matches at every character would make their sum quadratic."""
_AS_WORDS = bytes(
    b if b > 127 or b == 95 else ord(chr(b).lower()) if chr(b).isalnum() else 32 for b in range(256)
)


def words_of(text: str) -> set[bytes]:
    return set(text.encode(errors="replace").translate(_AS_WORDS).split())


class Searcher:
    def __init__(self, guards: Sequence[Guard]) -> None:
        self.guards = guards
        self._words = [
            [frozenset(word.encode() for word in each) for each in guard.words] for guard in guards
        ]

    def spans(
        self, text: str, language: str, chosen: Iterable[int], path: str = ""
    ) -> tuple[list[Span], list[str]]:
        """What the chosen guards match, and any reason to doubt that this is all."""
        found: list[Span] = []
        doubts, structural = [], []
        for at in chosen:
            if not self.guards[at].regex:
                structural.append(at)
                continue
            matches = regex_matches(self.guards[at], text)
            found += [(at, *match) for match in matches]
            if len(matches) == MAX_REGEX_MATCHES:
                doubts.append(f"@{self.guards[at].entry} stopped after {MAX_REGEX_MATCHES:,} matches")
        if possible := self._possible(text, structural) if structural else []:
            from lorebook.code import syntax

            hits, broken = self._search_tree(syntax.parse(text, language), language, possible)
            found += self._judged(hits, text, language, path)
            doubts = doubts or self._hidden(broken, hits, possible)
        return sorted(found, key=lambda span: (span[1], -span[2], span[0])), doubts

    def _possible(self, text: str, among: list[int]) -> list[int]:
        present = words_of(text).issuperset
        return [at for at in among if any(map(present, self._words[at]))]

    def _search_tree(self, root: SgNode, language: str, chosen: list[int]) -> tuple[Hits, list[SgNode]]:
        """The matches, and the nodes that do not parse.

        One walk of the tree finds what any guard might match; only those nodes meet each guard.
        """
        configs: dict[int, Any] = {at: self.guards[at].configs[language] for at in chosen}
        joined = [at for at in chosen if "utils" not in configs[at]]
        local = [at for at in joined if _is_pattern(configs[at])]
        relational = [at for at in joined if at not in local]
        hits = [(at, node) for at in chosen if at not in joined for node in root.find_all(configs[at])]
        nodes = root.find_all(any=[{"kind": "ERROR"}, *(configs[at]["rule"] for at in joined)])
        for node in nodes:
            for at in [*self._possible(node.text(), local), *relational]:
                match = node.find(configs[at])
                if match and match.kind() == node.kind() and match.range() == node.range():
                    hits.append((at, match))
        spans = {(at, node.range().start.index, node.range().end.index): node for at, node in hits}
        return spans, [node for node in nodes if node.kind() == "ERROR"]

    def _judged(self, hits: Hits, text: str, language: str, path: str) -> Iterator[Span]:
        """Without the matches that are no finding, and each with the fix that is safe in this file."""
        if not hits:
            return
        from lorebook.guard import callees

        root = next(iter(hits.values())).get_root().root()
        has_names = cache(lambda at: callees.are_in_scope(self.guards[at].needs, root, language))
        for (at, start, end), node in hits.items():
            guard = self.guards[at]
            if guard.whole and not is_whole(guard.pattern, node, text):
                continue
            if not any(callees.implements(node, each, path, language) for each in guard.wrappers):
                yield at, start, end, rewrite(guard, node, text) if not guard.needs or has_names(at) else None

    def _hidden(self, broken: list[SgNode], hits: Hits, chosen: list[int]) -> list[str]:
        for node in broken:
            start, end = node.range().start, node.range().end
            matched = {at for at, first, _ in hits if start.index <= first < end.index}
            if hidden := set(self._possible(node.text(), chosen)) - matched:
                entry = self.guards[min(hidden)].entry
                return [f"a syntax error at line {start.line + 1} may hide a match of @{entry}"]
        return []


def _is_pattern(config: dict[str, Any]) -> bool:
    """Whether all the words that it needs are within the node that it matches."""
    rule = config["rule"]
    return rule.keys() == {"pattern"} or (
        rule.keys() == {"any"} and all(each.keys() == {"pattern"} for each in rule["any"])
    )


@cache
def regex(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){pattern}", options)
    except re2.error as error:
        cause = error.args[0]
        raise ValueError(cause.decode(errors="replace") if isinstance(cause, bytes) else cause) from None


def regex_matches(guard: Guard, text: str) -> list[tuple[int, int, str | None]]:
    searchable = text if text.isascii() else text.encode(errors="replace").decode()
    found = islice(regex(guard.regex).finditer(searchable), MAX_REGEX_MATCHES)
    return [
        (match.start(), match.end(), None if guard.fix is None else _expand(guard.fix, match, text))
        for match in found
    ]


def _expand(fix: str, match: Any, text: str) -> str:
    """`$1`, `${1}` and `\\1` all name a group."""

    def group(reference: re.Match[str]) -> str:
        number = int(reference[1] or reference[2])
        return text[slice(*match.span(number))] if number <= match.re.groups else reference[0]

    return re.sub(r"[$\\](\d)|\$\{(\d+)\}", group, fix)


def apply(text: str, edits: Iterable[tuple[int, int, str | None]]) -> tuple[str, list[int]]:
    """The text with these edits made, and which were. Of two that overlap, the first is."""
    pieces, made, done = [], [], 0
    for at, (start, end, replacement) in enumerate(edits):
        if replacement is not None and start >= done:
            pieces += [text[done:start], replacement]
            made.append(at)
            done = end
    return "".join(pieces) + text[done:], made
