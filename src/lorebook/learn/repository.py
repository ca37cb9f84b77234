"""The code that a lesson is tried on: how much it would flag, how much complies, and where."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from lorebook.code import languages, symbols, syntax
from lorebook.code.languages import SCRIPTS
from lorebook.code.worktree import LIBRARY_FOLDER
from lorebook.guard import callees, search, worktree_scan
from lorebook.guard.model import METAVARIABLE
from lorebook.guard.scanner import Scanner
from lorebook.guard.specs import Spec
from lorebook.learn import guards
from lorebook.learn.names import Names
from lorebook.learn.trees import Node
from lorebook.library.project import Project

MAX_BYTES = 3_000_000
"""Of the files that could match, so that a trial takes about a second on any repository."""
ENOUGH = 15
_MAX_PARSED = 40
_DEFINED = r"{0}\b(?:(?<=[\w>*\])] {0})|(?<=\*{0})|(?<=def self\.{0}))(?<!return {0})(?<!defer {0})"


class Usage(NamedTuple):
    flagged: int
    followed: int

    @property
    def backs_it(self) -> bool:
        return self.followed >= ENOUGH and self.flagged * 20 <= self.followed


class Repository:
    def __init__(self, project: Project) -> None:
        self._project, self.root = project, project.root
        self._imports: dict[tuple[str, str], bool] = {}

    @cached_property
    def paths(self) -> list[str]:
        """In an order that is fixed but mixed, so that the first few are a fair sample."""
        listed = worktree_scan.select(
            self._project, [], lambda path: not path.startswith(f"{LIBRARY_FOLDER}/")
        )
        found = worktree_scan.statuses(str(self.root), listed)
        return sorted(found, key=lambda path: crc32(os.fsencode(path)))

    def imports(self, name: str, language: str) -> bool:
        """Whether some file that reads a member of this name has it from an import."""
        if (name, language) not in self._imports:
            users = self._parsed(name, rf"(?<![\w.$]){re.escape(name)}\.", language)
            self._imports[name, language] = any(Names(root).has_from_outside(name) for _, root in users)
        return self._imports[name, language]

    def defining(self, callee: str, language: str) -> list[str]:
        """The files that define what is called by this name."""
        name = callees.parts(callee)[-1]
        # A definition has a word before its name, which rules out most of the files that only call it.
        likely = _DEFINED.format(re.escape(name))
        return [
            path
            for path, root in self._parsed(name, likely, language)
            if any(
                callees.implements(
                    each.find(regex=f"^{re.escape(name)}$") or each, callee, path, root.language
                )
                for each in symbols.find(root.raw, name)
            )
        ]

    def _parsed(self, word: str, regex: str, language: str) -> Iterator[tuple[str, Node]]:
        files = self._sample(set(SCRIPTS if language in SCRIPTS else [language]), [[word.lower()]])
        texts = ((path, syntax.decode(data)) for path, data in files)
        for path, text in islice((each for each in texts if re.search(regex, each[1])), _MAX_PARSED):
            yield path, Node(syntax.parse(text, languages.of_path(path)), languages.of_path(path))

    def sites(self, specs: Sequence[Spec], limit: int = MAX_BYTES) -> list[list[str]]:
        """For each guard, the file of each of its matches, in the same sample of files."""
        compiled = (guards.compiled(spec, str(at)) for at, spec in enumerate(specs))
        running = [guard._replace(fix=None) for guard in compiled if guard]
        scanner, wanted = Scanner(running), {language for guard in running for language in guard.languages}
        found: list[list[str]] = [[] for _ in specs]
        for path, data in self._sample(wanted, [words for guard in running for words in guard.words], limit):
            for match in scanner.scan(path, data).matches:
                found[int(running[match.guard].entry)].append(path)
        return found

    def counts(self, specs: Sequence[Spec], limit: int = MAX_BYTES) -> list[int]:
        return list(map(len, self.sites(specs, limit)))

    def usage(self, guard: Spec, preferred: str) -> Usage:
        return Usage(*self.counts([guard, form(guard["language"], preferred)]))

    def _sample(
        self, wanted: set[str], any_of: list[list[str]], left: int = MAX_BYTES
    ) -> Iterator[tuple[str, bytes]]:
        needs = [[word.encode() for word in words] for words in any_of]
        for path in (each for each in self.paths if languages.of_path(each) in wanted):
            with open(os.path.join(self.root, path), "rb") as file:
                data = file.read(500_000)
            lower = data.lower()
            if any(all(word in lower for word in words) for words in needs):
                yield path, data
                if (left := left - len(data)) < 0:
                    return


def form(language: str, pattern: str) -> Spec:
    """A guard that counts a pattern. One that is only holes is no form at all."""
    has_words = search.words_of(METAVARIABLE.sub("", pattern))
    return {"language": language, "pattern": pattern if has_words else ""}
