"""Tries a guard on its own examples, before it may run."""

import re
from collections.abc import Callable
from typing import Any

from ast_grep_py import SgNode

from lorebook.code import fragments, syntax
from lorebook.guard import patterns, rewriting, search
from lorebook.guard.model import FIX_PASSES, METAVARIABLE, Guard
from lorebook.guard.specs import BadGuard, Spec, examples

_WITHOUT_DOLLARS = ("python", "go", "c", "cpp", "java", "lua", "zig")
_UNPROVED = "the pattern does not parse as {}; if it should, add a `bad` example"


def best_reading(pattern: str, config: dict[str, Any], bad: list[str], language: str) -> patterns.Rule:
    """For each example, the first reading that finds it."""
    if language in _WITHOUT_DOLLARS and (hole := re.search(r"""(?<!["'\w])\$+[a-z]\w*""", pattern)):
        raise BadGuard(f"write {hole[0]} as {hole[0].upper()}: holes are in capitals")
    readings = patterns.readings(pattern, language)

    def first(code: str, given: dict[str, Any]) -> patterns.Rule | None:
        return next((each for each in readings if _tries(given | {"rule": each}, code, language)), None)

    if patterns.has_every_reading(pattern, language, bool(bad)):
        return patterns.any_of([each for each in readings if _is_valid(each, language)])
    own = [
        code for code in patterns.examples_of(pattern, language) if not bad and not _is_broken(code, language)
    ]
    chosen = [first(code, config) for code in bad] or [
        next(filter(None, (first(code, {}) for code in own)), None)
    ]
    if None in chosen:
        finds(config | {"rule": readings[-1]}, "", language)  # it may be invalid, which says more
        raise _missed(bad[chosen.index(None)]) if bad else BadGuard(_UNPROVED.format(language))
    return patterns.any_of([each for at, each in enumerate(chosen) if each and each not in chosen[:at]])


def _is_valid(rule: patterns.Rule, language: str) -> bool:
    try:
        return not finds({"rule": rule}, "", language)
    except BadGuard:
        return False


def _is_broken(code: str, language: str) -> bool:
    return syntax.parse(fragments.in_place(code, language), language).find(kind="ERROR") is not None


def _tries(config: dict[str, Any], code: str, language: str) -> bool:
    try:
        return finds(config, code, language)
    except BadGuard:
        return False


def finds(config: Any, code: str, language: str, whole: str = "") -> bool:
    return bool(matches(config, code, language, whole))


def matches(config: Any, code: str, language: str, whole: str = "") -> list[SgNode]:
    before, after = fragments.surround(code, language)
    try:
        found = syntax.parse(before + code + after, language).find_all(config)
    except Exception as error:  # ast-grep raises plain Exception for an unknown key
        cause = " ".join(str(error).split("Stack backtrace")[0].replace("Caused by:", "").split())
        advice = (
            "; a pattern is one statement, so use a `rule` with `follows`" if "Multiple AST" in cause else ""
        )
        raise BadGuard(f"the rule is not valid: {cause[:300].rstrip('.')}{advice}") from None
    found = [node for node in found if not whole or rewriting.is_whole(whole, node, before + code + after)]
    return [node for node in found if syntax.span(node)[0] >= len(before)]


def _missed(code: str) -> BadGuard:
    return BadGuard(f"it does not match its own `bad` example, {code[:80]!r}")


def on_examples(flags: Callable[[str], bool], spec: Spec) -> None:
    for code in examples(spec, "bad"):
        if not flags(code):
            raise _missed(code)
    for code in examples(spec, "good"):
        if flags(code):
            raise BadGuard(f"it matches its own `good` example, {code[:80]!r}")


def fix_fault(guard: Guard, bad: list[str]) -> str:
    """Why the guard's fix cannot be used, if it cannot."""
    language = "" if guard.regex else guard.languages[0]
    if language not in ("", "php", "bash") and (unknown := _unknown_holes(guard, language)):
        return f"its fix is not used, because the pattern has no {unknown[0]}"
    searcher = search.Searcher([guard._replace(needs=())])  # an example imports nothing
    for code in bad:
        before = after = fragments.in_place(code, language) if language else code
        for _ in range(FIX_PASSES):
            spans = searcher.spans(after, language, [0])[0]
            after = search.apply(after, [span[1:] for span in spans])[0]
        if any(span[3] is not None for span in spans):
            return "its fix is not used, because the guard would flag the result again"
        if language and syntax.faults(after, language) > syntax.faults(before, language):
            return "its fix is not used, because it breaks the syntax of the `bad` example"
    return ""


def _unknown_holes(guard: Guard, language: str) -> list[str]:
    captured = {found[2] for found in METAVARIABLE.finditer(str(guard.configs))}
    given = captured | set(guard.configs[language].get("transform", ()))
    return [found[0] for found in METAVARIABLE.finditer(guard.fix or "") if found[2] not in given]
