"""Mines git for calls that the team replaced again and again, and never put back."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from lorebook.code import foreign, git, languages
from lorebook.guard import callees

MIN_SITES, MIN_FILES = 5, 3
_CODE = [
    name
    for name in languages.EXTENSIONS
    if name not in ("json", "yaml", "markdown", "html", "css", "hcl", "nix", "bash")
]
_CALLEE = re.compile(callees.CALLEE)
_DEFINITION = re.compile(
    r"\b(?:def|func|fn|fun|function|class|type|struct|enum|interface|object|define|macro_rules!)"
    r"\s+(?:\([^()]*\)\s*)?([\w$]+)"
    r"|^\s*(?:public|private|protected|static|internal)\b[^=(]*?([\w$]+)\("
    r"|^(?:\w++ ++)++\**+(\w+)\([^;]*$"  # as in C
    r"|\b(?:exports\.|const |var |let )([\w$]+) = (?:async )?(?:function|\()"
)
_KEYWORDS = "if for while switch catch return func function fn def class not and or in with assert new"
_NOT_CALLS = frozenset(_KEYWORDS.split())


class Site(NamedTuple):
    commit: str
    subject: str
    path: str
    before: str
    after: str


class Replacement(NamedTuple):
    language: str
    old: str
    new: str
    sites: list[Site]


def replacements(root: Path, seconds: float) -> list[Replacement]:
    """The likeliest first. History is read from the newest commit back, for at most so long."""
    sites: dict[tuple[str, str, str], list[Site]] = {}
    last_written: dict[tuple[str, str], Counter[str]] = {}
    order: dict[str, int] = {}
    for commit, subject, path, removed, added in _hunks(root, time.monotonic() + seconds):
        language = languages.of_path(path)
        order.setdefault(commit, len(order))
        for name in set(_calls(added)) - set(_calls(removed)):
            last_written.setdefault((language, name), Counter())[commit] += 1
        for before, after in _pairs(removed, added):
            old, new = (
                [name for name in _calls([a]) if name not in _calls([b])]
                for a, b in ((before, after), (after, before))
            )
            if len(old) == 1 and new and not _DEFINITION.search(before):
                sites.setdefault((language, old[0], new[0]), []).append(
                    Site(commit, subject, path, before, after)
                )

    def is_lasting(language: str, old: str, new: str, found: list[Site]) -> bool:
        newest = order[found[0].commit]
        since = sum(
            times for commit, times in last_written.get((language, old), {}).items() if order[commit] < newest
        )
        undone = len(sites.get((language, new, old), ()))
        return (
            len(found) >= MIN_SITES
            and len({site.path for site in found}) >= MIN_FILES
            and 5 * (since + undone) <= len(found)
        )

    lasting = [Replacement(*key, found) for key, found in sites.items() if is_lasting(*key, found)]
    return sorted(lasting, key=lambda each: -len({site.path for site in each.sites}))


def defined_in(line: str) -> list[str]:
    return [name for found in _DEFINITION.findall(line) for name in found if name]


def _other_words(line: str) -> set[str]:
    return set(re.findall(r"\w+", _CALLEE.sub("call", line)))


def _calls(lines: list[str]) -> list[str]:
    code = (
        re.sub(r'"(?:\\.|[^"\\])*+"', '""', line)
        for line in lines
        if not line.lstrip().startswith(("//", "*", "#", "/*"))
    )
    return [name for line in code for name in _CALLEE.findall(line) if name not in _NOT_CALLS]


def _pairs(removed: list[str], added: list[str]) -> Iterator[tuple[str, str]]:
    """Lines that took each other's place and are still much alike."""
    if len(removed) * len(added) > 2500:
        return
    words = [_other_words(line) for line in added]
    for at, before in enumerate(removed if added else ()):
        own = _other_words(before)
        best = (
            at
            if len(removed) == len(added)
            else max(range(len(added)), key=lambda each: len(own & words[each]))
        )
        if len(own & words[best]) >= 0.5 * len(own | words[best]):
            yield before.strip(), added[best].strip()


def _hunks(root: Path, deadline: float) -> Iterator[tuple[str, str, str, list[str], list[str]]]:
    options = (
        "-p",
        "-U0",
        "-M",
        "-w",
        "--no-merges",
        "--no-color",
        "--no-ext-diff",
        "--no-textconv",
        "--relative",
        "--no-prefix",
        "--format=%x00%h %s",
    )
    code = [f"*.{ending}" for name in _CODE for ending in languages.EXTENSIONS[name].split()]
    commit = subject = path = ""
    removed: list[str] = []
    added: list[str] = []
    with closing(git.lines(root, "--no-literal-pathspecs", "log", *options, "--", *code)) as log:
        for line in log:
            if line[:1] in "\0@d":
                if path and (removed or added):
                    yield commit, subject, path, removed, added
                removed, added = [], []
                path = path if line[:1] == "@" else ""
            if line[:1] == "\0":
                if time.monotonic() > deadline:
                    return
                commit, _, subject = line[1:].strip().partition(" ")
            elif line.startswith("+++ ") and not path and not added:
                name = line[4:].strip()
                is_foreign = foreign.FOLDER.search(name) or foreign.NAME.search(name)
                path = name if languages.of_path(name) in _CODE and not is_foreign else ""
            elif path and line[:1] in "+-" and len(line) < 400:
                (added if line[0] == "+" else removed).append(line[1:])
        if path and (removed or added):
            yield commit, subject, path, removed, added
