"""Joins a second example to the guards of a correction."""

import re
from collections import Counter
from collections.abc import Sequence

from lorebook.guard.model import METAVARIABLE
from lorebook.guard.specs import Spec, examples
from lorebook.learn.guards import bare, is_sound
from lorebook.learn.model import NAMED_CONSTANT, Lesson

_MAX_EXAMPLES = 5
_HOLE = "$CONSTANT"


def words(guards: Sequence[Spec]) -> set[str]:
    """Those of the code that the guards spell out."""
    code = " ".join(f"{guard.get('pattern', '')} {guard.get('fix', '')}" for guard in guards)
    return set(re.findall(r"\w+", METAVARIABLE.sub(" ", code)))


def sentence(title: str, lesson: Lesson) -> str:
    ending = ", and likewise with other constants"
    return title + ending if lesson.constant not in title and not title.endswith(ending) else title


def merged(old: Sequence[Spec], lesson: Lesson) -> list[Spec]:
    if not lesson.constant:
        return _covering(old, lesson.guards)
    exact = [each for each in old if _HOLE not in each.get("pattern", "")]
    if all(each.get("pattern") != lesson.guards[0].get("pattern") for each in exact):
        exact += lesson.guards
    return [*exact, *_for_any_constant(exact)]


def _covering(old: Sequence[Spec], new: Sequence[Spec]) -> list[Spec]:
    """The guard that covers both examples is kept; if neither does, both are."""
    if not old or not new:
        return [*old, *new]
    if old[0].get("paths") != new[0].get("paths"):  # the second example lies outside the files of the first
        old, new = (
            [{key: each[key] for key in each if key != "paths"} for each in side] for side in (old, new)
        )
    shown = {
        key: [*dict.fromkeys(examples(old[0], key) + examples(new[0], key))][-_MAX_EXAMPLES:]
        for key in ("bad", "good")
    }
    if old[0].get("fix") == new[0].get("fix") and "arguments" in old[0]:
        shown["arguments"] = sorted({*examples(old[0], "arguments"), *examples(new[0], "arguments")})
    for guards in (old, new):
        if is_sound(guards[0] | shown):
            return [guards[0] | shown, *guards[1:]]
    return [*old, *(each for each in new if bare(each) not in map(bare, old))]


def _for_any_constant(exact: Sequence[Spec]) -> list[Spec]:
    """Two examples that differ in nothing but the constant stand for any. What they agree on stays."""
    forms = Counter(filter(None, map(_without_constant, exact)))
    limits = {
        "language": exact[0]["language"],
        "constraints": {_HOLE[1:]: {"regex": f"^{NAMED_CONSTANT}$"}},
        "where": {"not": {"any": [{"pattern": each["pattern"]} for each in exact if "pattern" in each]}},
    }
    has_fix = all("fix" in each for each in exact)
    needs = set.intersection(*(set(each.get("needs", ())) for each in exact))
    limits |= {"needs": sorted(needs)} if needs else {}
    found = (
        {"pattern": bad} | limits | ({"fix": good} if has_fix else {})
        for (bad, good), times in forms.items()
        if times > 1
    )
    return list(filter(is_sound, found))


def _without_constant(guard: Spec) -> tuple[str, str] | None:
    constant = re.search(f"{NAMED_CONSTANT}$", guard.get("pattern", ""))
    bad, good = (examples(guard, key) for key in ("bad", "good"))
    if not (constant and bad and good):
        return None
    return bad[0].replace(constant[0], _HOLE), good[0].replace(constant[0], _HOLE)
