"""`dream` and `brief`."""

from itertools import groupby
from typing import TYPE_CHECKING

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, argument, command, flag
from lorebook.cli.output import count, emit, note, say
from lorebook.dream.finding import Finding
from lorebook.entry.prose import opening
from lorebook.errors import LorebookError

if TYPE_CHECKING:
    from lorebook.dream.brief import Item
    from lorebook.dream.dreaming import Dream

_SHOWN = 5


@command(
    flag("--fix", "mend what is certain"),
    argument("--dismiss", nargs="+", metavar="KEY", help="keep these findings from coming back"),
    argument("--reason", default="", metavar="TEXT", help="with --dismiss: why"),
    flag("--all", f"print every finding, not {_SHOWN} of each kind"),
    argument("--format", choices=("text", "json", "markdown"), default="text", help="how to print"),
    JSON,
)
def dream(book: Lorebook, args: Args) -> int:
    form = "json" if args.json else args.format
    if args.reason and not args.dismiss:
        raise LorebookError("--reason goes with --dismiss.")
    if args.dismiss:
        if args.fix:
            raise LorebookError("Give either --fix or --dismiss.")
        found = book.dismiss(*args.dismiss, reason=args.reason)
        emit({"dismissed": found}) if form == "json" else say(f"Dismissed {count(len(found), 'finding')}.")
        return 0
    result = book.dream(args.fix)
    if form == "json":
        emit(result)
    elif form == "markdown":
        from lorebook.dream import report

        say(report.markdown(result).removesuffix("\n"))
    else:
        _print(result, None if args.all else _SHOWN)
    return int(bool(result.findings))


def _print(result: "Dream", most: int | None) -> None:
    from lorebook.dream.checks import CHECKS

    for finding in result.fixed:
        say(("mended ", "green"), (f"@{finding.entry} " * bool(finding.entry), "cyan"), finding.message)
    for name, grouped in groupby(result.findings, lambda each: each.check):
        found = list(grouped)
        say((f"{CHECKS[name].heading} ({len(found):,})", "bold"))
        for finding in found[:most]:
            _print_finding(finding)
        rest = len(found) - len(found[:most])
        say((f"  and {rest:,} more; --all prints them\n" if rest else "", "dim"))
    note(_summary(result))


def _summary(result: "Dream") -> str:
    others = (len(result.fixed), "mended"), (result.dismissed, "dismissed")
    parts = [
        count(len(result.findings), "finding"),
        *(f"{number:,} {word}" for number, word in others if number),
    ]
    summary = f"{', '.join(parts)}."
    if fixable := sum(each.fixable for each in result.findings):
        summary += f" --fix can mend {fixable:,}."
    return f"{summary} --dismiss KEY keeps one from coming back." if result.findings else summary


def _print_finding(finding: Finding) -> None:
    say(
        "  ",
        (f"@{finding.entry} " * bool(finding.entry), "cyan"),
        finding.message,
        (f"  [{finding.key}]", "dim"),
    )
    for line in finding.evidence[:_SHOWN]:
        say((f"    {' '.join(line.split())}", "dim"))
    say(("    $ ", "dim"), (finding.command, "green"))


@command(argument("--days", type=int, default=7, metavar="N", help="how far back is new (7)"), JSON)
def brief(book: Lorebook, args: Args) -> None:
    made = book.brief(args.days)
    if args.json:
        emit(made)
        return
    _section("Goals", made.goals, "lorebook profile")
    _section(f"New since {made.since}", made.new, "lorebook list")
    if made.findings:
        say((f"Stale ({len(made.findings):,})", "bold"))
    for finding in made.findings[:_SHOWN]:
        say((f"  @{finding.entry} ", "cyan"), finding.message, (f"  {finding.command}", "dim"))
    _section("Waiting for review", made.waiting, "lorebook review")
    _section("Open questions", made.questions, "lorebook question")
    if not any(made[1:]):
        note("Nothing is new, stale or waiting, and no goal is set.")


def _section(heading: str, items: "list[Item]", more: str) -> None:
    if items:
        say((f"{heading} ({len(items):,})", "bold"), (f"  {more}" * (len(items) > _SHOWN), "dim"))
    for each in items[:_SHOWN]:
        source = f" from {each.library}" * (each.library != "project")
        say(f"  {each.title}", (f"  @{each.id}", "cyan"), (source, "dim"))
        if each.summary and not each.summary.startswith(each.title[:40]):
            say((f"    {opening(each.summary, 110)}", "dim"))
