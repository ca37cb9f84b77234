"""The things that an entry tells its reader to do or not to do, and whether two of them are at odds."""

import re
from typing import NamedTuple

from lorebook.dream.similarity import words_of
from lorebook.entry.model import Entry

MOST = 16
# English is matched word by word, which is several times as fast as a pattern of alternatives.
_NOT = """
never not avoid avoids forbidden forbid prohibited disallowed banned cannot don't doesn't can't mustn't
shouldn't won't isn't aren't
"""
_NEGATIONS = frozenset(_NOT.split())
_DIRECTING = _NEGATIONS - {"not"} | {"always", "must", "should", "prefer"}
_URGING = frozenset(words_of("always must ever prefer required allowed may need please use doesn isn"))
_UNTELLING = _URGING | frozenset(words_of(_NOT))
_NEGATION_ZH = re.compile(
    "禁止|严禁|避免|切勿|勿|无需|[绝从永]不|不(?:允许|需要|应该?|可以?|[要得能许准必用再]|(?![同过断仅只少错然如管论足够]))"
)
_URGING_ZH = re.compile("必须|应[该当]?|务必|总是|始终|一律|永远|允许|可以|需要|鼓励|推荐|使用|一定要?")
_DIRECTING_ZH = re.compile(
    "必须|应[该当]|务必|一定要|总是|始终|一律|永远|允许|禁止|严禁|不[要得能应]|避免|切勿"
)
_INSTEAD = re.compile(" instead of | rather than | in place of |, not |而不是|而非|优于")
_CLAUSE_END = re.compile(r"[\n;；。，（）！？：|.!?:—–](?!而不是|而非)(?:(?<![.!?:])|(?=\s|$))")
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)|<!--.*?-->")
_OPPOSITES = """
enable disable, before after, tabs spaces, single double, allow deny, include exclude, sync async,
public private, synchronous asynchronous, uppercase lowercase, absolute relative, rebase merge,
mutable immutable, required optional, true false, snake camel, explicit implicit,
启用 禁用, 之前 之后, 同步 异步, 开启 关闭, 显式 隐式
"""
_OPPOSED = [pair.split() for pair in _OPPOSITES.split(",")]
_SAME_SUBJECT = 0.7


class Statement(NamedTuple):
    text: str
    terms: str
    """With spaces between. A library has too many statements for each to keep a set."""
    forbids: bool


def of(entry: Entry) -> list[Statement]:
    """From its title and clauses, and from the sentences of its body that are worded as rules."""
    headline = clauses(f"{entry.title}\n{entry.text('do')}\n{entry.text('description')}")
    rules = [clause for clause in clauses(entry.body[:10_000]) if _directs(clause)][:MOST]
    found = [each for clause in clauses(entry.text("dont")) for each in read(clause, forbids=True)]
    return found + [each for clause in dict.fromkeys(headline + rules) for each in read(clause)]


def clauses(text: str) -> list[str]:
    found = (clause.strip(" \t-*>#") for clause in _CLAUSE_END.split(_CODE.sub("", text)))
    return [clause for clause in found if 4 <= len(clause) <= 300]


def _plain(clause: str) -> str:
    return clause.lower().replace("*", "").replace("’", "'").replace("no longer", "not")


def _directs(clause: str) -> bool:
    text = _plain(clause)
    if text.startswith(("use ", "do not ")) or not _DIRECTING.isdisjoint(text.split()):
        return True
    return not text.isascii() and bool(_DIRECTING_ZH.search(text))


def read(clause: str, forbids: bool = False) -> list[Statement]:
    """`Use A instead of B` says two things: do A, and do not B."""
    text = _plain(clause)
    parts = _INSTEAD.split(text.replace(" over ", " instead of ") if "prefer" in text else text, 1)
    found = []
    for part, negated in zip(parts, (forbids, not forbids), strict=False):
        negations = len(_NEGATIONS.intersection(part.split())) + part.startswith("no ")
        if not part.isascii():
            part, more = _NEGATION_ZH.subn(" ", part)
            part, negations = _URGING_ZH.sub(" ", part), negations + more
        terms = sorted(set(words_of(part)) - _UNTELLING)
        if terms and negations < 2:
            found.append(Statement(clause, " ".join(terms), negated or bool(negations)))
    return found


def are_opposed(one: Statement, other: Statement) -> bool:
    ones, others = set(one.terms.split()), set(other.terms.split())
    shared, overlap = len(ones & others), len(ones & others) / len(ones | others)
    first, second = _plain(one.text), _plain(other.text)
    if one.forbids == other.forbids:
        return shared >= 2 and overlap >= 0.4 and not one.forbids and _differ_in_a_choice(first, second)
    if overlap >= _SAME_SUBJECT and shared >= 2:
        return True
    # A subject of one word, or one that only partly overlaps, counts only where both sides insist.
    insist = first != second and all(_directs(each) or _INSTEAD.search(each) for each in (first, second))
    return insist and (overlap == 1 or (overlap >= 0.5 and shared == min(len(ones), len(others)) >= 3))


def _differ_in_a_choice(first: str, second: str) -> bool:
    """The same words, but for a number or one of a pair of opposites."""
    if first == second:
        return False
    if re.sub(r"\d+", "0", first) == re.sub(r"\d+", "0", second):
        return _directs(first)
    return any(
        word in first and opposite in second and words_of(first.replace(word, opposite)) == words_of(second)
        for pair in _OPPOSED
        for word, opposite in (pair, pair[::-1])
    )
