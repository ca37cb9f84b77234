"""Profiles and goals, made from templates; and the standard domains."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from lorebook.entry import document, markdown, secrets
from lorebook.entry.types import DOMAINS
from lorebook.entry.values import coerce
from lorebook.errors import Conflict, LorebookError, Refused
from lorebook.library import layout, lifecycle
from lorebook.recall import records, scope
from lorebook.recall.catalog import Catalog

# The hints are HTML comments. They, and headings left empty, never reach an agent.
TEMPLATES = {
    "team": {
        "Purpose": "What the team is for, in a sentence.",
        "How we work": "Branches, reviews and releases, where they differ from what is usual.",
        "Never": "What must not happen, whatever the task.",
    },
    "project": {
        "What it is": "Who uses it, and for what.",
        "Commands": "How to build, test and run it.",
        "Constraints": "What the code does not show: platforms, budgets, promises to users.",
    },
    "user": {
        "Background": "What you know well, and what should be explained to you.",
        "Preferences": "Language, length of answers, and when to ask before acting.",
    },
    "goal": {
        "Outcome": "What will be true once it is reached.",
        "Measure": "How you will know, and by when.",
    },
    "role": {
        "Responsibilities": "What this role answers for, and what it leaves to others.",
        "Tools": "What it works with.",
    },
}


class Profile(NamedTuple):
    id: str
    title: str
    path: str
    status: str
    is_blank: bool


def listed(catalog: Catalog) -> list[Profile]:
    project = catalog.project
    return [
        Profile(
            each.id,
            each.entry.title,
            project.display(each.file),
            each.entry.text("status"),
            not markdown.filled_in(each.entry.prose),
        )
        for each in catalog.published.read(lambda db: records.under(db, "profiles/"))
        if scope.visible(project, each.id, each.library)
    ]


def create(catalog: Catalog, kind: str, name: str, body: str, given: Mapping[str, Any]) -> Profile:
    project = catalog.project
    if kind not in TEMPLATES:
        raise LorebookError(f"{kind!r} is no kind of profile. The kinds are: {', '.join(TEMPLATES)}.")
    name = name or {"team": "The team", "project": project.root.name, "user": project.person.name}.get(
        kind, ""
    )
    if not name.strip():
        raise LorebookError(f"Give the {kind} a name.")
    name, body, given = secrets.redact_all([name, body, dict(given)])
    fields, faults = coerce(
        ({"status": "active", "created": lifecycle.now()[:10]} if kind == "goal" else {}) | given
    )
    if faults:
        raise Refused(faults)
    place = "team" if kind == "team" else f"{kind}s/{name if kind == 'role' else layout.slug(name)}"
    path = project.library.path(layout.profile_file(place))
    id = project.library.place(str(path)).id
    with project.lock():
        if path.exists():
            raise Conflict(f"{project.display(path)} already exists. Change it with `lorebook edit {id}`.")
        lifecycle.save(path, document.render(name, body or template(kind), fields))
    return Profile(id, name, project.display(path), fields.get("status", ""), not body)


def template(kind: str) -> str:
    return "\n\n".join(f"## {heading}\n\n<!-- {hint} -->" for heading, hint in TEMPLATES[kind].items())


def domains(catalog: Catalog) -> dict[str, int]:
    """The standard domains and any others in use, each with its number of entries."""
    query = f"SELECT lower(domain) FROM files WHERE {records.LIVE} AND domain != ''"
    used = Counter(domain for (domain,) in catalog.published.read(lambda db: db.execute(query).fetchall()))
    return dict.fromkeys(DOMAINS, 0) | dict(used)
