"""Declares a command: a function, and the arguments that it takes.

The parser is argparse. Importing click would take longer than a whole `recall` does.
"""

import argparse
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from lorebook.errors import LorebookError

if TYPE_CHECKING:
    from lorebook.book import Lorebook

Args = argparse.Namespace
Handler = Callable[["Lorebook", Args], int | None]


class Argument(NamedTuple):
    names: tuple[str, ...]
    options: dict[str, Any]


class Command(NamedTuple):
    run: Handler
    arguments: tuple[Argument, ...]

    def configure(self, parser: argparse.ArgumentParser) -> None:
        for names, options in self.arguments:
            action = parser.add_argument(*names, **options)
            if options.get("metavar") == "ID":
                action.completer = _complete_id  # type: ignore[attr-defined]


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # A fixed width spares importing shutil to measure the terminal.
        layout = lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=28, width=100)  # noqa: E731
        super().__init__(formatter_class=layout, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise LorebookError(f"{message} (see `{self.prog} --help`)")


def argument(*names: str, **options: Any) -> Argument:
    return Argument(names, options)


def flag(name: str, help: str) -> Argument:
    return argument(name, action="store_true", help=help)


def command(*arguments: Argument) -> Callable[[Handler], Command]:
    return lambda run: Command(run, arguments)


def expanded(names: Iterable[str]) -> list[str]:
    """Windows shells leave wildcards to the program."""
    return [path for name in names for path in _matching(name) or [name]]


def _matching(name: str) -> list[str]:
    if "*" not in name or os.path.lexists(name):
        return []
    from glob import glob

    return sorted(glob(name, recursive=True))


JSON = flag("--json", "print JSON")
ID = argument("id", metavar="ID", help="the entry's id")


def _complete_id(**_: Any) -> list[str]:
    from lorebook.book import Lorebook

    return sorted(Lorebook.open().project.library.ids())
