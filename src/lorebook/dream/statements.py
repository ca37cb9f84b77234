"""The things that an entry tells its reader to do or not to do, and whether two of them are at odds."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lorebook.dream.similarity import words_of
from lorebook.entry.model import Entry
from lorebook.entry.prose import one_line

MOST = 16
_NEGATION = re.compile(
    r"(?i)\b(?:never|not|no longer|avoid\w*|forbid\w*|prohibit\w*|disallow\w*|banned|cannot|\w+n['’]t)\b"
    r"|^no\b|禁止|严禁|不要|不得|不能|不应该?|不可以?|不允许|不许|不准|不需要|不必|不用|无需|避免|切勿|勿"
    r"|绝不|从不|永不|不再|不(?![同过断仅只少错然如管论足够])"
)
_URGING = re.compile(
    r"(?i)\b(?:always|must|should|shall|ever|only|prefer|required?|allowed|may|need|please|us(?:e|ed|ing))\b"
    r"|必须|应该|应当|务必|总是|始终|一律|永远|允许|可以|需要|鼓励|推荐|使用|一定要?|应"
)
_DIRECTS = re.compile(
    r"(?i)\b(?:always|never|must|should|avoid|prefer|do not|don['’]t)\b|^use\b"
    r"|必须|应该|应当|务必|总是|始终|一律|永远|允许|禁止|严禁|不要|不得|不能|不应|避免|切勿"
)
_INSTEAD = re.compile(
    r"(?i)\b(?:instead of|rather than|in place of)\b|(?<=\w) over (?=\w)|, not\b|而不是|而非|优于"
)
_CLAUSE_END = re.compile(r"[\n;；。！？|]|[.!?:](?:\s|$)|：|\s[—–]+\s|——")
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)|<!--.*?-->")
_OPPOSITES = """
enable disable, before after, tabs spaces, single double, allow deny, include exclude, sync async,
public private, synchronous asynchronous, uppercase lowercase, absolute relative, rebase merge,
mutable immutable, required optional, true false, snake camel,
启用 禁用, 之前 之后, 同步 异步, 开启 关闭, 显式 隐式, explicit implicit
"""
_OPPOSED = [pair.split() for pair in _OPPOSITES.split(",")]
_SAME_SUBJECT = 0.7


class Statement(NamedTuple):
    text: str
    terms: frozenset[str]
    forbids: bool


def of(entry: Entry) -> list[Statement]:
    """From its title and clauses, and from the sentences of its body that are worded as rules."""
    said = [
        (entry.text("dont"), True),
        *((text, False) for text in (entry.title, entry.text("do"), entry.text("description"))),
    ]
    found = [each for text, forbids in said for clause in clauses(text) for each in read(clause, forbids)]
    for clause in clauses(entry.body[:10_000]):
        if len(found) < MOST and _DIRECTS.search(clause):
            found += read(clause)
    return found


def clauses(text: str) -> list[str]:
    found = (clause.strip(" \t-*>#") for clause in _CLAUSE_END.split(_CODE.sub("", text)))
    return [clause for clause in found if 4 <= len(clause) <= 300]


def read(clause: str, forbids: bool = False) -> Iterator[Statement]:
    """`Use A instead of B` says two things: do A, and do not B."""
    wanted, *unwanted = _INSTEAD.split(clause, 1)
    for part, negated in [(wanted, forbids), *((each, not forbids) for each in unwanted)]:
        bare, negations = _NEGATION.subn(" ", part)
        terms = frozenset(words_of(_URGING.sub(" ", bare)))
        if terms and negations < 2:
            yield Statement(one_line(clause), terms, negated or bool(negations))


def are_opposed(one: Statement, other: Statement) -> bool:
    shared = len(one.terms & other.terms)
    overlap = shared / len(one.terms | other.terms)
    if one.text == other.text and one.forbids == other.forbids:
        return False
    if one.forbids != other.forbids:
        return overlap >= _SAME_SUBJECT and (shared >= 2 or _are_reversed(one, other))
    return shared >= 2 and overlap >= 0.4 and not one.forbids and _differ_in_a_choice(one, other)


def _are_reversed(one: Statement, other: Statement) -> bool:
    return one.text != other.text and bool(_INSTEAD.search(one.text) and _INSTEAD.search(other.text))


def _differ_in_a_choice(one: Statement, other: Statement) -> bool:
    """The same words, but for a number or one of a pair of opposites."""
    first, second = one.text.lower(), other.text.lower()
    if first == second:
        return False
    if _DIRECTS.search(first) and re.sub(r"\d+", "0", first) == re.sub(r"\d+", "0", second):
        return True
    return any(
        word in first and words_of(first.replace(word, opposite)) == words_of(second) and opposite in second
        for pair in _OPPOSED
        for word, opposite in (pair, pair[::-1])
    )
