"""Does what a finding's command does, where that needs nothing more from the person."""

import shlex
from collections.abc import Callable
from typing import NamedTuple

from lorebook.dream import dreaming
from lorebook.dream.finding import Finding
from lorebook.errors import LorebookError
from lorebook.organise import moving, roles
from lorebook.recall.catalog import Catalog
from lorebook.review import confirming, decisions


class Action(NamedTuple):
    label: str
    run: Callable[[Catalog], object]


def action_of(finding: Finding) -> Action | None:
    if finding.fixable:
        return Action("Fix", lambda catalog: dreaming.mend(catalog, finding))
    match shlex.split(finding.command)[1:]:
        case ["retire", id, "--reason", reason]:
            return Action("Retire", lambda catalog: decisions.archive(catalog, id, "published", reason))
        case ["confirm", id]:
            return Action("It still holds", lambda catalog: confirming.confirm(catalog, id))
        case ["move", id, "--role", "base"]:
            return Action("Move to base", lambda catalog: moving.move(catalog, id, None, "base", None))
        case ["role", "merge", role, into]:
            return Action("Merge the roles", lambda catalog: roles.merge(catalog, [role], into))
    return None


def act(catalog: Catalog, finding: Finding) -> None:
    if not (action := action_of(finding)):
        raise LorebookError(f"That finding needs more from you: {finding.command}")
    action.run(catalog)
