"""The separate changes between two versions of some code."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from lorebook.learn.trees import Node


class Change(NamedTuple):
    """One side is None for a statement that was only added or only removed."""

    old: Node | None
    new: Node | None
    absorbed: Node | None = None
    """The statement after the old one, if the new one stands for both."""


def changes(old: Node, new: Node) -> Iterator[Change]:
    if old.text == new.text:
        return
    if old.kind != new.kind or not old.children or not new.children:
        yield from [Change(old, new)] * (old.key != new.key)
        return
    runs = _differing(old, new)
    if old.is_block:
        yield from _moved_and_wrapped(runs)
        for olds, news in runs:
            yield from _statements(olds, news)
        return
    pairs = [pair for olds, news in runs for pair in zip(olds, news, strict=False)]
    aligned = all(len(olds) == len(news) for olds, news in runs) and all(
        a.raw.is_named() and b.raw.is_named() for a, b in pairs
    )
    # Arguments that only change places are one change; so are a callee and its arguments.
    swapped = {a.key for a, _ in pairs} & {b.key for _, b in pairs}
    if aligned and (len(pairs) == 1 or ((old.has_block or old.is_list) and not swapped)):
        for a, b in pairs:
            yield from changes(a, b)
    elif runs and old.key != new.key:
        yield Change(old, new)


def _differing(old: Node, new: Node) -> list[tuple[list[Node], list[Node]]]:
    a, b = ([child for child in node.children if child.text not in (",", ";")] for node in (old, new))
    # Most of a file is the same to the letter, and need not be taken apart.
    same = {child.text for child in a} & {child.text for child in b}
    first, second = [[child.text if child.text in same else child.key for child in side] for side in (a, b)]
    codes = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    return [(a[i:j], b[k:m]) for tag, i, j, k, m in codes if tag != "equal"]


def _moved_and_wrapped(runs: list[tuple[list[Node], list[Node]]]) -> Iterator[Change]:
    """A statement that gains a word such as `defer` often moves too. Such pairs are taken out of the runs."""
    added = {new.children[1].key: (new, news) for _, news in runs for new in news if len(new.children) == 2}
    for olds, _ in runs:
        for old in [each for each in olds if each.key in added]:
            new, news = added[old.key]
            if new in news and new.wraps(old):
                olds.remove(old)
                news.remove(new)
                yield Change(old, new)


def _statements(olds: list[Node], news: list[Node]) -> Iterator[Change]:
    """Each old statement with the new one most like it."""
    if len(olds) == len(news):
        for old, new in zip(olds, news, strict=True):
            yield from changes(old, new)
        return
    left, pairs, removed = list(news), [], []
    for old in olds:
        if folded := _folded(old, olds, news):
            yield folded
            continue
        likeness, at = max(((_likeness(old, new), -at) for at, new in enumerate(left[:30])), default=(0, 0))
        if likeness >= 0.4:
            pairs.append((old, left.pop(-at)))
        else:
            removed.append(old)
    added = {text for new in left for text in _leaves(new)}
    for old, new in pairs:
        absorbed = next((each for each in removed if each.previous is old and old.kind != new.kind), None)
        for change in [Change(old, new, absorbed)] if absorbed else changes(old, new):
            yield Change(change.old, None) if _has_moved_out(change, added) else change
    yield from (Change(old, None) for old in removed)
    yield from (Change(None, new) for new in left)


def _has_moved_out(change: Change, added: set[str]) -> bool:
    """What it seems to drop went into a new statement, so it is only half of a change."""
    lost = _leaves(change.old) - _leaves(change.new) if change.old and change.new else set()
    return bool(lost) and lost <= added


def _leaves(node: Node) -> set[str]:
    return {each.text for each in node.walk() if each.is_name or each.is_literal}


def _folded(old: Node, olds: list[Node], news: list[Node]) -> Change | None:
    """A call that stood alone, replaced by one with the same arguments inside another statement."""
    call = old.named[0] if len(old.named) == 1 and old.named[0].is_call else None
    if not call or not call.children[-1].named or len(news) >= len(olds) or len(news) > 3:
        return None
    before = "".join(each.text for each in olds)
    calls = (
        node
        for new in news
        for node in new.walk()
        if node.is_call and node.children and node.text not in before
    )
    twin = next((node for node in calls if node.children[-1].key == call.children[-1].key), None)
    return Change(call, twin) if twin else None


def _likeness(old: Node, new: Node) -> float:
    a, b = (set(re.findall(r"\w+", node.text)) for node in (old, new))
    return len(a & b) / max(len(a | b), 1)
