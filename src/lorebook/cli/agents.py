"""`sync`, `uninstall`, `hook` and `mcp`."""

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, argument, command, flag
from lorebook.cli.output import emit, note, report_problems, say


@command(flag("--check", "change nothing, and exit 1 if anything is out of date"), JSON)
def sync(book: Lorebook, args: Args) -> int:
    result = book.sync(args.check)
    report_problems(result.problems)
    if args.json:
        emit(result)
    else:
        for verb, names in (("Wrote", result.written), ("Removed", result.removed)):
            for name in names:
                say(f"{'Out of date:' if args.check else verb} {name}")
    if not result.written and not result.removed and not result.problems:
        note("The rule files are up to date.")
    return int(bool(result.problems or (args.check and (result.written or result.removed))))


@command(JSON)
def uninstall(book: Lorebook, args: Args) -> None:
    result = book.uninstall()
    report_problems(result.problems)
    if args.json:
        emit(result)
        return
    for name in result.changed:
        say(f"Took Lorebook out of {name}")
    note("The library in .lorebook/ is kept.")


@command(
    argument("host", help="the agent that is calling"),
    argument("event", nargs="?", default="", help="if the payload does not name it"),
)
def hook(book: Lorebook, args: Args) -> None:
    from lorebook.agents.hook import run

    run(args.host, args.event)


@command()
def mcp(book: Lorebook, args: Args) -> None:
    from lorebook.agents.mcp import serve

    serve(book)
