"""Unreadable files, ids used twice, missing descriptions, generated files, and forgotten drafts."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from lorebook.code import git
from lorebook.delivery import sync
from lorebook.dream.finding import Found, lorebook
from lorebook.dream.inventory import DAY, Inventory, is_lesson, rule_file
from lorebook.entry import frontmatter, prose
from lorebook.library import files, layout, lifecycle, setup
from lorebook.recall.records import Record

WAITING_DAYS = 14


def unreadable(inventory: Inventory) -> Iterator[Found]:
    for path, cause in inventory.problems():
        if "another file has the id" not in cause:
            yield Found([], f"{path}: {cause.rstrip('.')}.", [path], lorebook("status"), f"{path} {cause}")


def duplicate_ids(inventory: Inventory) -> Iterator[Found]:
    first: dict[str, Record] = {}
    taken = set(inventory.by_name)
    for record in inventory.own:
        if record.shelf not in ("published", "drafts"):
            continue
        holder = first.setdefault(record.id.lower(), record)
        if holder is record or record.entry.text("revises"):
            continue
        paths = [inventory.path(holder), inventory.path(record)]
        if (holder.entry, holder.role) == (record.entry, record.role) and lifecycle.unit(
            Path(record.file)
        ).is_file():
            outcome, mend = "is a copy, and can be deleted", partial(Path(record.file).unlink)
        else:
            id = layout.free_id("-".join(filter(None, [record.id, record.role.lower()])), taken)
            taken.add(id.lower())
            outcome, mend = f"is not in use until it has its own, such as {id}", partial(_rename, record, id)
        yield Found([record], f"Two files have this id. {paths[1]} {outcome}.", paths, "", paths[1], mend)


def _rename(record: Record, id: str) -> None:
    """References to the id have led to the other file all along, and still do."""
    unit = lifecycle.unit(Path(record.file))
    files.move(unit, unit.with_name(id if unit.is_dir() else f"{id}.md"))


def undescribed(inventory: Inventory) -> Iterator[Found]:
    for record in inventory.live:
        entry = record.entry
        # A section of a rule file was never meant to have one, and its first sentence would say less.
        if is_lesson(record) and not (entry.text("description") or entry.text("do") or rule_file(record)):
            lead = prose.lead(entry.body)
            yield Found(
                [record],
                "It has no description, so an index shows only the start of its body.",
                [f"It opens: {lead or prose.opening(entry.body, 80)}"],
                lorebook("edit", record.id, "--description", "ONE LINE"),
                mend=partial(lifecycle.change, Path(record.file), {"description": lead}) if lead else None,
            )


def out_of_date(inventory: Inventory) -> Iterator[Found]:
    library, catalog = inventory.project.library, inventory.catalog
    schema = inventory.project.display(library.folder / "schema.json")
    if frontmatter.unix_lines(inventory.code.text(schema)) != setup.schema_text():
        yield Found(
            [], f"{schema} differs from the field spec.", [schema], "", schema, partial(setup.create, library)
        )
    if sync.is_in_use(catalog):
        result = sync.run(catalog, check=True)
        if names := result.written + result.removed:
            yield Found(
                [],
                "The rule files differ from the library.",
                names,
                "",
                "rules",
                partial(sync.run, catalog, False),
            )
        for path, reason in result.problems:
            yield Found([], f"{path}: {reason}.", [path], lorebook("sync"), path)


def waiting_drafts(inventory: Inventory) -> Iterator[Found]:
    drafts = [each for each in inventory.own if each.shelf == "drafts"]
    committed = _committed(inventory) if drafts else {}
    for record in drafts:
        since = min(record.modified, committed.get(inventory.path(record), record.modified))
        # The date of an imported draft or a revision is that of the original.
        is_dated = record.entry.date and not record.entry.fields.keys() & {"fingerprint", "revises"}
        days = max(int((time.time() - since) // DAY), inventory.age(record) if is_dated else 0)
        if days >= WAITING_DAYS:
            yield Found(
                [record],
                f"It has waited {days} days for review.",
                [inventory.path(record)],
                lorebook("review"),
            )


def _committed(inventory: Inventory) -> dict[str, float]:
    """When each draft was first committed."""
    found: dict[str, float] = {}
    with suppress(git.GitError):
        folder = inventory.project.display(inventory.project.library.folder / "drafts")
        options = ("--diff-filter=A", "--no-renames", "--name-only", "--relative", "--format=/%ct")
        for word in git.names(inventory.project.root, "log", *options, "--", folder):
            if word.startswith("/"):
                moment = float(word[1:])
            else:
                found.setdefault(word.lstrip("\n"), moment)
    return found
