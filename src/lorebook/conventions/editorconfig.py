"""The indent that an `.editorconfig` gives a file."""

import os
from fnmatch import fnmatchcase

from lorebook.code import globs

NAME = ".editorconfig"


def indent(text: str, path: str) -> str:
    options, applies = {}, False
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            applies = _covers(line[1:].rpartition("]")[0], path)
        elif applies:
            name, _, value = line.lower().partition("=")
            options[name.strip()] = value.strip()
    style, size = options.get("indent_style"), options.get("indent_size", "")
    if style == "tab":
        return "tab"
    return f"{size} spaces" if style == "space" and size.isdecimal() and len(size) == 1 else ""


def _covers(section: str, path: str) -> bool:
    return any(
        fnmatchcase(path if "/" in glob else os.path.basename(path), glob.lstrip("/").replace("**/", "*"))
        for glob in globs.expand(section[:500])
    )
