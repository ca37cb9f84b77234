"""How the library stands: its entries by state, and whatever is wrong with its files or its setup."""

import os
from collections import Counter
from typing import NamedTuple

from lorebook.entry.types import FAMILY_OF_FOLDER, STATES
from lorebook.library import faults
from lorebook.library.config import NO_MODEL
from lorebook.recall.catalog import Catalog, Problem
from lorebook.review.listing import rows


class Status(NamedTuple):
    root: str
    states: dict[str, int]
    recall: str
    """hybrid or lexical."""
    model: str
    problems: list[Problem]
    agents: list[str]
    hook_faults: list[str]


def report(catalog: Catalog) -> Status:
    project = catalog.project
    counts = Counter(row.state for row in rows(catalog))
    problems = catalog.problems()
    problems += [Problem("config.toml", f"`{key}` is not a setting") for key in project.config.unknown]
    strays = (name for name in FAMILY_OF_FOLDER if (project.library.folder / name).is_dir())
    problems += [Problem(f".lorebook/{name}", f"is not read; move it to base/{name}") for name in strays]
    problems += [
        Problem(m.source, "is mounted, but is gone") for m in project.mounts if not os.path.isdir(m.root)
    ]
    states = {state: counts[state] for state in STATES if counts[state]}
    hybrid = catalog.manifest() is not None
    model = project.config.model if hybrid else catalog.notice or _no_model(project.config.model)
    return Status(
        str(project.root),
        states,
        "hybrid" if hybrid else "lexical",
        model,
        problems,
        list(project.team_config.agents),
        faults.recent(project),
    )


def _no_model(name: str) -> str:
    return (
        "No model is set." if name == NO_MODEL else "No model is installed; `lorebook model` downloads one."
    )
