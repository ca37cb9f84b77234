"""Roles: each is a folder of entries, with a profile and a lens for reflection."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lorebook.entry import document, markdown
from lorebook.errors import Conflict, LorebookError
from lorebook.library import config, layout, lifecycle
from lorebook.library.batch import Batch
from lorebook.organise import moving, profiles
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record


class Indexed(NamedTuple):
    id: str
    family: str
    title: str
    summary: str


class Role(NamedTuple):
    name: str
    active: bool
    about: str
    lens: str
    entries: list[Indexed]


def listed(catalog: Catalog) -> list[Role]:
    """A role exists once it has a profile or a published entry, in any library."""
    active = {name.lower() for name in catalog.project.config.roles}
    members: dict[str, list[Record]] = {}
    for record in catalog.all("role != '' AND shelf IN ('published', 'profile') AND hidden IS NULL"):
        members.setdefault(record.role, []).append(record)
    return [_role(name, members[name], not active or name.lower() in active) for name in sorted(members)]


def _role(name: str, members: list[Record], active: bool) -> Role:
    profile = next((each.entry for each in members if each.shelf == "profile"), None)
    entries = (each.entry for each in members if each.shelf == "published")
    index = [Indexed(each.id, each.family, each.title, each.summary) for each in entries]
    about = profile._replace(body=markdown.filled_in(profile.body)).summary if profile else ""
    return Role(
        name,
        active,
        about,
        profile.text("lens") if profile else "",
        sorted(index, key=lambda each: each.family),
    )


def find(catalog: Catalog, *names: str) -> list[Role]:
    roles = {role.name.lower(): role for role in listed(catalog)}
    for name in names:
        if name.lower() not in roles:
            known = f"The roles are: {', '.join(roles)}." if roles else "`lorebook role create` makes one."
            raise LorebookError(f"There is no role {name!r}. {known}")
    return [roles[name.lower()] for name in names]


def create(catalog: Catalog, name: str, about: str, lens: str) -> Role:
    if name.lower() == "base":
        raise LorebookError("`base` is what every role shares, so it cannot name one.")
    with catalog.project.lock():
        name = moving.role_named(catalog, name)
        profiles.create(catalog, "role", name, "", {"description": about, "lens": lens})
    return find(catalog, name)[0]


def use(catalog: Catalog, names: Sequence[str]) -> list[Role]:
    """The choice is this user's, in this worktree. With no names, the configuration decides again."""
    chosen = [role.name for role in find(catalog, *names)]
    with catalog.project.lock():
        config.store(catalog.project.own_settings, "roles", chosen or None)
    return listed(catalog)


def split(catalog: Catalog, name: str, new: str, ids: Sequence[str]) -> Role:
    """Move these of a role's entries to another, which is made if need be."""
    with catalog.project.lock():
        (role,), chosen = find(catalog, name), {each.file: each for each in map(catalog.find_own, ids)}
        if strangers := [each.id for each in chosen.values() if each.role != role.name]:
            raise LorebookError(f"@{strangers[0]} does not belong to {role.name}.")
        new = moving.role_named(catalog, new)
        if not chosen or new.lower() in (role.name.lower(), "base"):
            raise LorebookError("Give the name of the new role, and the ids of the entries that go to it.")
        batch = Batch()
        moving.add_steps(catalog, [moving.plan(catalog, each, role=new) for each in chosen.values()], batch)
        _ensure_profile(catalog, new, batch)
        _follow(catalog, {role.name.lower(): [role.name, new]}, batch)
        batch.run()
    return find(catalog, new)[0]


def merge(catalog: Catalog, names: Sequence[str], into: str) -> Role:
    """Entries and drafts move, profiles are joined, and the old profiles go to the archive."""
    with catalog.project.lock():
        into = moving.role_named(catalog, into)
        merged = sorted({role.name for role in find(catalog, *names)} - {into})
        if not merged or into.lower() == "base":
            raise LorebookError("Name the roles to merge, then the role that they become.")
        members = [each for each in catalog.all() if each.library == "project" and each.role in merged]
        entries = (each for each in members if each.shelf in ("published", "drafts"))
        moves = [moving.plan(catalog, each, role=into) for each in entries]
        if len({each.file for each in moves}) < len(moves):
            raise Conflict("Two of the entries have the same id. Run `lorebook dream --fix` first.")
        batch, taken = Batch(), catalog.project.library.ids()
        moving.add_steps(catalog, moves, batch)
        profile = _ensure_profile(catalog, into, batch)
        for record in (each for each in members if each.shelf == "profile"):
            _absorb(record, profile, batch)
            id = layout.free_id(f"role-{record.role.lower()}", taken)
            taken.add(id)
            _archive(catalog, Path(record.file), id, f"Merged into {into}", batch)
        _follow(catalog, {name.lower(): [into] for name in merged}, batch)
        batch.run()
        for name in merged:
            lifecycle.prune(catalog.project.library.path("roles", name))
    return find(catalog, into)[0]


def _ensure_profile(catalog: Catalog, role: str, batch: Batch) -> Path:
    path = catalog.project.library.path(layout.profile_file(f"roles/{role}"))
    if not path.exists():
        batch.write(path, document.render(role, profiles.template("role"), {}))
    return path


def _absorb(record: Record, target: Path, batch: Batch) -> None:
    text, old = batch.read(target), document.parse(batch.read(Path(record.file)), record.id)
    kept = document.parse(text, target.parent.name)
    joined = {
        name: " ".join(dict.fromkeys(filter(None, [kept.text(name), old.text(name)]))) or None
        for name in ("description", "lens")
    }
    body = markdown.filled_in(old.body)
    added = {"body": f"{kept.body}\n\n## From {record.role}\n\n{body}"} if body not in kept.body else {}
    aliases = {"aliases": [*dict.fromkeys([*kept.items("aliases"), old.id])]}
    batch.write(target, lifecycle.edited(text, joined | added | aliases))


def _archive(catalog: Catalog, path: Path, id: str, reason: str, batch: Batch) -> None:
    library = catalog.project.library
    record = lifecycle.archive_record(library, path, str(catalog.project.person), reason)
    batch.write(path, lifecycle.edited(batch.read(path), record))
    batch.move(path, library.path("archive", f"{id}.md"))


def _follow(catalog: Catalog, became: dict[str, list[str]], batch: Batch) -> None:
    """Whoever had the old role active keeps its entries."""
    project = catalog.project
    for path in (project.library.path("config.toml"), project.own_settings):
        roles = config.load(path).roles
        wanted = list(dict.fromkeys(new for name in roles for new in became.get(name.lower(), [name])))
        if wanted != list(roles):
            batch.write(path, config.edited(config.read(path), "roles", wanted))
