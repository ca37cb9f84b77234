"""`approve`, `reject`, `retire`, `restore` and `confirm`."""

from lorebook.book import Lorebook
from lorebook.cli.command import ID, JSON, Args, argument, command, flag
from lorebook.cli.output import count, emit, name_problems, note, progress, say
from lorebook.errors import LorebookError
from lorebook.review.decisions import Moved

_REASON = argument("--reason", default="", metavar="TEXT", help="kept with the entry")
_MAX_NAMED = 20


@command(
    argument("ids", nargs="*", metavar="ID", help="the drafts to publish"),
    flag("--all", "every draft that needs no closer look"),
    flag("--force", "even with hidden characters, or a revision of an entry that has changed"),
    JSON,
)
def approve(book: Lorebook, args: Args) -> None:
    if bool(args.ids) == args.all:
        raise LorebookError("Give either the ids of drafts or --all.")
    if args.all:
        result = book.approve_all(args.force, progress("Publishing"))
    else:
        result = book.approve(*args.ids, force=args.force)
    book.embed(progress("Embedding"))  # now, so that no hook has to
    name_problems(book, drafts=args.all)
    for held in result.held:
        note((f"Held back: {held.reason}", "yellow"))
    if args.json:
        emit(result)
    elif 0 < len(result.approved) <= _MAX_NAMED:
        for moved in result.approved:
            _report("Published", moved, args)
    elif not result.approved and not result.held:
        note("No drafts are waiting.")
    else:
        say(f"Published {count(len(result.approved), 'entry')}.")


@command(ID, _REASON, JSON)
def reject(book: Lorebook, args: Args) -> None:
    _report("Rejected", book.reject(args.id, args.reason), args)


@command(ID, _REASON, JSON)
def retire(book: Lorebook, args: Args) -> None:
    _report("Retired", book.retire(args.id, args.reason), args)


@command(ID, JSON)
def restore(book: Lorebook, args: Args) -> None:
    _report("Restored", book.restore(args.id), args)


@command(ID, JSON)
def confirm(book: Lorebook, args: Args) -> None:
    sources = book.confirm(args.id)
    if args.json:
        emit({"sources": sources})
        return
    for old, new in sources.items():
        say(f"Confirmed {new}" + (f", which was {old}" if new != old else ""))


def _report(verb: str, moved: Moved, args: Args) -> None:
    emit(moved) if args.json else say(f"{verb} ", (f"@{moved.id}", "cyan"), (f"  {moved.path}", "dim"))
