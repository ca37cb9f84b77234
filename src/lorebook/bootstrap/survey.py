"""Reads the code for what each file is about, and for how much of the rest leans on it.

Both come from identifiers alone, which works alike in every language and is quick for thousands of files.
"""

import math
import os
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple
from zlib import crc32

from lorebook.bootstrap import dimensions
from lorebook.bootstrap.dimensions import DIMENSIONS
from lorebook.code import languages
from lorebook.conventions import selection
from lorebook.conventions.checkout import Checkout
from lorebook.guard.scanner import is_generated

MAX_FILES = 2000
_MAX_BYTES = 20_000_000
_MAX_FILE_BYTES = 100_000
_ENOUGH = 3
"""So many distinct identifiers on a subject show that a file deals with it, and does not just mention it."""

_NOT_PROGRAMS = ("", "css", "html", "json", "markdown", "yaml")
_OTHER_PROGRAMS = (".vue", ".svelte", ".sql", ".m", ".mm", ".erl", ".clj", ".ml", ".fs", ".pl", ".r", ".jl")
_ASIDE = re.compile(r"(?i)(?:^|/)(?:examples?|samples?|demos?|docs?|benchmarks?|benches)/|\.d\.ts$")
_PACKAGE_FOLDERS = re.compile(r"(?:^|/)src/\w+/(?:java|kotlin|scala)/.*/")
_TEST_SUPPORT = re.compile(r"(?:^|/)(?:testing|test_?(?:utils?|helpers?)|(?!latest|contest)[a-z]{3,}test)/")
_TEST_CASES = re.compile(r"(?:^|/)test_[^/]*$|(?:[._-](?:test|spec)s?|Tests?)\.\w+$")
_TO_SPACES = bytes(byte if bytes([byte]).isalnum() or byte == ord("_") else 32 for byte in range(256))
_DEFINITION = re.compile(
    rb"\n(?:[ \t]*+(?:(?:public|internal|open|abstract|final|sealed|static|data|partial) )*+"
    rb"(?:class|interface|enum|struct|record|protocol|module|object)"
    rb"|(?:(?:export|default|async|abstract|pub(?:\(\w+\))?) )*+"
    rb"(?:class|interface|enum|struct|trait|type|def|func|fun|fn|function|const|defmodule)) ([A-Za-z]\w{2,}+)"
    rb"(?!\.)"  # a Kotlin extension defines nothing of the type that it extends
)
_PROTOTYPE = re.compile(rb"\n(?:\w++[ *]++){1,6}(\w{3,}+)\(")


class Source(NamedTuple):
    path: str
    about: dict[str, float]
    """For each dimension that it deals with, how much."""
    symbols: dict[str, str]
    """For some of those, a name that it defines, to start reading at."""
    users: int
    """The other files that use one of its names."""


class _File(NamedTuple):
    path: str
    stem: bytes
    is_test: bool
    names: set[bytes]
    defined: set[bytes]


def programs(paths: list[str]) -> list[str]:
    found = [
        path
        for path in paths
        if (languages.of_path(path) not in _NOT_PROGRAMS or path.lower().endswith(_OTHER_PROGRAMS))
        and "\n" not in path
    ]
    return [path for path in found if not _ASIDE.search(_place(path))] or found


def run(checkout: Checkout, paths: list[str], first: Collection[str], commits: Counter[str]) -> list[Source]:
    """Of more files than can be read: those in `first`, the most changed, and an even sample of the rest."""
    order = sorted(paths, key=lambda path: (path not in first, -commits[path], crc32(os.fsencode(path))))
    files, left = [], _MAX_BYTES
    for path in checkout.statuses(order[:MAX_FILES]):
        data = checkout.head(path, _MAX_FILE_BYTES).removeprefix(BOM_UTF8)
        if data.strip() and b"\0" not in data and not is_generated(data):
            files.append(_file(path, data))
        if (left := left - len(data)) < 0:
            break
    subjects = _subjects(set().union(*(file.names for file in files)))
    users, uses = _usage(files)
    return [
        Source(file.path, _about(file, subjects), _symbols(file, subjects, uses), users[file.path])
        for file in files
    ]


