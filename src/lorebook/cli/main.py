"""The entry point: finds the command, and turns whatever it raises into an exit code."""

import gc
import os
import sys
from typing import TYPE_CHECKING, NoReturn

from lorebook import __version__
from lorebook.errors import LorebookError

if TYPE_CHECKING:
    from lorebook.cli.command import Args, Command, Parser

USER_ERROR, BUG, INTERRUPTED = 2, 3, 130

# Each command's module is imported only when that command is run.
COMMANDS = {
    "init": ("setup", "Make a library, import the rule files, and wire the agents in use"),
    "uninstall": ("agents", "Take Lorebook out of the hosts' files, and keep the library"),
    "status": ("setup", "Count the entries and name any problems"),
    "demo": ("demo", "Run the whole loop on a sample project in a temporary folder"),
    "add": ("writing", "Write an entry; it is a draft unless published"),
    "import": ("writing", "Turn rule files, skills, decision records and Markdown into drafts"),
    "capture": ("capturing", "File an article, paper, note or conversation under raw/, or grade one"),
    "distill": ("capturing", "List the raw material and experience that wait to be distilled"),
    "bootstrap": ("bootstrapping", "Brief an agent on where to look for this repository's rules"),
    "edit": ("writing", "Change an entry's fields, or open it in your editor"),
    "comment": ("writing", "Add a dated comment to an entry"),
    "move": ("organising", "Rename an entry or give it another role, and keep references working"),
    "role": ("organising", "List, create, use, split or merge roles"),
    "profile": ("organising", "List profiles and goals, or make one from a template"),
    "question": ("organising", "List, open or close questions"),
    "domains": ("organising", "List the standard domains, and those in use"),
    "mount": ("mounting", "Add, list, update or remove shared libraries"),
    "list": ("browsing", "List the entries in every state"),
    "show": ("browsing", "Print one entry in full"),
    "review": ("review", "Go through the drafts one by one"),
    "approve": ("deciding", "Publish drafts"),
    "reject": ("deciding", "Archive a draft, so that it is not proposed again"),
    "retire": ("deciding", "Archive a published entry"),
    "restore": ("deciding", "Return an archived entry to where it was"),
    "confirm": ("deciding", "Say that an entry still holds after the code that it cites changed"),
    "check": ("checking", "Run the published guards on the code"),
    "conventions": ("conventions", "Report what the code consistently does"),
    "learn": ("learning", "Turn a correction, a preference or git history into rules"),
    "corrections": ("learning", "List, explain or forget your corrections"),
    "share": ("learning", "Make one of your corrections a draft for the team"),
    "recall": ("recall", "Find the entries that answer a query"),
    "context": ("recall", "Print what an agent is told when a conversation starts"),
    "dream": ("dreaming", "Find what is broken, doubled, at odds or out of date in the library"),
    "brief": ("dreaming", "Print the active goals, what is new, what is stale and what waits"),
    "model": ("setup", "Install or repair the sentence model, or choose another"),
    "eval": ("evaluating", "Score recall on labelled queries"),
    "sync": ("agents", "Write the rule files and skills that hosts load"),
    "hook": ("agents", "Answer a host's hook; `init` wires this"),
    "mcp": ("agents", "Serve the library to an agent over stdio"),
    "serve": ("serving", "Serve the dashboard and the HTTP API on this machine"),
    "completion": ("setup", "Print the script that sets up shell completion"),
}


def main() -> NoReturn:
    # Most runs last milliseconds; collecting garbage and tidying up at exit would be a tenth of that.
    gc.set_threshold(100_000)
    code = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    finally:
        sys.stderr.flush()
        os._exit(code)


def run(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")  # type: ignore[union-attr]
    if sys.platform == "win32":
        _suit_windows()
    try:
        code = _dispatch(argv)
        sys.stdout.flush()
        return code
    except SystemExit as done:  # from --help
        return int(done.code or 0)
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except LorebookError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception:
        import traceback

        from lorebook.cli.output import note

        note(f"{traceback.format_exc()}\nThis is a bug in Lorebook {__version__}.")
        return BUG


def _suit_windows() -> None:
    # Or a git.exe in a cloned repository would be run in place of the real one.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    if sys.stdout.isatty() or sys.stderr.isatty():
        import colorama

        colorama.just_fix_windows_console()


def _fail(message: str) -> int:
    from lorebook.cli.output import note

    note(f"lorebook: {' '.join(message.split())}")
    return USER_ERROR


def _dispatch(argv: list[str]) -> int:
    # A hook runs at every tool call and must never exit 2, so it does without the argument parser.
    if argv[:1] == ["hook"] and "--help" not in argv and "-h" not in argv:
        from lorebook.agents import hook

        hook.run(*(argv[1:3] or [""]))
        return 0
    if "_ARGCOMPLETE" in os.environ:
        import argcomplete

        argcomplete.autocomplete(_full_parser(configured=True))
    if not argv or argv[0].startswith("-") or argv[0] == "help":
        parser = _full_parser(configured=False)
        parser.parse_args([word for word in argv[:1] if word != "help"])
        parser.print_help()
        return 0
    args = parse(argv[0], argv[1:])
    from lorebook.book import Lorebook

    return _load(argv[0]).run(Lorebook.open(), args) or 0


def parse(name: str, words: list[str]) -> "Args":
    from lorebook.cli.command import Parser

    if name not in COMMANDS:
        import difflib

        close = difflib.get_close_matches(name, COMMANDS, 1)
        advice = f"Did you mean `{close[0]}`?" if close else "See `lorebook --help`."
        raise LorebookError(f"{name!r} is not a command. {advice}")
    parser = Parser(prog=f"lorebook {name}", description=f"{COMMANDS[name][1]}.")
    _load(name).configure(parser)
    args, rest = parser.parse_known_args(words)
    # Words on both sides of an option need the slower parser, which also names a real slip.
    return parser.parse_intermixed_args(words) if rest else args


def _load(name: str) -> "Command":
    attribute = name if name not in ("import", "list", "eval") else f"{name}_"
    module = __import__(f"lorebook.cli.{COMMANDS[name][0]}", fromlist=[attribute])
    command: Command = getattr(module, attribute)
    return command


def _full_parser(configured: bool) -> "Parser":
    from lorebook.cli.command import Parser

    parser = Parser(prog="lorebook", description="Reviewed team knowledge for coding agents.")
    parser.add_argument("--version", action="version", version=f"lorebook {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary)
        if configured:
            _load(name).configure(subparser)
    return parser
