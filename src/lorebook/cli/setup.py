"""`init`, `model`, `status` and `completion`."""

from typing import TYPE_CHECKING

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, argument, command, flag
from lorebook.cli.output import count, emit, note, progress, report_problems, say
from lorebook.cli.writing import report_import
from lorebook.delivery.hosts import HOSTS
from lorebook.errors import LorebookError

if TYPE_CHECKING:
    from lorebook.delivery.beginning import Started


@command(
    argument(
        "--agent",
        action="append",
        metavar="HOST",
        choices=(*HOSTS, "none"),
        help=f"wire this host and not those detected: {', '.join(HOSTS)}, none",
    ),
    flag("--no-model", "do not download the sentence model; recall is lexical without it"),
    JSON,
)
def init(book: Lorebook, args: Args) -> None:
    note(("Reading rule files and git history ...", "dim"))
    result = book.init(args.agent and [name for name in args.agent if name != "none"], progress("Importing"))
    report_problems(result.problems)
    if not args.no_model:
        _install_model(book)
    if args.json:
        emit(result)
        return
    say(f"The library is in {book.project.library.folder}.")
    if result.imported or result.skipped:
        report_import(result.imported, result.skipped)
    else:
        say("There is nothing new to import from rule files such as AGENTS.md.")
    for each in result.learned:
        say(f"Drafted from git history: {each.sentence}")
    _report_wiring(result)
    _suggest(has_drafts=bool(book.queue()), is_wired=bool(result.agents))


def _suggest(has_drafts: bool, is_wired: bool) -> None:
    note("\nNext:")
    if has_drafts:
        note("  lorebook review              judge the drafts one by one (`approve --all` takes them all)")
    note('  lorebook add "A rule"        write one; with --pattern CODE, `check` and the hooks enforce it')
    note('  lorebook recall "a task"     see what an agent would get')
    if is_wired:
        note("  Ask your agent to use the lorebook-bootstrap skill, and it will draft rules from the code.")
    else:
        note("  lorebook init --agent HOST   wire a coding agent to the library")


def _report_wiring(result: "Started") -> None:
    import shutil

    from lorebook.delivery.wiring import WIRING

    for name in result.changed:
        say(f"Wrote {name}")
    for name in result.agents:
        say((f"{HOSTS[name].title} is wired. ", "bold"), WIRING[name].trust)
    if result.agents and not shutil.which("lorebook"):
        note(("`lorebook` is not on PATH, so the hooks do nothing yet. Install it with uv tool.", "yellow"))


def _install_model(book: Lorebook) -> None:
    note(("Setting up the sentence model ...", "dim"))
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
    model = f"The model is {result.model}." if result.recall == "hybrid" else result.model
    say(f"Recall is {result.recall}. {model}")
    for path, reason in result.problems:
        say((f"{path}: {reason}", "yellow"))
    say(f"Wired to: {', '.join(result.agents) or 'no agent'}")
    for fault in result.hook_faults:
        say((f"A hook failed: {fault}", "red"))
    if waiting := result.states.get("pending", 0) + result.states.get("staging", 0):
        note(f"{count(waiting, 'draft')} to judge: run `lorebook review`.")


@command(argument("shell", choices=("bash", "zsh", "fish", "powershell")))
def completion(book: Lorebook, args: Args) -> None:
    from argcomplete.shell_integration import shellcode

    # lorebook-ignore print-through-output: the script needs its control characters
    print(shellcode(["lorebook"], shell=args.shell))
