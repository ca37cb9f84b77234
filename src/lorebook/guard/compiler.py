"""Reads a guard's specification, and proves it on its own examples before it may run."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from lorebook.code import fragments, globs, languages, syntax
from lorebook.entry.model import Entry
from lorebook.entry.values import split_list
from lorebook.errors import LorebookError
from lorebook.guard import patterns, rewriting, search
from lorebook.guard.model import METAVARIABLE, SEVERITIES, Guard

KEYS = (
    "language",
    "pattern",
    "rule",
    "regex",
    "where",
    "whole",
    "constraints",
    "utils",
    "transform",
    "fix",
    "severity",
    "message",
    "paths",
    "except",
    "bad",
    "good",
)
MAX_LENGTH = 20_000
_WITHOUT_DOLLARS = ("python", "go", "c", "cpp", "java", "lua", "zig")
_UNPROVED = "the pattern does not parse as {}; if it should, add a `bad` example"
_TEXT_FILES = """
sql toml vue svelte astro xml proto graphql ini cfg env txt rst scss less r pl m mm gradle ps1
dockerfile makefile
"""
_SEVERITY_WORDS = {"warn": "warning", "note": "info", "hint": "info"}


class BadGuard(LorebookError):
    """A guard that cannot be trusted to run."""


class Compiled(NamedTuple):
    guard: Guard | None
    fault: str = ""
    """Why the guard cannot run or, if it can, why its fix was dropped."""


def compile_guard(spec: dict[str, Any], entry: Entry) -> Compiled:
    try:
        guard = _build(spec, entry)
    except BadGuard as error:
        return Compiled(None, str(error))
    fault = _fix_fault(guard, examples(spec, "bad")) if guard.fix is not None else ""
    return Compiled(guard._replace(fix=None) if fault else guard, fault)


def examples(spec: dict[str, Any], key: str) -> list[str]:
    value = spec.get(key) or []
    found = [value] if isinstance(value, str) else value
    if not isinstance(found, list) or not all(isinstance(each, str) for each in found):
        raise BadGuard(f"`{key}` must be code as text, or a list of such; put it in quotes")
    return [each.strip("\n") for each in found]


def _text(spec: dict[str, Any], key: str) -> str:
    value = spec.get(key) or ""
    if not isinstance(value, str):
        raise BadGuard(f"`{key}` must be text; put it in quotes")
    return value


def _list(spec: dict[str, Any], key: str) -> list[str]:
    return [item for each in examples(spec, key) for item in split_list(each)]


def _build(spec: dict[str, Any], entry: Entry) -> Guard:
    if unknown := [key for key in spec if key not in KEYS]:
        raise BadGuard(f"`{unknown[0]}` is not a key of a guard; the keys are: {', '.join(KEYS)}")
    if sum(bool(spec.get(key)) for key in ("pattern", "rule", "regex")) != 1:
        raise BadGuard("it needs exactly one of `pattern`, `rule` and `regex`")
    if len(str(spec)) > MAX_LENGTH:
        raise BadGuard(f"it is longer than {MAX_LENGTH:,} characters")
    severity = _text(spec, "severity").lower() or "warning"
    severity = _SEVERITY_WORDS.get(severity, severity)
    if severity not in SEVERITIES:
        raise BadGuard(f"`severity` must be one of: {', '.join(SEVERITIES)}")
    paths = _list(spec, "paths") or entry.items("paths")
    fix = None if spec.get("fix") is None else _text(spec, "fix").rstrip("\n")
    # In YAML's double quotes, `\b` is a backspace.
    regex = _text(spec, "regex").rstrip("\n").replace("\b", "\\b")
    reach = globs.translate(paths), globs.translate(_list(spec, "except"))
    guard = Guard(entry.id, severity, _text(spec, "message"), [], {}, [[]], regex, fix, *reach)
    named = [
        languages.canonical(name) for name in _list(spec, "language") or split_list(entry.text("language"))
    ]
    if guard.regex:
        if unknown := [
            name for name in named if name not in (*languages.EXTENSIONS, *_TEXT_FILES.split(), "text")
        ]:
            raise BadGuard(f"the language {unknown[0]} is not known; give `paths` instead")
        return _regex_guard(guard._replace(languages=[] if "text" in named else _with_dialects(named)), spec)
    return _syntax_guard(guard, spec, named or _implied(paths))


def _implied(paths: list[str]) -> list[str]:
    endings = (ending for path in paths for ending in re.split(r"[{},]", path.rpartition(".")[2]))
    return [*dict.fromkeys(filter(None, (languages.of_path(f"x.{ending}") for ending in endings)))]


def _with_dialects(named: list[str]) -> list[str]:
    return [*dict.fromkeys([*named, *(["tsx"] if "typescript" in named else [])])]


def _regex_guard(guard: Guard, spec: dict[str, Any]) -> Guard:
    try:
        search.regex(guard.regex)
    except ValueError as error:
        raise BadGuard(
            f"the regex is not valid in RE2, which has no lookaround or backreferences: {error}"
        ) from None
    _prove(lambda code: bool(search.regex_matches(guard, code)), spec)
    return guard


def _syntax_guard(guard: Guard, spec: dict[str, Any], named: list[str]) -> Guard:
    if not named:
        raise BadGuard("it needs a `language`")
    if unknown := [name for name in named if name not in languages.EXTENSIONS]:
        raise BadGuard(f"the language {unknown[0]} cannot be parsed; use a `regex`")
    configs, faults = {}, []
    for language in _with_dialects(named):
        try:
            configs[language] = _config(spec, language)
        except BadGuard as error:
            faults += [error] if language in named else []
    # A pattern with JSX in it is TypeScript to its writer, though only .tsx files can hold it.
    if faults and not (named == ["typescript"] and configs):
        raise faults[0]
    pattern = spec.get("pattern")
    rule = {"pattern": pattern} if pattern else _parts(spec)["rule"]
    first = next(iter(configs))
    return guard._replace(
        languages=list(configs),
        configs=configs,
        words=patterns.needed_words(rule),
        pattern=patterns.natural(pattern, first) if isinstance(pattern, str) else "",
        whole=str(spec.get("whole")).lower() == "true",
        fix_is_loose=bool(guard.fix and re.search(rewriting.LOOSE, str(patterns.kind_of(guard.fix, first)))),
    )


def _parts(spec: dict[str, Any]) -> dict[str, Any]:
    """`rule` may be a rule, or a whole ast-grep configuration that holds one."""
    rule = spec.get("rule") or {}
    if not isinstance(rule, dict):
        raise BadGuard("`rule` must be a mapping, as in ast-grep's own rule files")
    whole = spec | rule if "rule" in rule else spec
    return {key: whole[key] for key in ("rule", "constraints", "utils", "transform") if whole.get(key)}


def _config(spec: dict[str, Any], language: str) -> dict[str, Any]:
    parts = _parts(spec)
    if isinstance(spec.get("pattern"), dict):
        parts["rule"] = {"pattern": spec["pattern"]}
    try:
        config: dict[str, Any] = patterns.adapt(parts, language)
    except TypeError:
        raise BadGuard("the rule is not valid: `all` must be a list") from None
    if "rule" not in config:
        config["rule"] = _best_reading(
            patterns.natural(_text(spec, "pattern"), language), config, examples(spec, "bad"), language
        )
    if spec.get("where"):
        config["rule"] = {"all": [config["rule"], patterns.adapt(spec["where"], language)]}
    whole = _text(spec, "pattern") if str(spec.get("whole")).lower() == "true" else ""
    _prove(lambda code: _finds(config, code, language, whole), spec)
    _finds(config, "", language)  # so that a rule with no example is at least valid
    return config


def _best_reading(pattern: str, config: dict[str, Any], bad: list[str], language: str) -> patterns.Rule:
    """For each example, the first reading that finds it."""
    if language in _WITHOUT_DOLLARS and (hole := re.search(r"""(?<!["'\w])\$+[a-z]\w*""", pattern)):
        raise BadGuard(f"write {hole[0]} as {hole[0].upper()}: holes are in capitals")
    readings = patterns.readings(pattern, language)

    def first(code: str, given: dict[str, Any]) -> patterns.Rule | None:
        return next((each for each in readings if _tries(given | {"rule": each}, code, language)), None)

    if patterns.is_ambiguous(pattern, language) and not (bad and language == "python"):
        return patterns.any_of([each for each in readings if _is_valid(each, language)])
    own = [
        code for code in patterns.examples_of(pattern, language) if not bad and not _is_broken(code, language)
    ]
    chosen = [first(code, config) for code in bad] or [
        next(filter(None, (first(code, {}) for code in own)), None)
    ]
    if None in chosen:
        _finds(config | {"rule": readings[-1]}, "", language)  # it may be invalid, which says more
        raise _missed(bad[chosen.index(None)]) if bad else BadGuard(_UNPROVED.format(language))
    return patterns.any_of([each for at, each in enumerate(chosen) if each and each not in chosen[:at]])


