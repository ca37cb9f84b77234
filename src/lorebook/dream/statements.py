"""The things that an entry tells its reader to do or not to do, and whether two of them are at odds."""

import re
from itertools import product
from typing import NamedTuple

from lorebook.dream.similarity import words_of
from lorebook.entry.model import Entry

MOST = 16
# English is matched word by word, which is several times as fast as a pattern of alternatives.
_NOT = """
never not avoid avoids avoidance prevent prevention forbidden forbid prohibited disallowed banned
cannot don't doesn't can't mustn't shouldn't won't isn't aren't
"""
_NEGATIONS = frozenset(_NOT.split())
_DIRECTING = _NEGATIONS - {"not"} | {"always", "must", "should", "prefer"}
_URGING = frozenset(words_of("always must ever prefer required allowed may need please use doesn isn"))
_UNTELLING = _URGING | frozenset(words_of(f"{_NOT} example pattern common pitfall following"))
_NEGATION_ZH = re.compile(
    "(?<![区特分级识类个性告差判辨])别(?![的人名处])|"
    "禁止|严禁|避免|切勿|勿|无需|[绝从永]不|不(?:允许|需要|应该?|可以?|[要得能许准必用再]|(?![同过断仅只少错然如管论足够]))"
)
_URGING_ZH = re.compile("必须|应[该当]?|务必|总是|始终|一律|永远|允许|可以|需要|鼓励|推荐|使用|一定要?")
_DIRECTING_ZH = re.compile(
    "必须|应[该当]|务必|一定要|总是|始终|一律|永远|允许|禁止|严禁|不[要得能应]|避免|切勿"
)
_INSTEAD = re.compile(" instead of | rather than | in place of |, not |而不是|而非|优于")
# What follows these is a purpose or an alternative, and the negation does not apply across them.
_ASIDE = re.compile(
    r"(?:^| )(?:to|helps?|and|this|which) (?:avoid|prevent)s? | in favou?r of | as they | because "
)
_CLAUSE_END = re.compile(r"[\n;；。，（）！？：|.!?:—–](?!而不是|而非)(?:(?<![.!?:])|(?=\s|$))")
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)|<!--.*?-->")
_WRAP = re.compile(r"\n(?<=[a-z,]\n) *(?=[a-z])")
_OPPOSITES = """
enable disable, before after, tabs spaces, single double, allow deny, include exclude, sync async,
public private, synchronous asynchronous, uppercase lowercase, absolute relative, rebase merge,
mutable immutable, required optional, true false, snake camel, explicit implicit, on off,
启用 禁用, 之前 之后, 同步 异步, 开启 关闭, 显式 隐式
"""
_OPPOSED = [pair.split() for pair in _OPPOSITES.split(",")]
_SAME_SUBJECT = 0.7
_SHORT_BODY = 400
_SUPPOSING = re.compile(
    r"^(?:if|when|once|without|otherwise|until|unless|because|since|so)\b|\bonly\b|如果|一旦|否则|因为|导致|只|会|[?？]"
)
_NUMBER = re.compile(r"\d+|\b(?:two|three|four|five|six|seven|eight|nine|ten)\b|[两三四五六七八九十]")
_AMOUNT = re.compile(r"0 ?(?:[a-z]+s\b|%|[次个秒天行])")


class Statement(NamedTuple):
    text: str
    terms: str
    """With spaces between. A library has too many statements for each to keep a set."""
    forbids: bool


def of(entry: Entry) -> list[Statement]:
    """From its title and clauses, and from the sentences of its body that are worded as rules."""
    headline = clauses(f"{entry.title}\n\n{entry.text('do')}\n\n{entry.text('description')}")
    rules = [clause for clause in clauses(entry.body[:10_000]) if _directs(clause)][:MOST]
    found = [each for clause in clauses(entry.text("dont")) for each in read(clause, forbids=True)]
    return found + [each for clause in dict.fromkeys(headline + rules) for each in read(clause)]


def stances(entry: Entry) -> list[Statement]:
    """As `of`, with every sentence of a short body, and without what it only supposes."""
    short = clauses(entry.body) if len(entry.body) <= _SHORT_BODY else []
    found = dict.fromkeys([*of(entry), *(each for clause in short for each in read(clause))])
    return [each for each in found if not _SUPPOSING.search(_plain(each.text))]


def clauses(text: str) -> list[str]:
    found = (clause.strip(" \t-*>#") for clause in _CLAUSE_END.split(_WRAP.sub(" ", _CODE.sub("", text))))
    return [clause for clause in found if 4 <= len(clause) <= 300]


def _plain(clause: str) -> str:
    return clause.lower().replace("*", "").replace("’", "'").replace("no longer", "not")


def _directs(clause: str) -> bool:
    text = _plain(clause)
    if text.startswith(("use ", "do not ")) or not _DIRECTING.isdisjoint(text.split()):
        return True
    return not text.isascii() and bool(_DIRECTING_ZH.search(text))


def takes_a_side(statement: Statement) -> bool:
    return statement.forbids or _directs(statement.text) or bool(_INSTEAD.search(statement.text))


def read(clause: str, forbids: bool = False) -> list[Statement]:
    """`Use A instead of B` says two things: do A, and do not B."""
    text = _ASIDE.split(_plain(clause))[0]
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


def disagreement(ones: list[Statement], others: list[Statement]) -> tuple[Statement, Statement] | None:
    """Between two entries that are known to be on one subject."""
    for one, other in product(ones, others):
        if one.forbids != other.forbids:
            if _echo(one, other) >= 0.5 and _stands_alone(one, others) and _stands_alone(other, ones):
                return one, other
        elif not one.forbids and _echo(one, other, 1) >= 0.5:
            is_shared = one in others or other in ones
            if not is_shared and _differ_in_a_choice(_plain(one.text), _plain(other.text)):
                return one, other
    return None


def _echo(one: Statement, other: Statement, fewest: int = 2) -> float:
    """The share of the shorter one's terms that both have."""
    ones, others = set(one.terms.split()), set(other.terms.split())
    shared = ones & others
    # A Chinese word of four characters makes three terms.
    words = sum(1 if term.isascii() else 2 / 3 for term in shared)
    return len(shared) / min(len(ones), len(others)) if round(words) >= fewest else 0


def _stands_alone(statement: Statement, others: list[Statement]) -> bool:
    """Nothing that the other entry says agrees with it as closely as something there opposes it."""
    agreeing, opposing = (
        max(
            (_echo(statement, each) for each in others if (each.forbids == statement.forbids) == same),
            default=0,
        )
        for same in (True, False)
    )
    return agreeing < opposing


def _differ_in_a_choice(first: str, second: str) -> bool:
    """The same words, but for a number or one of a pair of opposites."""
    if first == second:
        return False
    if (blank := _NUMBER.sub("0", first)) == _NUMBER.sub("0", second):
        return _directs(first) or bool(_AMOUNT.search(blank))
    return any(
        word in first
        and opposite in second
        and (swapped := re.sub(f"(?<![a-z]){word}", opposite, first)) != first
        and words_of(swapped) == words_of(second)
        for pair in _OPPOSED
        for word, opposite in (pair, pair[::-1])
    )
