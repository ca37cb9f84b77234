"""Which published files apply to this user and this call."""

from lorebook.library import layout
from lorebook.library.project import Project
from lorebook.recall.records import Record

_USERS = "profiles/users/"


def visible(project: Project, record: Record) -> bool:
    """A user's profile is seen only by that user."""
    if not record.id.lower().startswith(_USERS) or record.library == "personal":
        return True
    owner = record.id[len(_USERS) :].partition("/")[0]
    name, email = project.person
    return layout.slug(owner) in {
        layout.slug(each) for each in (name, email, email.partition("@")[0]) if each
    }


def role_condition(roles: tuple[str, ...]) -> tuple[str, list[str]]:
    """SQL for base and these roles. With no role named, every role is in play."""
    if not roles:
        return "1", []
    return f"role COLLATE NOCASE IN (''{', ?' * len(roles)})", list(roles)
