"""Reads a guard's specification: its keys, as an entry's front matter gives them."""

from typing import Any

from lorebook.entry.values import split_list
from lorebook.errors import LorebookError
from lorebook.guard.model import SEVERITIES

Spec = dict[str, Any]

KEYS = """
language pattern rule regex where whole constraints utils transform fix needs arguments severity message
paths except bad good
""".split()  # noqa: SIM905
MAX_LENGTH = 20_000
_SEVERITY_WORDS = {"warn": "warning", "note": "info", "hint": "info"}


class BadGuard(LorebookError):
    """A guard that cannot be trusted to run."""


def check_shape(spec: Spec) -> None:
    if unknown := [key for key in spec if key not in KEYS]:
        raise BadGuard(f"`{unknown[0]}` is not a key of a guard; the keys are: {', '.join(KEYS)}")
    if sum(bool(spec.get(key)) for key in ("pattern", "rule", "regex")) != 1:
        raise BadGuard("it needs exactly one of `pattern`, `rule` and `regex`")
    if len(str(spec)) > MAX_LENGTH:
        raise BadGuard(f"it is longer than {MAX_LENGTH:,} characters")


def text(spec: Spec, key: str) -> str:
    value = spec.get(key) or ""
    if not isinstance(value, str):
        raise BadGuard(f"`{key}` must be text; put it in quotes")
    return value


def examples(spec: Spec, key: str) -> list[str]:
    value = spec.get(key) or []
    found = [value] if isinstance(value, str) else value
    if not isinstance(found, list) or not all(isinstance(each, str) for each in found):
        raise BadGuard(f"`{key}` must be code as text, or a list of such; put it in quotes")
    return [each.strip("\n") for each in found]


def items(spec: Spec, key: str) -> list[str]:
    return [item for each in examples(spec, key) for item in split_list(each)]


def severity(spec: Spec) -> str:
    word = text(spec, "severity").lower() or "warning"
    if (found := _SEVERITY_WORDS.get(word, word)) not in SEVERITIES:
        raise BadGuard(f"`severity` must be one of: {', '.join(SEVERITIES)}")
    return found


def is_whole(spec: Spec) -> bool:
    return str(spec.get("whole")).lower() == "true"


def ast_grep_parts(spec: Spec) -> Spec:
    """`rule` may be a rule, or a whole ast-grep configuration that holds one."""
    rule = spec.get("rule") or {}
    if not isinstance(rule, dict):
        raise BadGuard("`rule` must be a mapping, as in ast-grep's own rule files")
    whole = spec | rule if "rule" in rule else spec
    return {key: whole[key] for key in ("rule", "constraints", "utils", "transform") if whole.get(key)}
