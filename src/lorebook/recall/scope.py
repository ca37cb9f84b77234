"""Which files a call may draw on. Scope is settled before relevance, so it never costs a result."""

import json
import sqlite3
from typing import Any, NamedTuple

from lorebook.entry.types import TYPES
from lorebook.errors import LorebookError
from lorebook.library import layout
from lorebook.library.project import Project
from lorebook.recall import records

_USERS = "profiles/users/"


class Scope(NamedTuple):
    library: str = ""
    roles: tuple[str, ...] = ()
    domain: str = ""
    type: str = ""
    """A type or a family."""
    language: str = ""
    """Entries for another language are left out; those that name none stay."""
    path: str = ""
    """Entries whose `paths` do not match are left out; those that have none stay."""
    since: str = ""
    until: str = ""


class Condition(NamedTuple):
    """SQL on the `files` table."""

    sql: str
    values: tuple[Any, ...] = ()

    def also(self, sql: str, *values: Any) -> "Condition":
        return Condition(f"{self.sql} AND {sql}", (*self.values, *values))

    def in_roles(self, roles: tuple[str, ...]) -> "Condition":
        return self.also(f"role COLLATE NOCASE IN (''{', ?' * len(roles)})", *roles) if roles else self

    def keys(self, db: sqlite3.Connection) -> set[int] | None:
        """None if nothing that can be searched is left out."""
        if self.sql == records.SEARCHED:
            return None
        return {key for (key,) in db.execute(f"SELECT key FROM files WHERE {self.sql}", self.values)}


def condition(
    db: sqlite3.Connection, project: Project, scope: Scope, base: str = records.SEARCHED
) -> Condition:
    where = Condition(base)
    if others := _others_profiles(db, project):
        where = where.also(f"key NOT IN ({','.join(map(str, others))})")
    where = where.in_roles(scope.roles or project.config.roles)
    if scope.library:
        where = where.also("library = ?", project.library_named(scope.library).name)
    if scope.domain:
        where = where.also("domain = ? COLLATE NOCASE", scope.domain)
    if scope.type:
        where = of_type(where, scope.type)
    if scope.language:
        where = where.also("(language = '' OR instr(language, ?))", language_key(scope.language))
    if scope.path:
        # A folder is matched as a file within it would be.
        path = project.relative(scope.path) + ("/x" if (project.root / scope.path).is_dir() else "")
        matching = ",".join(map(str, for_path(db, path)))
        where = where.also(f"(key IN ({matching}) OR key NOT IN (SELECT key FROM globs WHERE NOT negated))")
    if scope.since:
        where = where.also("date >= ?", _day(scope.since))
    return where.also("date != '' AND date <= ?", _day(scope.until)) if scope.until else where


def for_path(db: sqlite3.Connection, path: str, specific: bool = False) -> set[int]:
    """The entries whose `paths` match. A glob is tried only if the path holds its longest fixed part."""
    rows = db.execute(
        "SELECT key, regex, negated, fixed NOT IN ('', '.') FROM globs WHERE instr(?, fixed) ORDER BY rowid",
        [path],
    ).fetchall()
    rows = [row for row in rows if row[3] or not specific]  # a glob such as `**/*` is about no file
    if not rows:
        return set()
    from lorebook.code.globs import search

    # As in .gitignore, the last glob that matches decides.
    verdicts = {key: not negated for key, regex, negated, _ in rows if search(regex, path)}
    return {key for key, included in verdicts.items() if included}


def language_key(names: str) -> str:
    """One or more languages, spelt so that `instr` can find each."""
    from lorebook.code.languages import canonical

    return "".join(
        f",{canonical(name).replace('tsx', 'typescript')}," for name in names.split(",") if name.strip()
    )


def of_type(where: Condition, name: str) -> Condition:
    if name not in TYPES:
        raise LorebookError(f"{name!r} is not a type. The types are: {', '.join(TYPES)}.")
    types = [each for each in TYPES if name in (each, TYPES[each].family)]
    return where.also("type IN (SELECT value FROM json_each(?))", json.dumps(types))


def _day(text: str) -> str:
    from lorebook.entry.values import read_date

    try:
        return read_date(text)[:10]
    except ValueError as error:
        raise LorebookError(f"The date {error}.") from None


def _others_profiles(db: sqlite3.Connection, project: Project) -> list[int]:
    rows = db.execute(
        "SELECT key, id, library FROM files WHERE id > ? AND id < ?", [_USERS, f"{_USERS}\U0010ffff"]
    )
    return [key for key, id, library in rows if not visible(project, id, library)]


def visible(project: Project, id: str, library: str) -> bool:
    """A user's profile is seen only by that user."""
    if not id.lower().startswith(_USERS) or library == "personal":
        return True
    owner = id[len(_USERS) :].partition("/")[0]
    name, email = project.person
    return layout.slug(owner) in {
        layout.slug(each) for each in (name, email, email.partition("@")[0]) if each
    }
