"""`bootstrap`."""

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, argument, command, flag
from lorebook.cli.output import emit, name_problems, say


@command(
    argument(
        "--done", action="extend", nargs="+", default=[], metavar="DIMENSION", help="mark it as studied"
    ),
    flag("--again", "forget what was marked, and start over"),
    JSON,
)
def bootstrap(book: Lorebook, args: Args) -> None:
    briefing = book.bootstrap(args.done, args.again)
    name_problems(book)
    if args.json:
        emit(briefing)
    else:
        say(briefing.text)
