"""Keeps a rule to the files and the kinds of place where the repository shows that it holds."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from lorebook.code import globs, languages, syntax
from lorebook.guard import callees
from lorebook.guard.model import METAVARIABLE
from lorebook.guard.patterns import Rule
from lorebook.guard.scanner import Scanner
from lorebook.guard.specs import Spec
from lorebook.learn import guards
from lorebook.learn.model import Lesson
from lorebook.learn.repository import ENOUGH, MAX_BYTES, Repository, form
from lorebook.learn.trees import STATEMENTS, Node

_SEVERAL = 5
_TESTS = ("*_test.*", "test_*", "*.test.*", "*.spec.*", "*_spec.*", "test/", "tests/", "__tests__/", "spec/")
_FUNCTIONS = (
    "function_definition",
    "function_declaration",
    "method_declaration",
    "method_definition",
    "function_item",
    "method",
)


def to_uses(repository: Repository, lesson: Lesson, taught_in: Sequence[str], among: int = 1) -> Lesson:
    """A call that replaces another is asked for only in the files, and in the way, that it can be used.

    `among` is the number of lessons that share the time of one trial.
    """
    guard = lesson.guards[0] if lesson.guards else {}
    called = callees.introduced(guard.get("pattern", ""), lesson.preferred)[:1]
    if "pattern" not in guard or not called or not lesson.preferred.startswith(called[0]):
        return lesson
    homes = repository.defining(called[0], lesson.language)
    alone = _standing_alone(lesson.language)
    forms = [guard, form(lesson.language, f"{called[0]}($$$A)")]
    used = [_within(guards.bare(each), {"not": alone}) for each in forms]
    old, new, old_values, new_values = repository.sites([*forms, *used], MAX_BYTES // (1 + among))
    is_settled = len(new) >= _SEVERAL
    # The result of the old call may be used where the new one has none to give.
    if lesson.stands_alone and not new_values and (homes or (is_settled and old_values)):
        lesson = _as_statement(lesson, alone)
    if lesson.language == "go" and homes and called[0].isidentifier():
        return _in_files(lesson, list(dict.fromkeys(map(_go_package, homes))))
    if homes or is_settled:
        users = [*taught_in, *new, *homes]
        tests = _tests_among(users)
        scope = tests or (_folder_of(users) if homes and len(set(new)) >= _SEVERAL else [])
        reach = globs.translate(scope)
        if (tests and homes) or (scope and not all(globs.matches(reach, path) for path in old)):
            return _in_files(lesson, scope)
    return lesson


def without_folders(lesson: Lesson, old: Sequence[str], new: Sequence[str]) -> Lesson:
    """A top folder that kept the old form, and has none of the new, was left out of the change."""
    kept, changed = ({path.partition("/")[0] for path in paths if "/" in path} for paths in (old, new))
    spared = [f"/{folder}/" for folder in sorted(kept - changed)]
    return lesson._replace(guards=[each | {"except": spared} for each in lesson.guards]) if spared else lesson


def _standing_alone(language: str) -> Rule:
    kinds = STATEMENTS if language == "go" else STATEMENTS[:1]
    return {"inside": {"any": [{"kind": kind} for kind in kinds]}}


def _as_statement(lesson: Lesson, alone: Rule) -> Lesson:
    narrow = [_within(each, alone) for each in lesson.guards]
    return lesson._replace(guards=narrow) if guards.is_sound(narrow[0]) else lesson


def _go_package(home: str) -> str:
    """Where a function that this file defines can be called by its bare name."""
    return posixpath.join("/", posixpath.dirname(home), "*_test.go" if home.endswith("_test.go") else "*.go")


def _tests_among(paths: list[str]) -> list[str]:
    """The globs that name these files as tests, if all are."""
    named = {glob: globs.translate([glob]) for glob in _TESTS}
    found = [next((glob for glob in _TESTS if globs.matches(named[glob], path)), "") for path in set(paths)]
    return sorted(set(found)) if all(found) else []


def _folder_of(paths: list[str]) -> list[str]:
    """Its top folder, or in a monorepo its package, leaves a rule room to spread."""
    shared = posixpath.commonpath([posixpath.dirname(path).lstrip("/") for path in paths]).split("/")
    return [f"/{'/'.join(shared[:2])}/"] if len(shared) > 1 else []


def _in_files(lesson: Lesson, paths: list[str]) -> Lesson:
    """A folder's name is the project's own, like a text in its code."""
    return lesson._replace(
        sentence=f"{lesson.sentence} in {', '.join(f'`{each}`' for each in paths)}",
        guards=[each | {"paths": paths} for each in lesson.guards],
        has_sample=lesson.has_sample or not set(paths) <= set(_TESTS),
    )


def to_places(repository: Repository, lesson: Lesson, text: str) -> Lesson:
    """If the code uses both forms a lot, it may use each in its own place. Then so should the rule."""
    guard = lesson.guards[0] if lesson.guards else {}
    if added := re.fullmatch(r"([\w.]+)\(\$\$\$A, (\w+ ?[=:]).*\)", lesson.preferred):
        return _with_arity(repository, lesson, added[1], added[2])
    wanted = form(lesson.language, lesson.preferred) | {"whole": "true"}
    if "pattern" not in guard or not wanted["pattern"]:
        return lesson
    forms = [guards.bare(guard), wanted]
    places = [each for each in _places(lesson, text) if _holds(_within(forms[0], each[0]), text, lesson.line)]
    if not places:
        return lesson
    placed = (_within(each, place[0]) for place in places for each in forms)
    flagged, followed, *within = repository.counts([*forms, *placed], MAX_BYTES // 2)
    for (where, words, example), still, kept in zip(places, within[::2], within[1::2], strict=True):
        shown = {"bad": example, "good": example.replace(lesson.bad, lesson.good)}
        narrow = [_within(guard, where) | shown, *(_within(each, where) for each in lesson.guards[1:])]
        prevails = min(flagged, followed) >= ENOUGH and kept / followed >= max(0.5, 3 * still / flagged)
        if prevails and guards.is_sound(narrow[0]):
            return lesson._replace(sentence=f"{lesson.sentence} {words}", guards=narrow)
    return lesson


def _with_arity(repository: Repository, lesson: Lesson, callee: str, keyword: str) -> Lesson:
    """A call that is longer than any that names the argument may give it by position."""
    call = form(lesson.language, f"{callee}($$$A)")
    arguments = [
        {"has": {"field": "arguments", "has": {"nthChild": n, "not": {"regex": r"^\w+\s*[=:]"}}}}
        for n in range(1, 6)
    ]
    named = {"has": {"field": "arguments", "has": {"regex": f"^{re.escape(keyword)}"}}}
    found = repository.counts([call | {"where": {"all": [named, each]}} for each in arguments])
    if found[0] < _SEVERAL or all(found):
        return lesson
    narrow = _within(lesson.guards[0], {"not": arguments[found.index(0)]})
    return lesson._replace(guards=[narrow]) if guards.is_sound(narrow) else lesson


def _within(guard: Spec, place: Rule) -> Spec:
    return guard | {"where": {"all": [guard["where"], place]} if "where" in guard else place}


def _places(lesson: Lesson, text: str) -> Iterator[tuple[Rule, str, str]]:
    """Conditions that may tell one use from another, each in words and with code that meets it."""
    alike = syntax.parse(text, lesson.language).find_all(kind=lesson.kind)
    node = next((each for each in alike if each.range().start.line + 1 == lesson.line), None)
    ancestors = [Node(each, lesson.language) for each in (node.ancestors() if node else ())]
    for outer in (each for each in ancestors[:3] if re.search("clause|statement", each.kind)):
        inside = {"inside": {"kind": outer.kind, "stopBy": "end"}}
        yield inside, f"within {outer.kind.replace('_', ' ')}s", outer.dedent(outer.text)
    if function := next((each for each in ancestors if each.kind in _FUNCTIONS), None):
        spelt = "|".join(map(_as_regex, (lesson.guards[0]["pattern"], lesson.preferred)))
        other = {"kind": lesson.kind, "not": {"regex": f"(?s)^(?:{spelt});?$"}, "stopBy": "end"}
        mixed = {"inside": {"kind": function.kind, "stopBy": "end", "has": other}}
        what, code = lesson.kind.replace("_", " "), function.dedent(function.text)
        yield {"not": mixed}, f"in a function that has no other kind of {what}", code
        if lesson.kind.endswith("statement"):
            yield mixed, f"in a function that has another kind of {what}", code


def _as_regex(pattern: str) -> str:
    return ".*".join(map(re.escape, METAVARIABLE.split(pattern)[::3]))


def _holds(spec: Spec, text: str, line: int) -> bool:
    guard, name = guards.compiled(spec), f"a.{languages.EXTENSIONS[spec['language']].split()[0]}"
    matches = Scanner([guard]).scan(name, syntax.encode(text)).matches if guard else []
    return any(match.line == line for match in matches)
