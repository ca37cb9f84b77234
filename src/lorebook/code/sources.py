"""What an entry cites: `path`, `path#Symbol`, `path:10-20`, or a web address."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from lorebook.code.worktree import inside


class Source(NamedTuple):
    path: str
    symbol: str = ""
    lines: tuple[int, int] | None = None


def is_address(text: str) -> bool:
    return text.startswith(("http://", "https://"))


def parse(text: str) -> Source:
    text = text.strip().strip("`").replace("\\", "/").removeprefix("./")
    if span := re.fullmatch(r"(.+?)(?::L?|#L)(\d{1,9})(?:\s*[-–]\s*L?(\d{1,9}))?", text):
        return Source(span[1], lines=(int(span[2]), int(span[3] or span[2])))
    # The last `#` may belong to a folder, as in `C#/Program.cs`.
    if named := re.fullmatch(r"(.+?)(?:#|::)([^#/]+?)(?:\(\))?", text):
        return Source(named[1], named[2])
    return Source(text)


def fault(root: Path, text: str) -> str:
    """Why the source cannot be found, or nothing if it can."""
    source = parse(text)
    file = inside(root, source.path)
    if file is None:
        return "is outside the repository"
    if file == root or not os.path.exists(file):
        return "does not exist"
    if not source.symbol and not source.lines:
        return ""
    if not file.is_file():
        return "is a folder, so it has no symbols or lines"
    content = file.read_text("utf-8-sig", "replace")
    if source.lines and not 1 <= source.lines[0] <= source.lines[1] <= len(content.splitlines()):
        return f"names lines that the file does not have (it has {len(content.splitlines())})"
    if source.symbol and re.split(r"\.|::", source.symbol)[-1] not in content:
        return "names a symbol that is not in the file"
    return ""
