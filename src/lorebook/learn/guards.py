"""Writes a candidate as guards, and keeps those that hold on the example that it came from."""

import re
from collections.abc import Iterator

from lorebook.entry.model import Entry
from lorebook.guard import compiler, proving, rewriting
from lorebook.guard.model import METAVARIABLE, Guard
from lorebook.guard.specs import Spec
from lorebook.learn import sentences, variants
from lorebook.learn.model import Candidate, Lesson
from lorebook.learn.names import Names
from lorebook.learn.parsing import completed
from lorebook.learn.trees import Node

_MAX_EXAMPLE = 1500


def proved(made: Candidate) -> Lesson | None:
    language, conditions = made.old.language, list(made.conditions)
    spec: Spec = {"language": language} | (_as_type(made) or {"pattern": made.pattern})
    spec |= {"where": conditions[0] if len(conditions) == 1 else {"all": conditions}} if conditions else {}
    spec |= {"constraints": made.constraints} if made.constraints else {}
    spec |= {"whole": "true"} if _must_be_whole(made) else {}
    imported = re.search(r"`(\w+)` is imported", made.context)
    prefix = f"{Names(made.old.root).import_of(imported[1])}\n" if imported else ""
    mending = {"fix": made.fix} | ({"needs": list(made.needs)} if made.needs else {})
    for bad, good in examples(made.old, made.new, prefix):
        for fix in [mending | _arguments(made, spec, bad), {}] if made.is_safe else [{}]:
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
                    made.old.stands_alone,
                )
    return None


def _arguments(made: Candidate, spec: Spec, bad: str) -> Spec:
    """They are written down, because in another project the guard has no examples."""
    if not _may_refuse_arguments(made) or not (guard := compiled(spec | {"bad": bad})):
        return {}
    language = made.old.language
    found = proving.matches(guard.configs[language], bad, language)
    return {"arguments": sorted({rewriting.shape(made.pattern, node) for node in found})}


def _may_refuse_arguments(made: Candidate) -> bool:
    """Whether any arguments are passed on to a call that, for all one example shows, may not take them.

    A function that has only moved, and kept its name, is taken to be the same.
    """
    passed = r"(\w+)[!?]?\((\$\$\$\w+)(.)"
    calls = re.findall(passed, made.fix)
    return any(call not in re.findall(passed, made.pattern) for call in calls)


def _must_be_whole(made: Candidate) -> bool:
    """Whether code with more in it, such as an `else` or a third operand, is another matter."""
    only_grows = made.old.kind == made.new.kind and made.fix.startswith(made.pattern)
    can_chain = any(node.kind == "comparison_operator" for node in (made.old, *made.old.named))
    return made.old.has_block or only_grows or can_chain


def _key(made: Candidate) -> str:
    anchors = [each for each in made.anchors if each not in made.constant.split(".")]
    return " ".join([*dict.fromkeys(anchors), ">", *_words(made.fix.replace(made.constant, ""))])


def _as_type(made: Candidate) -> Spec:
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


def _wider(made: Candidate, guard: Spec) -> list[Spec]:
    if not (rule := variants.of(made)):
        return []
    spec = {
        "language": guard["language"],
        "rule": rule | {"not": {"pattern": made.pattern}},
        "good": guard["good"],
    }
    return [spec] if is_sound(spec) else []


def examples(old: Node, new: Node, prefix: str = "") -> Iterator[tuple[str, str]]:
    """The least code that shows the change: the node, else with more of what is around it."""
    for a, b in zip((old, *old.ancestors()), (new, *new.ancestors()), strict=False):
        for text in (
            lambda node: node.dedent(node.text),
            lambda node: completed(head(node), node.language),
        ):
            if len(text(a)) <= _MAX_EXAMPLE:
                yield prefix + text(a), prefix + text(b)
        if a.is_block:
            return


def head(node: Node) -> str:
    """The head of the definition that it is in, or the first line of its statement."""
    statement = next(
        (each for each in (node, *node.ancestors()) if each.parent and each.parent.is_block), node
    )
    if body := next((each for each in statement.children if each.is_block and node.end <= each.start), None):
        head = statement.dedent(statement.text[: body.start - statement.start])
        return head.strip() + " {" * body.text.startswith("{")
    return statement.text.partition("\n")[0].strip()


def compiled(spec: Spec, name: str = "") -> Guard | None:
    """None if it cannot run, or its fix cannot."""
    guard, fault = compiler.compile_guard(spec, Entry(name, "", "correction", {}, ""))
    return None if fault else guard


def is_sound(spec: Spec) -> bool:
    return compiled(spec) is not None


def bare(guard: Spec) -> Spec:
    """Only what it matches."""
    return {
        key: value for key, value in guard.items() if key not in ("bad", "good", "fix", "needs", "arguments")
    }
