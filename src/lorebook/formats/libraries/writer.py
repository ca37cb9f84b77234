"""Writes what a reader found: live knowledge as drafts, the retired to the archive, sources to raw/."""

import json
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from lorebook.entry import document, frontmatter, secrets
from lorebook.entry.spec import FIELDS
from lorebook.entry.types import TYPES
from lorebook.errors import BadFile
from lorebook.formats import capture
from lorebook.formats.libraries.linker import Linker
from lorebook.formats.libraries.model import Item, Link, Raw, Retired
from lorebook.formats.libraries.planning import OUTSIDE, Plan, Planner, revising
from lorebook.formats.libraries.source import Source, is_markdown
from lorebook.library import files, layout, lifecycle
from lorebook.library.scanning import SKILL_FILE
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record

ALREADY_THERE = "its text is already in the library"
_BOOKKEEPING = re.compile(r"(?m)^(?:import_digest|approved_\w+|evidence|revises\w*):.*\n(?: .*\n)*")


class Writer:
    """The caller holds the library's lock."""

    def __init__(self, catalog: Catalog, source: Source, is_selected: Callable[[str], bool]) -> None:
        self.project, self.library = catalog.project, catalog.project.library
        self.source, self.is_selected = source, is_selected
        self.planner = Planner(catalog, self._prefix())
        self.written: list[tuple[str, str, str]] = []
        """The id, origin and shelf of each."""

    def _prefix(self) -> str:
        root = self.source.root
        if root.is_relative_to(self.project.root):
            return "".join(f"{part}/" for part in root.relative_to(self.project.root).parts)
        # A path outside the repository would mean nothing to a teammate, and may name a person.
        return OUTSIDE if self.source.loose else f"{OUTSIDE}{root.name}/"

    def write(self, found: Iterable[Item | Raw]) -> None:
        items, raws = [], []
        for each in found:
            if isinstance(each, Item):
                items.append(each)
            elif self.is_selected(each.file):
                with self.source.reading(each.file):
                    raws.append(self._capture(each))
        plans = self.planner.plan(items, set(filter(self.is_selected, {item.file for item in items})))
        self.plans = [*plans, *raws, *self._others(plans)]
        self.linker = Linker(self.source.root.name, self.plans, self.planner.taken)
        self._write_all(len(plans))
        touched = {plan.item.file for plan in self.plans if plan.write}
        known = (plan.item.file for plan in [*plans, *raws] if plan.id and plan.item.file not in touched)
        self.source.problems += [(file, ALREADY_THERE) for file in dict.fromkeys(known)]

    def _capture(self, raw: Raw) -> Plan:
        origin = secrets.redact(self.planner.prefix + raw.file)
        filed = capture.file_raw(
            self.project,
            raw.text,
            raw.title,
            raw.address or origin,
            raw.source,
            raw.day,
            raw.fields,
            self._filed,
        )
        self.written += [(filed.id, origin, "raw")] if filed.is_new else []
        return Plan(Item(raw.file, "", "", "", {}), origin, "", filed.id, write=filed.is_new)

    @cached_property
    def _filed(self) -> dict[str, str]:
        return capture.fingerprints(self.project)

    def _others(self, plans: list[Plan]) -> Iterable[Plan]:
        """Files that come one at a time can still name those that came before."""
        own = {plan.id for plan in plans}
        for record in self.planner.records if self.source.loose else ():
            entry = record.entry
            if entry.text("import_digest") and record.id not in own and not entry.text("revises"):
                stem = PurePosixPath(entry.text("origin")).stem
                names = filter(None, (entry.text("alembic_id"), entry.text("trigger"), stem))
                stated = [Link(kind, id) for kind, ids in entry.relations.items() for id in ids]
                item = Item("", "", "", "", {}, known_as=list(names), links=stated)
                yield Plan(item, "", "", record.id, record)

    def _write_all(self, count: int) -> None:
        # What cannot be saved must be known first, or others would point at an id that leads nowhere.
        texts = self._texts(count)
        while unfit := [at for at, text in texts.items() if not self._is_fit(self.plans[at], text)]:
            for plan in (self.plans[at] for at in unfit):
                plan.write, plan.id = False, plan.id if plan.earlier else ""
            texts = self._texts(count)
        for at, text in texts.items():
            with self.source.reading(self.plans[at].item.file):
                self._save(self.plans[at], text)
        for at, plan in enumerate(self.plans):
            if plan.earlier and at not in texts:
                with self.source.reading(plan.item.file):
                    self._complete(at, plan.earlier)

    def _texts(self, count: int) -> dict[int, str]:
        return {at: self._text(at) for at in range(count) if self.plans[at].write}

    def _is_fit(self, plan: Plan, text: str) -> bool:
        with self.source.reading(plan.item.file):
            if len(text.encode()) > files.MAX_ENTRY_BYTES - 10_000:
                raise BadFile("it is larger than the limit of 1 MB for an entry")
            document.parse(text, plan.id)
            return True
        return False

    def _text(self, at: int) -> str:
        plan = self.plans[at]
        fields = self.linker.fields(at) | {"origin": plan.origin, "fingerprint": plan.fingerprint}
        if (retired := self.linker.retired(plan.item)) and not plan.earlier:
            fields |= self._archived(plan.item, retired)
        return _render(plan.item.title, self.linker.text(plan.item.body, plan.item.file), fields)

    def _archived(self, item: Item, retired: Retired) -> dict[str, Any]:
        folder = layout.published_folder(TYPES[item.fields["type"]].family, item.fields.get("role", ""))
        folder = "profiles" if item.fields.get("profile") else folder
        return {
            "archived_from": "drafts" if retired.rejected else folder,
            "archived_reason": retired.reason,
            "archived_at": lifecycle.now(),
        }

    def _save(self, plan: Plan, text: str) -> None:
        retired, id = self.linker.retired(plan.item), plan.id
        shelf = "archive" if retired else "drafts"
        if plan.earlier and retired:
            path = self._retire(plan, plan.earlier, retired)
        elif plan.earlier:
            id, path = self._update(plan, plan.earlier, text)
        else:
            is_folder = plan.item.attachments is not None
            path = self.library.path(shelf, *((id, SKILL_FILE) if is_folder else (f"{id}.md",)))
            files.write(path, text)
        self.written.append((id, plan.origin, shelf))
        self._attach(plan.item, path)

    def _retire(self, plan: Plan, earlier: Record, retired: Retired) -> Path:
        """Retired there since it was imported. The text stays as it is here."""
        path = Path(earlier.file)
        record = {"fingerprint": plan.fingerprint}
        if earlier.shelf == "archive":
            lifecycle.change(path, record)
            return path
        if revision := self.planner.revision_of(plan):
            lifecycle.archive(self.library, Path(revision.file), str(self.project.person), retired.reason)
        path = lifecycle.archive(self.library, path, str(self.project.person), retired.reason)
        lifecycle.change(
            path, record | (self._archived(plan.item, retired) if earlier.shelf == "drafts" else {})
        )
        return path

    def _update(self, plan: Plan, earlier: Record, text: str) -> tuple[str, Path]:
        """Changed there since it was imported. What a person has done here is never overwritten."""
        draft = earlier if earlier.shelf == "drafts" else self.planner.revision_of(plan)
        if earlier.shelf not in ("drafts", "published") or (draft and not _is_unedited(draft)):
            state = {"archive": "is in the archive", "profile": "is a published profile"}
            raise BadFile(
                f"it has changed, but @{(draft or earlier).id} "
                f"{state.get(earlier.shelf, 'was edited here')}; carry the change over by hand"
            )
        if earlier.shelf == "published":
            text = document.edit(text, revising(earlier, _is_unedited(earlier)))
        if draft:
            lifecycle.save(Path(draft.file), text)
            return draft.id, Path(draft.file)
        id = self.planner.new_id(f"{earlier.id}-revision")
        return id, lifecycle.write_draft(self.library, id, text)

    def _attach(self, item: Item, entry: Path) -> None:
        for file in (item.attachments or ()) if entry.name == SKILL_FILE else ():
            with self.source.reading(file):
                target = self.library.path(
                    str(entry.parent), os.path.relpath(file, os.path.dirname(item.file))
                )
                if not target.exists():
                    content, mode = self._attachment(file), (self.source.root / file).stat().st_mode
                    files.write(target, content, runnable=bool(mode & 0o111))

    def _attachment(self, file: str) -> bytes:
        data = self.source.data(file)
        with suppress(UnicodeDecodeError):
            if (text := secrets.redact(data.decode())) != data.decode():
                self.source.problems.append((file, "what looks like a secret was left out of its copy"))
            return (self.linker.text(text, file) if is_markdown(file) else text).encode()
        if secrets.redact(readable := data.decode(errors="ignore")) != readable:
            raise BadFile("it holds what looks like a secret, and is not text that could be redacted")
        return data

    def _complete(self, at: int, earlier: Record) -> None:
        """Gives an earlier import its links to what has arrived only now."""
        item, path = self.plans[at].item, Path(earlier.file)
        if earlier.shelf == "drafts" and self.is_selected(item.file):
            self._attach(item, path)
        if not self.written:
            return
        fields = self.linker.completed(at, earlier.entry.fields)
        changes = {
            name: value or None for name, value in fields.items() if value != earlier.entry.fields.get(name)
        }
        old = files.read_text(path)
        text = document.edit(old, changes) if changes else old
        *header, body = re.split(r"(?m)^(---\r?\n)", text, maxsplit=2)
        text = "".join(header) + self.linker.text(body, item.file, only_new=True)
        if text != old:
            lifecycle.save(
                path, document.edit(text, {"import_digest": _digest(text)}) if _is_unedited(earlier) else text
            )


def _digest(text: str) -> str:
    """Of an entry's file, but for what approval writes into it."""
    return files.digest(_BOOKKEEPING.sub("", frontmatter.unix_lines(text)))


def _render(title: str, body: str, fields: dict[str, Any]) -> str:
    """A field that is only kept is one line of JSON: still YAML, but shorter and far quicker to write."""
    kept = {name: json.dumps(fields[name], ensure_ascii=False) for name in fields if name not in FIELDS}
    kept = {
        name: line
        for name, line in kept.items()
        if name.isidentifier() and line.isprintable() and "\\" not in line
    }
    text = document.render(title, body, {name: fields[name] for name in fields if name not in kept})
    header, end, rest = text.partition("\n---\n")
    header += "".join(f"\n{name}: {line}" for name, line in kept.items())
    return f'{header}\nimport_digest: "{_digest(header + end + rest)}"{end}{rest}'


def _is_unedited(record: Record) -> bool:
    return _digest(files.read_text(record.file)) == record.entry.text("import_digest")
