"""Opens an entry in the user's editor."""

import os
import sys

from lorebook.book import Lorebook
from lorebook.errors import LorebookError
from lorebook.library import files


def open_editor(book: Lorebook, id: str) -> None:
    """Edit a copy, so that what is typed is checked and redacted before it reaches the library."""
    import click

    source = book.source(id)
    if not _has_editor():
        raise LorebookError("Give the fields to change, such as --do TEXT, or set EDITOR.")
    try:
        edited = click.edit(source.text.encode(), require_save=False, extension=".md") or b""
    except click.ClickException as error:
        raise LorebookError(error.message) from None
    try:
        book.rewrite(source.id, files.decode(edited), source.digest)
    except LorebookError as error:
        kept = book.keep_unsaved(source.id, edited.decode(errors="replace"))
        raise LorebookError(f"Not saved: {error} Your text is in {kept}") from None


def _has_editor() -> bool:
    # On Windows, input from NUL counts as a terminal, so the output must be one too.
    is_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    return is_terminal or bool(os.environ.get("VISUAL") or os.environ.get("EDITOR"))
