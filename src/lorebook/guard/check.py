"""`check`: paths, the whole repository, what is staged, or what a branch adds."""

from collections.abc import Sequence

from lorebook.errors import LorebookError
from lorebook.guard import rulebook, worktree_scan
from lorebook.guard.model import FIX_PASSES, Finding, Report, Touched, Unchecked
from lorebook.guard.rulebook import Rulebook
from lorebook.guard.scanner import Result, Scanner
from lorebook.recall.catalog import Catalog

"""A match inside another is fixed on a later pass."""


def run(catalog: Catalog, given: Sequence[str], staged: bool, since: str | None, fix: bool) -> Report:
    if staged and since is not None:
        raise LorebookError("Give either --staged or --since, not both.")
    rules, paths = rulebook.published(catalog, refresh=False), worktree_scan.resolve(catalog.project, given)
    touched: list[Touched] = []
    if staged or since is not None:
        from lorebook.guard.branch import Branch

        branch = Branch(catalog, rules, paths, since)
        scan, touched = branch.scan, branch.evidence()
    else:
        selected = worktree_scan.select(catalog.project, paths, Scanner(rules.guards).applying)
        scan = lambda: worktree_scan.scan(catalog, rules, selected)  # noqa: E731
    results = scan()
    fixed: list[Finding] = []
    for _ in range(FIX_PASSES if fix else 0):
        with catalog.project.lock():
            made = _fix(catalog, rules, results)
        if not made:
            break
        results, fixed = scan(), fixed + made
    return report(rules, results)._replace(fixed=fixed, evidence=touched)


def report(rules: Rulebook, results: dict[str, Result]) -> Report:
    made = Report([], list(rules.unchecked), [], [], [], len(results), len(rules.guards))
    for path, (matches, doubts) in results.items():
        made.unchecked.extend(Unchecked(None, path, doubt) for doubt in doubts)
        for match in matches:
            (made.suppressed if match.suppression else made.findings).append(rules.finding(path, match))
    return made


def _fix(catalog: Catalog, rules: Rulebook, results: dict[str, Result]) -> list[Finding]:
    from lorebook.guard import fixer

    root, scanner = catalog.project.root, Scanner(rules.guards)
    fixable = [
        path for path, result in results.items() if any(m.replacement is not None for m in result.matches)
    ]
    regular = worktree_scan.statuses(str(root), fixable)
    return [
        rules.finding(path, m)
        for path in regular
        for m in fixer.fix(root, path, scanner, results[path].matches)
    ]