def _is_valid(rule: patterns.Rule, language: str) -> bool:
    try:
        return not _finds({"rule": rule}, "", language)
    except BadGuard:
        return False


def _is_broken(code: str, language: str) -> bool:
    return syntax.parse(_in_place(code, language), language).find(kind="ERROR") is not None


def _in_place(code: str, language: str) -> str:
    return code.join(fragments.surround(code, language))


def _tries(config: dict[str, Any], code: str, language: str) -> bool:
    try:
        return _finds(config, code, language)
    except BadGuard:
        return False


def _finds(config: Any, code: str, language: str, whole: str = "") -> bool:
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
    return any(syntax.span(node)[0] >= len(before) for node in found)


def _missed(code: str) -> BadGuard:
    return BadGuard(f"it does not match its own `bad` example, {code[:80]!r}")


def _prove(finds: Callable[[str], bool], spec: dict[str, Any]) -> None:
    for code in examples(spec, "bad"):
        if not finds(code):
            raise _missed(code)
    for code in examples(spec, "good"):
        if finds(code):
            raise BadGuard(f"it matches its own `good` example, {code[:80]!r}")


def _fix_fault(guard: Guard, bad: list[str]) -> str:
    language = "" if guard.regex else guard.languages[0]
    given = {found[2] for found in METAVARIABLE.finditer(str(guard.configs))} | set(
        guard.configs.get(language, {}).get("transform", ())
    )
    if (
        language
        and (
            unknown := [found[0] for found in METAVARIABLE.finditer(guard.fix or "") if found[2] not in given]
        )
        and language not in ("php", "bash")
    ):
        return f"its fix is not used, because the pattern has no {unknown[0]}"
    for code in bad:
        before = after = _in_place(code, language) if language else code
        for _ in range(5):
            spans = search.Searcher([guard]).spans(after, language, [0])[0]
            after = search.apply(after, [span[1:] for span in spans])[0]
        if any(span[3] is not None for span in spans):
            return "its fix is not used, because the guard would flag the result again"
        if language and syntax.faults(after, language) > syntax.faults(before, language):
            return "its fix is not used, because it breaks the syntax of the `bad` example"
    return ""
