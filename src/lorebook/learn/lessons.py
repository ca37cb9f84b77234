"""What one edit teaches: for each separate change, a sentence and, where it is a pattern, tested guards."""

import re
from collections.abc import Iterable

from lorebook.code import languages, syntax
from lorebook.learn import diffing, generalise, parsing, sentences
from lorebook.learn.diffing import Change
from lorebook.learn.guards import examples, head, is_sound, proved
from lorebook.learn.model import Candidate, Lesson, NothingLearned
from lorebook.learn.names import ImportTest, Names
from lorebook.learn.trees import Node

MAX_CHANGES = 40
MAX_DEPTH = 500
MAX_BYTES = 1_000_000
_CHANGEABLE = (("list", "dictionary", "set"), ("array", "object"))
"""Kinds of collection that are alike as a default, since each can be changed in place."""


def from_edit(path: str, before: str, after: str, is_imported: ImportTest | None = None) -> list[Lesson]:
    """`before` is the version that was not wanted."""
    language = languages.of_path(path)
    if not language or language in ("markdown", "html"):
        raise NothingLearned(f"{path} is not code in a language that can be parsed")
    if max(len(before), len(after)) > MAX_BYTES:
        raise NothingLearned("the file is larger than 1 MB")
    if not before.strip() or not after.strip():
        raise NothingLearned("one version is empty, so code was only added or removed")
    old, new = parsing.trees(before, after, language)
    try:
        found = [
            change
            for change in diffing.changes(old, new)
            if not any(node and node.is_import for node in change)
        ]
    except RecursionError:
        raise NothingLearned("the code is nested too deeply") from None
    if not found:
        raise NothingLearned("the two versions are the same but for layout, comments or imports")
    size = sum(len(node.text) for change in found for node in change if node)
    if len(found) > MAX_CHANGES * 5 or (size > 3000 and size > 0.6 * (len(before) + len(after))):
        raise NothingLearned("this is a rewrite, not a correction")
    if max(syntax.depth(old.raw), syntax.depth(new.raw)) > MAX_DEPTH:
        raise NothingLearned("the code is nested too deeply")
    names = Names(old, is_imported)
    lessons = {lesson.key: lesson for change in found[MAX_CHANGES::-1] if (lesson := _lesson(change, names))}
    if not lessons:
        raise NothingLearned("the changes add, remove or rework logic, and none is a pattern")
    return sorted(lessons.values(), key=lambda lesson: lesson.line)


def _lesson(change: Change, names: Names) -> Lesson | None:
    old, new, absorbed = change
    if old is None or new is None:
        return None
    if sentence := sentences.of_declaration(old, new):
        return Lesson(sentence, sentence, old.language, head(old), head(new), old.line, [])
    if lesson := _of_format(old, new):
        return lesson
    if sentences.is_logic(old, new, names):
        return None
    if absorbed:
        return _first_proved(generalise.of_two(old, absorbed, new, names))
    if _is_default(old) and _is_default(new) and (old.is_list or old.is_call) and not new.is_call:
        return _of_default(old, new)
    return _of_header(old, new) or _first_proved(generalise.candidates(old, new, names))


def _first_proved(candidates: Iterable[Candidate]) -> Lesson | None:
    return next(filter(None, map(proved, candidates)), None)


def _is_default(node: Node) -> bool:
    is_parameter = node.parent and node.parent.parent and "parameters" in node.parent.parent.kind
    return bool(is_parameter and node.previous and node.previous.text == "=")


def _of_default(old: Node, new: Node) -> Lesson | None:
    """The value is wrong only as a default. There is no fix, since the body must change with it."""
    kinds = next((group for group in _CHANGEABLE if old.kind in group), (old.kind,))
    form = {"any": [{"kind": kind} for kind in kinds]} if old.is_list else {"pattern": f"{old.callee}($$$)"}
    *_, parameters = list(old.ancestors())[:2]
    place = {"follows": {"regex": "^=$"}, "inside": {"regex": "=", "inside": {"kind": parameters.kind}}}
    what = (
        f"`{old.callee}(…)`" if old.is_call else "a literal collection" if len(kinds) > 1 else f"a {old.kind}"
    )
    wanted = f"`{new.text}`" if len(new.text) < 10 and "string" not in new.kind else "another value"
    sentence = f"Default a parameter to {wanted}, not to {what}"
    for bad, good in examples(old, new):
        spec = {"language": old.language, "rule": form | place, "bad": bad, "good": good}
        if is_sound(spec):
            return Lesson(sentence, sentence, old.language, bad, good, old.line, [spec])
    return None


def _of_format(old: Node, new: Node) -> Lesson | None:
    """Another verb for the last value of a format, as in Go's `%w` for `%v`."""
    call = next((each for each in old.ancestors() if each.is_call), None)
    was, now = (re.fullmatch(r"(?s)(.*)(%[-+#]?[A-Za-z])([^%]*)", each.text) for each in (old, new))
    if not (call and was and now and "string" in old.kind) or was.group(1, 3) != now.group(1, 3):
        return None
    if not (value := re.search(r",\s*([A-Za-z_]\w*),?\s*\)$", call.text)):
        return None
    shape = rf"(?s)^{re.escape(call.callee)}\(.*{re.escape(was[2])}[^%]*,\s*{value[1]},?\s*\)$"
    bad, good = call.text, call.text.replace(old.text, new.text)
    spec = {"language": old.language, "rule": {"kind": call.kind, "regex": shape}, "bad": bad, "good": good}
    sentence = f"In `{call.callee}(…)`, format `{value[1]}` with `{now[2]}`, not `{was[2]}`"
    return Lesson(sentence, sentence, old.language, bad, good, old.line, [spec]) if is_sound(spec) else None


def _of_header(old: Node, new: Node) -> Lesson | None:
    """A part dropped from the head of a definition: the rule is about that part, whatever the body."""
    gone = [child for child in old.children if child.key not in {each.key for each in new.children}]
    if (
        not old.has_block
        or old.kind != new.kind
        or len(gone) != 1
        or len(old.children) != len(new.children) + 1
        or gone[0].is_block
    ):
        return None
    part, what = gone[0], old.kind.rpartition("_")[0].replace("_", " ") or old.kind
    if not part.raw.is_named() or "\n" in part.text:
        return None
    rule = {
        "kind": part.kind,
        "regex": "^" + r"\s*".join(map(re.escape, re.findall(r"\w+|\S", part.text))) + "$",
        "inside": {"kind": old.kind},
    }
    bad, good = (parsing.completed(head(node), old.language) for node in (old, new))
    spec = {"language": old.language, "rule": rule, "fix": "", "bad": bad, "good": good}
    sentence = f"Leave `{part.text}` out of a {what}"
    return Lesson(sentence, sentence, old.language, bad, good, old.line, [spec]) if is_sound(spec) else None
