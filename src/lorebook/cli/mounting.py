"""`mount`."""

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, argument, command, flag
from lorebook.cli.output import count, emit, note, progress, say
from lorebook.errors import LorebookError


@command(
    argument("source", nargs="?", help="a folder, or the address of a git remote"),
    argument("--name", default="", help="what results call it; by default the source's last part"),
    flag("--everywhere", "in all your projects, not only this clone"),
    argument("--update", nargs="?", const="", metavar="NAME", help="fetch this remote, or all"),
    argument("--remove", metavar="NAME", help="unmount it"),
    JSON,
)
def mount(book: Lorebook, args: Args) -> int:
    if sum(each is not None for each in (args.source, args.update, args.remove)) > 1:
        raise LorebookError("Give one of a source, --update and --remove.")
    if args.source is None and (args.name or args.everywhere):
        raise LorebookError("--name and --everywhere go with a source. --update and --remove take a name.")
    if args.remove is not None:
        note(f"Unmounted {book.unmount(args.remove).name}.")
    if args.source is not None:
        found = [book.mount(args.source, args.name, args.everywhere)]
    else:
        found = book.mounts() if args.update is None else book.update_mounts(args.update)
    if book.project.initialised and (args.source or args.update is not None):
        book.embed(progress("Embedding"))
    if args.json:
        emit({"mounts": found})
    for each in () if args.json else found:
        facts = [count(each.entries, "entry"), each.updated and f"fetched {each.updated[:10]}"]
        facts += ["in all projects"] if each.everywhere else []
        say((each.name, "bold"), f"  {each.source}", (f"  {', '.join(filter(None, facts))}", "dim"))
    problems = [each for each in found if each.problem]
    for each in problems:
        note((f"{each.name}: {each.problem}", "yellow"))
    if not found and args.remove is None:
        note("Nothing is mounted. Give a folder or a git remote.")
    return 2 if problems and args.update is not None else 0
