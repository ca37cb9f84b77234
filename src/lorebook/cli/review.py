"""`review`: the queue of drafts, one key press to a decision."""

import sys

from lorebook.book import Lorebook
from lorebook.cli import entry_view
from lorebook.cli.command import JSON, Args, command
from lorebook.cli.editor import open_editor
from lorebook.cli.output import count, emit, name_problems, note, say
from lorebook.errors import LorebookError, NotFound

_KEYS = "[a]pprove  [r]eject  [e]dit  [s]kip  [q]uit"


@command(JSON)
def review(book: Lorebook, args: Args) -> None:
    ids = book.queue()
    name_problems(book)
    if args.json:
        emit({"drafts": list(book.review())})
    elif not ids:
        note("No drafts are waiting.")
    elif sys.stdin.isatty() and sys.stdout.isatty():
        _interact(book, ids)
    else:
        _summarise(book)


def _summarise(book: Lorebook) -> None:
    for draft in book.review():
        say(f"{draft.state:8} {draft.quality:.2f}  {draft.title}  @{draft.id}")
        if draft.diff:
            say(draft.diff)
        entry_view.findings(draft, indent="    ")
    note("Decide with `lorebook approve ID` or `lorebook reject ID`, or run this in a terminal.")


def _interact(book: Lorebook, ids: list[str]) -> None:
    decided = 0
    for place, id in enumerate(ids, 1):
        say((f"\n── {place} of {len(ids)} " + "─" * 50, "dim"))
        key = _judge(book, id)
        if key == "q":
            break
        decided += key != "s"
    say(f"\nDecided on {count(decided, 'draft')}; {len(book.queue())} left.")


def _judge(book: Lorebook, id: str) -> str:
    """Show the draft, and again after each edit or refusal, until it is dealt with."""
    while True:
        try:
            shown = book.show(id, count_use=False)
            if not shown.draft:
                return "s"  # someone else has decided meanwhile
            entry_view.show(shown)
            key = _key()
            if key == "a":
                book.approve(id, digest=shown.draft.digest)
                say(("Published.", "green"))
            elif key == "r":
                book.reject(id, input("Reason (optional): ").strip())
                say(("Rejected.", "yellow"))
            elif key == "e":
                open_editor(book, id)
                continue
            return key
        except NotFound:
            return "s"
        except EOFError:
            return "q"
        except LorebookError as error:
            say((f"{error}\n", "red"))


def _key() -> str:
    import click

    say((_KEYS, "bold"))
    sys.stdout.flush()
    while (key := click.getchar().lower()) not in ("a", "r", "e", "s", "q"):
        continue
    return key
