"""Which files are read: a bounded sample that depends only on their paths."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from lorebook.code import foreign, languages

LANGUAGES = "python javascript typescript go rust java kotlin swift csharp ruby php c cpp"
_FILES, _FILES_A_LANGUAGE, _FILES_A_SUBTREE, _TESTS, _SUBTREES = 600, 250, 10, 30, 30

_RECORDINGS = ("snap", ".golden", ".expected", ".stderr")
_TEST_FOLDER = r"(?:(?i:_*(?:tests?|specs?|e2e|e2e[_-]tests?)_*)|[^/]*[a-z.]Tests?)"
_TEST = re.compile(
    rf"(?:^|/)(?:{_TEST_FOLDER}/|test_[^/]*$|(?:conf)?tests?\.\w+$)"
    r"|(?:[._-](?:test|spec|unittest)s?|Tests?)\.\w+$"
)
_MANIFESTS = (
    *("/package.json", "/go.mod", "/Cargo.toml", "/pyproject.toml", "/setup.py", "/pom.xml", "/build.gradle"),
    *("/build.gradle.kts", "/Package.swift", "/composer.json", ".csproj", ".gemspec"),
)
_CONTAINERS = ("packages", "apps", "services", "libs", "crates", "modules", "projects", "plugins")


class File(NamedTuple):
    path: str
    language: str
    subtree: str


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def own(paths: list[str]) -> list[str]:
    """Without what was vendored or built, or is only a test's input. Each folder is judged once."""
    folders, listed = list(map(_folder, paths)), set(paths)
    # Code that has its recorded output beside it is what a tool is tried on, and is odd on purpose.
    recorded = (path for path in paths if path.endswith(_RECORDINGS) and path.rpartition(".")[0] in listed)
    inputs = {folder for folder in set(map(_folder, recorded)) if is_test(f"{folder}/")}
    kept = {folder for folder in set(folders) - inputs if not foreign.FOLDER.search(f"{folder}/")}
    return [path for path, folder in zip(paths, folders, strict=True) if folder in kept]


def sample(paths: list[str], configs: list[str]) -> list[File]:
    roots = set(map(_folder, (*configs, *(path for path in paths if path.endswith(_MANIFESTS)))))
    grouped = _by_language(paths)
    quota = min(_FILES_A_LANGUAGE, _FILES // max(len(grouped), 1))
    folders = {_folder(path) for found in grouped.values() for path in found}
    subtrees = {folder: _subtree(folder, roots) for folder in folders}
    chosen: set[File] = set()
    for language, found in grouped.items():
        # Ordered by a hash, the sample is even, and a new file displaces at most one other.
        found.sort(key=lambda path: crc32(os.fsencode(path)))
        files = [File(path, language, subtrees[_folder(path)]) for path in found]
        chosen.update(files[:quota], islice((file for file in files if is_test(file.path)), _TESTS))
        chosen.update(_from_each_subtree(files))
    return sorted(chosen)


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def by_subtree(files: Iterable[File]) -> dict[str, list[File]]:
    grouped = defaultdict(list)
    for file in files:
        grouped[file.subtree].append(file)
    return grouped


def _from_each_subtree(files: list[File]) -> list[File]:
    largest = sorted(by_subtree(files).values(), key=len, reverse=True)[:_SUBTREES]
    return [file for group in largest for file in group[:_FILES_A_SUBTREE]]


def _by_language(paths: list[str]) -> dict[str, list[str]]:
    grouped, known = defaultdict(list), set(LANGUAGES.split())
    for path in paths:
        language = languages.of_path(path).replace("tsx", "typescript")
        if language in known and not foreign.NAME.search(path):
            grouped[language].append(path)
    headers = [path for path in grouped.get("c", ()) if path.endswith(".h")]
    if headers and len(grouped.get("cpp", ())) > len(grouped["c"]) - len(headers):
        grouped["cpp"] += headers
        grouped["c"] = [path for path in grouped["c"] if not path.endswith(".h")]
    return grouped


def _subtree(folder: str, roots: set[str]) -> str:
    """The nearest package, or else the top folder. Tests belong with the code around them."""
    root = folder
    while root and root not in roots:
        root = _folder(root)
    if root:
        return root
    parts = folder.split("/")
    return "" if is_test(f"{parts[0]}/") else "/".join(parts[: 2 if parts[0] in _CONTAINERS else 1])
