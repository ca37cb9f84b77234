"""What one edit teaches: for each separate change, a sentence and, where it is a pattern, tested guards."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from lorebook.code import fragments, languages, syntax
from lorebook.entry.model import Entry
from lorebook.errors import LorebookError
from lorebook.guard import compiler
from lorebook.guard.model import METAVARIABLE
from lorebook.learn import diffing, generalise, sentences
from lorebook.learn.abstraction import Candidate
from lorebook.learn.diffing import Change
from lorebook.learn.names import ImportTest, Names
from lorebook.learn.trees import Node

MAX_CHANGES = 40
MAX_BYTES = 1_000_000
_MAX_EXAMPLE = 1500
_CHANGEABLE = (("list", "dictionary", "set"), ("array", "object"))
"""Kinds of collection that are alike as a default, since each can be changed in place."""


class NothingLearned(LorebookError):
    """The edit teaches nothing, and the message says why."""


class Lesson(NamedTuple):
    sentence: str
    key: str
    """The same for another example of the same rule."""
    language: str
    bad: str
    good: str
    line: int
    guards: list[dict[str, Any]]
    preferred: str = ""
    """A pattern for the form that was wanted."""
    kind: str = ""
    """Of the node that the guard flags."""
    constant: str = ""
    """The named constant in its pattern, if another could stand there."""
    has_sample: bool = False
    """Whether its guards spell out a text or a variable of the project's."""


def from_edit(path: str, before: str, after: str, is_imported: ImportTest | None = None) -> list[Lesson]:
    """`before` is the version that was not wanted."""
    language = languages.of_path(path)
    if not language or language in ("markdown", "html"):
        raise NothingLearned(f"{path} is not code in a language that can be parsed")
    if max(len(before), len(after)) > MAX_BYTES:
        raise NothingLearned("the file is larger than 1 MB")
    old, new = _trees(before, after, language)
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
    names = Names(old, is_imported)
    lessons = {lesson.key: lesson for change in found[MAX_CHANGES::-1] if (lesson := _lesson(change, names))}
    if not lessons:
        raise NothingLearned("the changes add, remove or rework logic, and none is a pattern")
    return sorted(lessons.values(), key=lambda lesson: lesson.line)


def _trees(before: str, after: str, language: str) -> tuple[Node, Node]:
    texts = [textwrap.dedent(each.removeprefix("\ufeff").replace("\r\n", "\n")) for each in (before, after)]
    if all(text.count("\n") < 40 for text in texts):  # a fragment may stop short, and needs its surroundings
        texts = [_completed(text.strip("\n"), language) for text in texts]
        around = fragments.surround(texts[0], language)
        texts = [text.join(around) for text in texts]
    roots = [syntax.parse(text, language) for text in texts]
    old, new = (Node(root, language) for root in roots)
    errors = [{each.text() for each in root.find_all(kind="ERROR")} for root in roots]
    if errors[0] != errors[1] or any(len(each) > len(texts[0]) / 2 for each in errors[0]):
        raise NothingLearned(f"the code does not parse as {language}")
    return old, new


def _completed(text: str, language: str) -> str:
    """A header without its body, as in `func F() {`, is given an empty one."""
    if language == "python" and re.fullmatch(r"(?:async )?(?:def|class) [^\n]*[^:\s]\s*", text):
        text = min(text, f"{text.rstrip()}: pass", key=lambda each: syntax.faults(each, language))
    if language == "python" and text.rstrip().endswith(":"):
        return f"{text} pass"
    return f"{text}\n}}" if text.rstrip().endswith("{") else text


def _lesson(change: Change, names: Names) -> Lesson | None:
    old, new, absorbed = change
    if old is None or new is None:
        return None
    if sentence := sentences.of_declaration(old, new):
        return Lesson(sentence, sentence, old.language, _line(old), _line(new), old.line, [])
    if sentences.is_logic(old, new, names):
        return None
    if absorbed:
        return _of_two(old, new, absorbed, names)
    if _is_default(old) and _is_default(new) and (old.is_list or old.is_call) and not new.is_call:
        return _of_default(old, new)
    return _of_header(old, new) or next(
        filter(None, map(_proved, generalise.candidates(old, new, names))), None
    )


def _of_two(old: Node, new: Node, second: Node, names: Names) -> Lesson | None:
    """Two statements became one. A fix can replace only the first, so there is none."""
    if any(each.is_name or "string" in each.kind for each in second.walk()):
        return None
    condition = {"precedes": {"pattern": second.text}}
    tied = (
        made._replace(
            conditions=(*made.conditions, condition),
            is_safe=False,
            wider=None,
            context=f"followed by `{second.text}`",
        )
        for made in generalise.candidates(old, new, names)
    )
    return next(filter(None, map(_proved, tied)), None)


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
    for bad, good in _examples(old, new):
        spec = {"language": old.language, "rule": form | place, "bad": bad, "good": good}
        if is_sound(spec):
            return Lesson(sentence, sentence, old.language, bad, good, old.line, [spec])
    return None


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
    bad, good = (_completed(_line(node), old.language) for node in (old, new))
    spec = {"language": old.language, "rule": rule, "fix": "", "bad": bad, "good": good}
    sentence = f"Leave `{part.text}` out of a {what}"
    return Lesson(sentence, sentence, old.language, bad, good, old.line, [spec]) if is_sound(spec) else None