def _file(path: str, data: bytes) -> _File:
    defined = set(_DEFINITION.findall(b"\n" + data))
    if path.endswith((".h", ".hpp")):
        defined.update(_PROTOTYPE.findall(data))
    stem = os.fsencode(os.path.basename(path).partition(".")[0])
    is_test = selection.is_test(path) or bool(_TEST_SUPPORT.search(_place(path)))
    return _File(path, stem, is_test, set(data.translate(_TO_SPACES).split()), defined)


def _usage(files: list[_File]) -> tuple[Counter[str], Counter[bytes]]:
    """How many other files use each file, and each name that one file alone defines."""
    # A name that a test defines for itself must not hide the real one.
    owners = {
        is_test: _owners([each for each in files if each.is_test == is_test]) for is_test in (False, True)
    }
    owners[True] = {
        name: file
        for name, file in owners[True].items()
        if name not in owners[False] and not _TEST_CASES.search(file.path)
    }
    users: Counter[str] = Counter()
    uses: Counter[bytes] = Counter()
    for file in files:
        owner = owners[file.is_test]  # a test leans on everything, so it only counts for the helpers of tests
        used = [name for name in file.names & owner.keys() if _is_use(name, owner[name], file)]
        uses.update(used)
        users.update({owner[name].path for name in used})
    return users, uses


def _owners(files: list[_File]) -> dict[bytes, _File]:
    times = Counter(name for file in files for name in file.defined)
    return {name: file for file in files for name in file.defined if times[name] == 1}


def _is_use(name: bytes, owner: _File, user: _File) -> bool:
    """One plain word, such as `Value`, turns up everywhere, so the name of its file must be there too."""
    if owner is user:
        return False
    if b"_" in name or not (name[1:].islower() or name.isupper()):
        return True
    is_namesake = owner.stem.lower().strip(b"_") in (name.lower(), name.lower() + b"s")
    return not name.islower() and (is_namesake or owner.stem in user.names)


def _subjects(names: set[bytes]) -> dict[bytes, set[str]]:
    """The dimensions that each identifier speaks of, for those that speak of any."""
    of_word = {word: each.name for each in DIMENSIONS.values() for word in each.words.split()}
    found = {}
    for name in names:
        if said := dimensions.words(name.decode()) & of_word.keys():
            found[name] = {of_word[word] for word in said}
    return found


def _about(file: _File, subjects: dict[bytes, set[str]]) -> dict[str, float]:
    mentions = Counter(each for name in file.names & subjects.keys() for each in subjects[name])
    scale = math.sqrt(len(file.names) + 50)
    if file.is_test:
        return {"testing": (1 if _TEST_CASES.search(file.path) else 3) * (1 + mentions["testing"] / scale)}
    folder, name = os.path.split(os.path.splitext(_place(file.path))[0])
    in_name, in_folder = dimensions.words(name), dimensions.words(os.path.basename(folder))
    # A file that defines nothing usually just passes on the names of others.
    substance = 1.0 if file.defined else 0.5
    about = {"architecture": substance}
    for subject in mentions.keys() - {"testing"}:
        dimension = DIMENSIONS[subject]
        named = 2 * dimensions.is_named(dimension, in_name) + dimensions.is_named(dimension, in_folder)
        if mentions[subject] + named >= _ENOUGH:
            about[subject] = substance * (1 + named) * mentions[subject] / scale
    return about


def _symbols(file: _File, subjects: dict[bytes, set[str]], uses: Counter[bytes]) -> dict[str, str]:
    """The most used name on each subject, and the most used of all for the subjects that have no words."""
    chosen: dict[str, str] = {}
    if _TEST_CASES.search(file.path):
        return chosen
    for name in sorted((name for name in file.defined if uses[name]), key=lambda name: (-uses[name], name)):
        for subject in (*subjects.get(name, ()), "architecture", "testing"):
            chosen.setdefault(subject, name.decode())
    return chosen


def _place(path: str) -> str:
    """Without a JVM package's folders, such as com/example, which say nothing of what a file is for."""
    return _PACKAGE_FOLDERS.sub("/", path)
