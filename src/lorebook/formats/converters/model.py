"""What a converter gives."""

import re
from typing import NamedTuple

NOTES = "notes"


class Converted(NamedTuple):
    text: str
    source: str = NOTES
    """The folder that it is filed in, unless the user names another."""
    title: str = ""
    address: str = ""
    warnings: tuple[str, ...] = ()


def fenced(code: str, language: str = "") -> str:
    """A code block that no run of backticks within it can close."""
    marker = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return "\n".join([marker + language, code.strip("\n"), marker])