def _proved(made: Candidate) -> Lesson | None:
    language, conditions = made.old.language, list(made.conditions)
    spec: dict[str, Any] = {"language": language} | (_as_type(made) or {"pattern": made.pattern})
    spec |= {"where": conditions[0] if len(conditions) == 1 else {"all": conditions}} if conditions else {}
    spec |= {"constraints": made.constraints} if made.constraints else {}
    spec |= {"whole": "true"} if _must_be_whole(made) else {}
    imported = re.search(r"`(\w+)` is imported", made.context)
    prefix = f"{Names([*made.old.ancestors()][-1]).import_of(imported[1])}\n" if imported else ""
    for bad, good in _examples(made.old, made.new, prefix):
        for fix in [{"fix": made.fix}, {}] if made.is_safe else [{}]:
            if is_sound(guard := spec | fix | {"bad": bad, "good": good}):
                return Lesson(
                    sentences.of_pattern(made),
                    _key(made),
                    language,
                    bad,
                    good,
                    made.old.line,
                    [guard, *_wider(made, guard)],
                    made.fix,
                    made.old.kind,
                    made.constant,
                    made.has_sample,
                )
    return None


def _must_be_whole(made: Candidate) -> bool:
    """Whether code with more in it, such as an `else` or a third operand, is another matter."""
    only_grows = made.old.kind == made.new.kind and made.fix.startswith(made.pattern)
    can_chain = any(node.kind == "comparison_operator" for node in (made.old, *made.old.named))
    return made.old.has_block or only_grows or can_chain


def _key(made: Candidate) -> str:
    anchors = [each for each in made.anchors if each not in made.constant.split(".")]
    return " ".join([*dict.fromkeys(anchors), ">", *_words(made.fix.replace(made.constant, ""))])


def _as_type(made: Candidate) -> dict[str, Any]:
    """A built-in type's name means something else in an expression, so it is tied to its place."""
    node = made.old if made.old.raw.is_named() else made.old.parent
    is_built_in = made.pattern.islower() or made.fix.islower()
    if not (node and node.parent and "type" in node.kind and made.pattern.isidentifier() and is_built_in):
        return {}
    return {"rule": {"kind": node.kind, "regex": f"^{made.pattern}$", "inside": {"kind": node.parent.kind}}}


def _words(pattern: str) -> list[str]:
    """Those that are called, or else all."""
    bare = METAVARIABLE.sub("", re.sub(r"""(["']).*?\1""", "", pattern))
    return re.findall(r"[\w.$]+(?=\()", bare)[:1] or re.findall(r"\w+", bare)[:4]


def _wider(made: Candidate, guard: dict[str, Any]) -> list[dict[str, Any]]:
    if not (rule := made.wider or _imported_otherwise(made)):
        return []
    spec = {
        "language": guard["language"],
        "rule": rule | {"not": {"pattern": made.pattern}},
        "good": guard["good"],
    }
    return [spec] if is_sound(spec) else []


def _imported_otherwise(made: Candidate) -> dict[str, Any] | None:
    """A static method may be called with its class or without. If its name is distinctive, both are meant."""
    call = re.fullmatch(r"(?:[A-Z$][\w$]+\.)?([a-z]+[A-Z]\w+)\(\$\$\$A\)", made.pattern)
    if not call or call[1] in made.fix or made.old.language not in ("java", "kotlin", "scala"):
        return None
    return {
        "kind": made.old.kind,
        "regex": rf"^(?:[A-Z$][\w$]*\s*\.\s*)?{call[1]}\([^()]*(?:\([^()]*\)[^()]*)*\)$",
    }


def _examples(old: Node, new: Node, prefix: str = "") -> Iterator[tuple[str, str]]:
    """The least code that shows the change: the node, else with more of what is around it."""
    for a, b in zip((old, *old.ancestors()), (new, *new.ancestors()), strict=False):
        for text in (
            lambda node: node.dedent(node.text),
            lambda node: _completed(_line(node), node.language),
        ):
            if len(text(a)) <= _MAX_EXAMPLE:
                yield prefix + text(a), prefix + text(b)
        if a.is_block:
            return


def _line(node: Node) -> str:
    """The head of the definition that it is in, or the first line of its statement."""
    statement = next(
        (each for each in (node, *node.ancestors()) if each.parent and each.parent.is_block), node
    )
    if body := next((each for each in statement.children if each.is_block and node.end <= each.start), None):
        head = statement.dedent(statement.text[: body.start - statement.start])
        return head.strip() + " {" * body.text.startswith("{")
    return statement.text.partition("\n")[0].strip()


def is_sound(spec: dict[str, Any]) -> bool:
    guard, fault = compiler.compile_guard(spec, Entry("", "", "correction", {}, ""))
    return guard is not None and not fault
