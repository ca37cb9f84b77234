"""`init`, `status`, `mcp` and `completion`."""

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, argument, command
from lorebook.cli.output import count, emit, note, progress, say
from lorebook.cli.writing import report_import


@command(JSON)
def init(book: Lorebook, args: Args) -> None:
    report = book.init(progress("Importing"))
    if args.json:
        emit(report)
        return
    say(f"The library is in {book.project.library.folder}.")
    report_import(report)
    note("\nNext:")
    if report.imported:
        note("  lorebook review           judge the drafts one by one (`approve --all` takes them all)")
    else:
        note('  lorebook add "A rule of yours" --body "Why it holds." --publish')
    note('  lorebook recall "a task"  see what an agent would get')
    note("  lorebook mcp              the command to give your agent as an MCP server")


@command(JSON)
def status(book: Lorebook, args: Args) -> None:
    result = book.status()
    if args.json:
        emit(result)
        return
    say((result.root, "bold"), f": {count(sum(result.states.values()), 'entry')}")
    for state, number in result.states.items():
        say(f"  {number:6,} {state}")
    for path, reason in result.problems:
        say((f"{path}: {reason}", "yellow"))
    if waiting := result.states.get("pending", 0) + result.states.get("staging", 0):
        note(f"{count(waiting, 'draft')} to judge: run `lorebook review`.")


@command()
def mcp(book: Lorebook, args: Args) -> None:
    from lorebook.agents.mcp import serve

    serve(book)


@command(argument("shell", choices=("bash", "zsh", "fish", "powershell")))
def completion(book: Lorebook, args: Args) -> None:
    from argcomplete.shell_integration import shellcode

    print(shellcode(["lorebook"], shell=args.shell))
