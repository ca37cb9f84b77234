"""What an entry rests on: the code that it cites, and its own history."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lorebook.code import git, sources
from lorebook.entry import secrets
from lorebook.entry.model import Entry
from lorebook.library.layout import Library
from lorebook.recall.verification import Sources

MAX_SOURCES, MAX_LINES, MAX_COMMITS = 10, 30, 20


class Cited(NamedTuple):
    source: str
    fault: str
    first_line: int
    lines: list[str]
    more_lines: int


class Commit(NamedTuple):
    hash: str
    author: str
    date: str
    subject: str


def cited(library: Library, entry: Entry) -> list[Cited]:
    code, found = Sources(library.root), []
    for source in sources.in_repository(entry.items("sources"))[:MAX_SOURCES]:
        fault = code.fault(source)
        first, lines = (0, []) if fault else code.examiner.lines(source)
        shown = (
            secrets.redact("\n".join(line[:300] for line in lines[:MAX_LINES])).split("\n") if lines else []
        )
        found.append(Cited(source, fault, first, shown, max(0, len(lines) - MAX_LINES)))
    return found


def history(library: Library, file: Path) -> list[Commit]:
    root = library.root
    options = (f"-{MAX_COMMITS}", "--follow", "--format=%h%x00%an%x00%as%x00%s")
    with suppress(git.GitError):  # it may be in no repository
        said = git.run(root, "log", "-z", *options, "--", os.path.relpath(file, root))
        words = said.decode(errors="replace").split("\0")
        return [Commit(*words[at : at + 4]) for at in range(0, len(words) - 1, 4)]
    return []
