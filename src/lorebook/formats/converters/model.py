"""What a converter gives."""

from typing import NamedTuple

NOTES = "notes"


class Converted(NamedTuple):
    text: str
    source: str = NOTES
    """The folder that it is filed in, unless the user names another."""
    title: str = ""
    address: str = ""
    warnings: tuple[str, ...] = ()
