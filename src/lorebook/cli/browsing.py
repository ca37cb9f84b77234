"""`list` and `show`."""

from lorebook.book import Lorebook
from lorebook.cli import entry_view
from lorebook.cli.command import ID, JSON, Args, argument, command, flag
from lorebook.cli.output import emit, name_problems, note, say
from lorebook.entry.types import STATES, TYPES

_COLOURS = {
    "pending": "yellow",
    "staging": "yellow",
    "stale": "red",
    "active": "green",
    "provisional": "green",
}


@command(
    argument("--state", choices=STATES, metavar="STATE", help=f"one of: {', '.join(STATES)}"),
    argument("--type", choices=tuple(TYPES), metavar="TYPE", help="a type or a family"),
    JSON,
)
def list_(book: Lorebook, args: Args) -> None:
    rows = book.list(args.state, args.type)
    name_problems(book)
    if args.json:
        emit({"entries": rows})
        return
    width = max((len(row.type) for row in rows), default=0)
    for row in rows:
        state = f"{row.state:12}", _COLOURS.get(row.state, "dim")
        say(state, (f"{row.type:{width}}  ", "dim"), row.title, (f"  @{row.id}", "cyan"))
    if not rows:
        note("No entries. Write one with `lorebook add`, or bring some in with `lorebook import`.")


@command(ID, flag("--raw", "print the file as it is"), JSON)
def show(book: Lorebook, args: Args) -> None:
    shown = book.show(args.id)
    if args.json:
        emit(shown)
    elif args.raw:
        say(shown.text.removeprefix("\ufeff").rstrip())
    else:
        entry_view.show(shown)
