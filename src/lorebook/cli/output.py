"""Printing. Data goes to stdout and all else to stderr, and no entry's text can drive the terminal."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TextIO, TypeVar

from lorebook.book import Lorebook
from lorebook.entry.hidden import reveal
from lorebook.results import plain

T = TypeVar("T")

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_LONG_WORK = 40
_MAX_PROBLEMS = 10

Span = str | tuple[str, str]
"""Text, or text and its style."""


def say(*spans: Span, file: TextIO | None = None) -> None:
    file = file or sys.stdout
    coloured = file.isatty() and not os.environ.get("NO_COLOR")
    parts = []
    for span in spans:
        text, style = (span, "") if isinstance(span, str) else span
        parts.append(f"\x1b[{_STYLES[style]}m{reveal(text)}\x1b[0m" if style and coloured else reveal(text))
    line = "".join(parts)
    if os.environ.get("GITHUB_ACTIONS"):  # the runner obeys such lines, whoever wrote them
        line = re.sub(r"(?m)^([^\S\n]*+:)(?=:)|(##)(?=\[)", r"\1\2 ", line)
    file.write(line + "\n")


def note(*spans: Span) -> None:
    sys.stdout.flush()
    say(*spans, file=sys.stderr)


def emit(value: Any) -> None:
    print(json.dumps(plain(value)).replace("##[", "#\\u0023["))  # a workflow command, even within JSON


def count(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def report_problems(problems: Iterable[tuple[str, str]]) -> None:
    for path, reason in problems:
        note((f"{path}: {reason}", "yellow"))


def name_problems(book: Lorebook, drafts: bool = True) -> None:
    problems = book.problems(drafts)
    report_problems(problems[:_MAX_PROBLEMS])
    if len(problems) > _MAX_PROBLEMS:
        note(f"`lorebook status` names {len(problems) - _MAX_PROBLEMS} more.")


def progress(description: str) -> Callable[[Sequence[T]], Iterable[T]]:
    """Draws a bar on the terminal while a long sequence is worked through."""

    def track(items: Sequence[T]) -> Iterable[T]:
        if len(items) < _LONG_WORK or not sys.stderr.isatty():
            return items
        from rich import console, progress

        return progress.track(items, description, console=console.Console(stderr=True), transient=True)

    return track
