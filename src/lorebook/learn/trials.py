"""Tries a lesson on the repository: how much it would flag, how much complies, and where."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from lorebook.code import languages, syntax
from lorebook.entry.model import Entry
from lorebook.guard import compiler, search, worktree_scan
from lorebook.guard.model import METAVARIABLE
from lorebook.guard.scanner import Scanner
from lorebook.learn.lessons import Lesson, is_sound
from lorebook.learn.names import Names
from lorebook.learn.trees import Node
from lorebook.library.project import Project

MAX_BYTES = 3_000_000
"""Of the files that could match, so that a trial takes about a second on any repository."""
_ENOUGH, _SEVERAL, _MAX_PARSED = 15, 5, 40
_MAX_NARROWINGS = 2
"""For one edit, so that many changes take no longer than a few."""
_SCRIPTS = ("javascript", "typescript", "tsx")
_FUNCTIONS = (
    "function_definition",
    "function_declaration",
    "method_declaration",
    "method_definition",
    "function_item",
    "method",
)


class Usage(NamedTuple):
    flagged: int
    followed: int

    @property
    def backs_it(self) -> bool:
        return self.followed >= _ENOUGH and self.flagged * 20 <= self.followed


class Repository:
    def __init__(self, project: Project) -> None:
        self._project, self.root = project, str(project.root)
        self._narrowings = 0
        self._imports: dict[tuple[str, str], bool] = {}

    @cached_property
    def paths(self) -> list[str]:
        return sorted(worktree_scan.statuses(self.root, worktree_scan.select(self._project, [])))

    def imports(self, name: str, language: str) -> bool:
        """Whether some file that reads a member of this name has it from an import."""
        if (name, language) not in self._imports:
            used = re.compile(rf"(?<![\w.$]){re.escape(name)}\.")
            files = self._sample(set(_SCRIPTS if language in _SCRIPTS else [language]), [[name.lower()]])
            texts = ((languages.of_path(path), syntax.decode(data)) for path, data in files)
            users = islice((each for each in texts if used.search(each[1])), _MAX_PARSED)
            self._imports[name, language] = any(_has_import(name, *each) for each in users)
        return self._imports[name, language]

    def counts(self, specs: Sequence[dict[str, Any]], limit: int = MAX_BYTES) -> list[int]:
        """How often each guard matches, in the same sample of files."""
        compiled = [
            compiler.compile_guard(spec, Entry(str(at), "", "correction", {}, "")).guard
            for at, spec in enumerate(specs)
        ]
        guards = [guard._replace(fix=None) for guard in compiled if guard]
        scanner, found = Scanner(guards), [0] * len(guards)
        wanted = {language for guard in guards for language in guard.languages}
        for path, data in self._sample(wanted, [words for guard in guards for words in guard.words], limit):
            for match in scanner.scan(path, data).matches:
                found[match.guard] += 1
        each = iter(found)
        return [next(each) if guard else 0 for guard in compiled]

    def _sample(
        self, wanted: set[str], any_of: list[list[str]], left: int = MAX_BYTES
    ) -> Iterator[tuple[str, bytes]]:
        from zlib import crc32

        needs = [[word.encode() for word in words] for words in any_of]
        for path in sorted(
            (p for p in self.paths if languages.of_path(p) in wanted), key=lambda p: crc32(os.fsencode(p))
        ):
            with open(os.path.join(self.root, path), "rb") as file:
                data = file.read(500_000)
            lower = data.lower()
            if any(all(word in lower for word in words) for words in needs):
                yield path, data
                if (left := left - len(data)) < 0:
                    return

    def usage(self, guard: dict[str, Any], preferred: str) -> Usage:
        return Usage(*self.counts([guard, preferred_form(guard["language"], preferred)]))

    def narrowed(self, lesson: Lesson, text: str) -> Lesson:
        """If the code uses both forms a lot, it may use each in its own place. Then so should the rule."""
        guard = lesson.guards[0] if lesson.guards else {}
        if added := re.fullmatch(r"([\w.]+)\(\$\$\$A, (\w+ ?[=:]).*\)", lesson.preferred):
            return self._with_arity(lesson, added[1], added[2])
        if "pattern" not in guard or not preferred_form(lesson.language, lesson.preferred)["pattern"]:
            return lesson
        wanted = preferred_form(lesson.language, lesson.preferred) | {"whole": "true"}
        forms = [{key: guard[key] for key in guard if key not in ("bad", "good", "fix")}, wanted]
        places = [
            each for each in _places(lesson, text) if _holds(_within(forms[0], each[0]), text, lesson.line)
        ]
        if not places or self._narrowings == _MAX_NARROWINGS:
            return lesson
        self._narrowings += 1
        placed = (_within(form, each[0]) for each in places for form in forms)
        flagged, followed, *within = self.counts([*forms, *placed], MAX_BYTES // 2)
        for (where, words, example), still, kept in zip(places, within[::2], within[1::2], strict=True):
            shown = {"bad": example, "good": example.replace(lesson.bad, lesson.good)}
            narrow = [_within(guard, where) | shown, *(_within(each, where) for each in lesson.guards[1:])]
            if (
                min(flagged, followed) >= _ENOUGH
                and kept / followed >= max(0.5, 3 * still / flagged)
                and is_sound(narrow[0])
            ):
                return lesson._replace(sentence=f"{lesson.sentence} {words}", guards=narrow)
        return lesson

    def _with_arity(self, lesson: Lesson, callee: str, keyword: str) -> Lesson:
        """A call that is longer than any that names the argument may give it by position."""
        guard, call = lesson.guards[0], {"language": lesson.language, "pattern": f"{callee}($$$A)"}
        arguments = [
            {"has": {"field": "arguments", "has": {"nthChild": n, "not": {"regex": r"^\w+\s*[=:]"}}}}
            for n in range(1, 6)
        ]
        named = {"has": {"field": "arguments", "has": {"regex": f"^{re.escape(keyword)}"}}}
        found = self.counts([call | {"where": {"all": [named, each]}} for each in arguments])
        if found[0] < _SEVERAL or all(found):
            return lesson
        narrow = guard | {"where": {"all": [guard["where"], {"not": arguments[found.index(0)]}]}}
        return lesson._replace(guards=[narrow]) if is_sound(narrow) else lesson


def _has_import(name: str, language: str, text: str) -> bool:
    is_required = re.search(rf"\b{re.escape(name)}\s*=\s*require\(", text)
    return bool(is_required or Names(Node(syntax.parse(text, language), language)).import_of(name))


def _within(guard: dict[str, Any], place: dict[str, Any]) -> dict[str, Any]:
    return guard | {"where": {"all": [guard["where"], place]} if "where" in guard else place}


def preferred_form(language: str, pattern: str) -> dict[str, Any]:
    """A pattern that is only holes is no form at all."""
    return {
        "language": language,
        "pattern": pattern if search.words_of(METAVARIABLE.sub("", pattern)) else "",
    }


def _places(lesson: Lesson, text: str) -> Iterator[tuple[dict[str, Any], str, str]]:
    """Conditions that may tell one use from another, each in words and with code that meets it."""
    root = syntax.parse(text, lesson.language)
    node = next(
        (each for each in root.find_all(kind=lesson.kind) if each.range().start.line + 1 == lesson.line), None
    )
    ancestors = node.ancestors() if node else []
    for outer in (each for each in ancestors[:3] if "clause" in each.kind() or "statement" in each.kind()):
        yield (
            {"inside": {"kind": outer.kind(), "stopBy": "end"}},
            f"within {outer.kind().replace('_', ' ')}s",
            _text(outer),
        )
    if function := next((each for each in ancestors if each.kind() in _FUNCTIONS), None):
        spelt = "|".join(map(_as_regex, (lesson.guards[0]["pattern"], lesson.preferred)))
        other = {"kind": lesson.kind, "not": {"regex": f"(?s)^(?:{spelt});?$"}, "stopBy": "end"}
        mixed = {"inside": {"kind": function.kind(), "stopBy": "end", "has": other}}
        what = lesson.kind.replace("_", " ")
        yield {"not": mixed}, f"in a function that has no other kind of {what}", _text(function)
        if lesson.kind.endswith("statement"):
            yield mixed, f"in a function that has another kind of {what}", _text(function)


def _as_regex(pattern: str) -> str:
    return ".*".join(map(re.escape, METAVARIABLE.split(pattern)[::3]))


def _text(node: Any) -> str:
    import textwrap

    return textwrap.dedent(" " * node.range().start.column + node.text())


def _holds(spec: dict[str, Any], text: str, line: int) -> bool:
    compiled = compiler.compile_guard(spec, Entry("", "", "correction", {}, "")).guard
    name = f"a.{languages.EXTENSIONS[spec['language']].split()[0]}"
    return bool(compiled) and any(
        match.line == line
        for match in Scanner([compiled] if compiled else []).scan(name, syntax.encode(text)).matches
    )
