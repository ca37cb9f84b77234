"""What a draft's guards would flag in this repository today, and how often the code already complies."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from lorebook.entry.model import Entry
from lorebook.guard import check, rewriting, rulebook, specs, worktree_scan
from lorebook.guard.model import METAVARIABLE, Finding, Guard
from lorebook.guard.rulebook import Rulebook
from lorebook.guard.scanner import Result
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record

SAMPLES = 5


class Backtest(NamedTuple):
    flagged: int
    files: int
    followed: int | None
    """Places that already use the preferred form; None if the guards do not say what that is."""
    samples: list[Finding]


def run(catalog: Catalog, drafts: Sequence[Record]) -> dict[str, Backtest]:
    """By id, for those that have a guard that runs. The repository is read once for all."""
    rules = rulebook.of(catalog, [each for each in drafts if each.entry.fields.get("guards")])
    tried, own = {guard.entry for guard in rules.guards}, len(rules.guards)
    if not tried:
        return {}
    for entry in (each.entry for each in drafts if each.id in tried):
        rules.guards.extend(filter(None, (_preferred(spec, entry) for spec in entry.fields["guards"])))
    results = worktree_scan.scan(catalog, rules, worktree_scan.select(catalog.project, []), remember=False)
    matched = {path: result for path, result in results.items() if result.matches}
    return {id: _of_entry(id, rules, own, matched) for id in tried}


def _of_entry(id: str, rules: Rulebook, own: int, results: dict[str, Result]) -> Backtest:
    """The first `own` guards flag; the rest match the preferred forms."""
    followed, flagged = 0, {}
    for path, result in results.items():
        matches = [match for match in result.matches if rules.guards[match.guard].entry == id]
        flagged[path] = Result([match for match in matches if match.guard < own], [])
        starts = {match.start for match in flagged[path].matches}
        followed += len({match.start for match in matches} - starts)
    findings = check.report(rules, flagged).findings
    by_file = {finding.file: finding for finding in reversed(findings)}
    samples = list(dict.fromkeys([*reversed(by_file.values()), *findings]))[:SAMPLES]
    has_preferred = any(guard.entry == id for guard in rules.guards[own:])
    return Backtest(len(findings), len(by_file), followed if has_preferred else None, samples)


def _preferred(spec: dict[str, Any], entry: Entry) -> Guard | None:
    """A guard that matches what this one asks for."""
    from lorebook.guard import compiler

    guard = compiler.compile_guard(spec, entry).guard
    if not guard:
        return None
    bad, good = (specs.examples(spec, key)[:1] for key in ("bad", "good"))
    shared = {key: spec[key] for key in ("language", "paths", "except") if key in spec}
    if guard.regex:
        parts = re.split(r"[$\\]\d", guard.fix or "".join(good))
        form = {"regex": ".*?".join(map(re.escape, parts))} if any(map(str.strip, parts)) else {}
    else:
        pattern = guard.fix or (_generalised(guard, bad[0], good[0]) if bad and good else "")
        form = {"pattern": pattern} if METAVARIABLE.sub("", pattern).strip() else {}
    return compiler.compile_guard(shared | form, entry).guard


def _generalised(guard: Guard, bad: str, good: str) -> str:
    """The `good` example, with whatever the pattern captures in `bad` made a variable again.

    If it calls something else, with arguments of its own, then any such call follows the rule.
    """
    from lorebook.code import fragments, syntax

    language = guard.languages[0]
    config: Any = guard.configs[language]
    text = fragments.in_place(bad, language)
    node = syntax.parse(text, language).find(config)
    for variable in {found[0]: found for found in METAVARIABLE.finditer(str(config))}.values():
        if node and (value := rewriting.captured(node, variable[2], text)):
            good = re.sub(rf"(?<![\w$]){re.escape(value)}(?!\w)", variable[0], good)
    is_particular = re.search(r"""["']""", good) or not METAVARIABLE.search(good)
    return f"{guard.wrappers[0]}($$$)" if guard.wrappers and is_particular else good
