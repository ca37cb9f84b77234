"""`init`, `model`, `status`, `mcp` and `completion`."""

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, argument, command, flag
from lorebook.cli.output import count, emit, note, progress, say
from lorebook.cli.writing import report_import
from lorebook.errors import LorebookError


@command(flag("--no-model", "do not download the sentence model; recall is lexical without it"), JSON)
def init(book: Lorebook, args: Args) -> None:
    report = book.init(progress("Importing"))
    if not args.no_model:
        _install_model(book)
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


def _install_model(book: Lorebook) -> None:
    try:
        book.model(unasked=True)
        book.embed(progress("Embedding"))
    except LorebookError as error:
        note((f"{error} Recall is lexical until `lorebook model` is run.", "yellow"))


@command(argument("name", nargs="?", help="a Hugging Face name, a folder, or `none`"), JSON)
def model(book: Lorebook, args: Args) -> None:
    name = book.model(args.name)
    if book.project.initialised:
        book.embed(progress("Embedding"))
    emit({"model": name}) if args.json else say(f"The model is {name}.")


@command(JSON)
def status(book: Lorebook, args: Args) -> None:
    result = book.status()
    if args.json:
        emit(result)
        return
    say((result.root, "bold"), f": {count(sum(result.states.values()), 'entry')}")
    for state, number in result.states.items():
        say(f"  {number:6,} {state}")
    say(f"Recall is {result.recall}. {'The model is ' * (result.recall == 'hybrid')}{result.model}")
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
