"""`check`."""

import os

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, argument, command, expanded, flag
from lorebook.cli.output import count, emit, note, say
from lorebook.guard.model import Finding, Report

_COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}


@command(
    argument("paths", nargs="*", metavar="PATH", help="files or folders; by default the whole repository"),
    flag("--staged", "only what the staged changes add"),
    argument("--since", metavar="REV", help="only what has been added since the branch left REV"),
    flag("--fix", "apply the guards' fixes"),
    flag("--strict", "also fail on warnings, and on anything unchecked"),
    argument("--format", choices=("text", "json", "sarif", "github"), default="text", help="how to print"),
    JSON,
)
def check(book: Lorebook, args: Args) -> int:
    report = book.check(
        list(map(os.path.abspath, expanded(args.paths))), staged=args.staged, since=args.since, fix=args.fix
    )
    form = "json" if args.json else args.format
    if form == "json":
        emit(report)
    elif form == "text":
        _print(report, args.fix)
    else:
        from lorebook.guard import formats

        # lorebook-ignore print-through-output: these are workflow commands, escaped where they are made
        emit(formats.sarif(report)) if form == "sarif" else print(formats.github(report), end="")
    if args.staged and report.fixed:
        note("The fixes are in the work tree. Stage them with `git add`.")
    return int(report.fails(args.strict))


def _print(report: Report, was_fixing: bool) -> None:
    advised = set()
    for finding in report.findings:
        print_finding(finding, advise=finding.entry not in advised)
        advised.add(finding.entry)
    for entry, file, reason in report.unchecked:
        say(("unchecked ", "yellow"), f"{f'@{entry} in ' if entry else ''}{file}: {reason}")
    for entry, source, state, detail in report.evidence:
        say((f"evidence {state} ", "yellow"), f"@{entry}: {source} {detail}")
    if report.evidence:
        note("If such an entry still holds, run `lorebook confirm ID`.")
    note(_summary(report, was_fixing))


def print_finding(finding: Finding, advise: bool) -> None:
    colour, number = _COLOURS[finding.severity], str(finding.line)
    place = f"{finding.file}:{finding.line}:{finding.column}"
    say((place, "bold"), (f" {finding.severity} ", colour), finding.message, (f"  @{finding.entry}", "cyan"))
    before = finding.source[: finding.column - 1]
    marked = finding.source[
        finding.column - 1 : finding.end_column - 1 if finding.end_line == finding.line else None
    ]
    say((f"  {number} | ", "dim"), finding.source.replace("\t", "    "))
    say((f"  {' ' * len(number)} | ", "dim"), " " * _width(before), ("^" * max(_width(marked), 1), colour))
    fix = None if finding.fix is None else finding.fix.replace("\n", "\n       ") or "(remove it)"
    for word, text in (("fix", fix), ("do", advise and finding.do), ("why", advise and finding.why)):
        if text:
            say((f"  {word}: ", "dim"), text)
    say("")


def _width(text: str) -> int:
    return (
        len(text) + 3 * text.count("\t") + (0 if text.isascii() else sum(each >= "\u2e80" for each in text))
    )


def _summary(report: Report, was_fixing: bool) -> str:
    if not report.guards and not report.unchecked:
        return "No published entry has a guard, so nothing was checked."
    parts = [count(len(report.findings), "finding")]
    numbers = {word: len(getattr(report, word)) for word in ("fixed", "suppressed", "unchecked")}
    parts += [f"{found:,} {word}" for word, found in numbers.items() if found]
    fixable = sum(finding.fix is not None for finding in report.findings)
    offer = f" {fixable:,} could not be fixed safely." if was_fixing else f" --fix can mend {fixable:,}."
    scope = f"{count(report.guards, 'guard')} on {count(report.files, 'file')}"
    return f"{scope}: {', '.join(parts)}.{offer * bool(fixable)}"
