"""Chooses the entries for one moment, within its budget, and keeps the reason for each that is left out."""

import os
import re
import sqlite3
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from lorebook.delivery.conversation import Conversation
from lorebook.entry.model import Entry
from lorebook.recall import records, scope
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record

if TYPE_CHECKING:
    from lorebook.delivery.hosts import Loaded

MOST = 3
MAX_TOKENS = 2300
"""Whatever the budget: Codex cuts a hook's text at 2,500 tokens, and others at 10,000 characters."""
EMBEDDING_SECONDS = 0.05
ALREADY_SHOWN = "already shown in this conversation"
_OVERHEAD = 45


class Choice(NamedTuple):
    id: str
    moment: str
    given: bool
    reason: str


class Selector:
    def __init__(self, catalog: Catalog, host: str, conversation: Conversation) -> None:
        self.catalog, self.host, self.conversation = catalog, host, conversation
        self.choices: list[Choice] = []
        self._is_fresh = False

    def refresh(self) -> None:
        """Looking at every file is most of a call's work in a large library, so it is done once."""
        self.catalog.published.refresh()
        self._is_fresh = True

    @cached_property
    def loaded(self) -> "Loaded":
        from lorebook.delivery.hosts import Loaded

        return Loaded(self.catalog.project.root, self.host)

    def budget(self, moment: str) -> int:
        return min(int(self.catalog.project.config.budgets[moment]), MAX_TOKENS)

    def start(self) -> str:
        from lorebook.recall import context

        def has_it(entry: Entry) -> bool:
            is_listed = entry.id in self.loaded.block[1] and not entry.text("load")
            if file := self.loaded.always(entry) or ("AGENTS.md" if is_listed else ""):
                self._leave_to_host(entry.id, "start", file)
            return bool(file)

        made = context.start(
            self.catalog,
            (),
            self.budget("start") - 5,
            has_it,
            with_index=not self.loaded.block[1],
            conventions=self._conventions(),
            refresh=not self._is_fresh,
        )
        self.conversation.claim_all(f"shown entry {id}" for id in made.in_full)
        self.choices += [
            Choice(id, "start", True, "always on" if id in made.in_full else "listed") for id in made.shown
        ]
        self.choices += [Choice(id, "start", False, "over the budget") for id in made.unfitted]
        return made.text

    def _conventions(self) -> str:
        """As they were when the conversation began, so that the text stays the same throughout."""
        from lorebook.conventions import report

        if "conventions" not in self.conversation.notes:
            self.conversation.claim("conventions", report.snapshot(self.catalog))
        return self.conversation.notes["conventions"]

    def for_text(self, text: str, moment: str) -> str:
        """A failure is matched by its words alone, since a tool hook has no time to load the model."""
        from lorebook.recall import search

        options = search.Options(
            MOST, lexical=moment != "prompt", seconds=EMBEDDING_SECONDS, refresh=not self._is_fresh
        )
        hits = search.recall(self.catalog, text, options)
        self.choices += [
            Choice(hit.id, moment, False, "not a confident match") for hit in hits if not hit.confident
        ]
        sure = [(hit.entry, hit.label) for hit in hits if hit.confident]
        return self._offer(sure, moment, "it matches the " + moment)

    def for_tool(self, found: Sequence[Record]) -> str:
        fresh = []
        for record in found:
            if file := self.loaded.path_rule(record.entry):
                self.conversation.claim(f"shown entry {record.id}")
                self._leave_to_host(record.id, "tool", file)
            else:
                fresh.append(record)
        return self._offer(self._labelled(fresh), "tool", "its paths or commands match")

    def must_read(self, found: Sequence[Record]) -> str:
        """In full, since the call is held so that they are read."""
        from lorebook.recall import render

        items = [
            render.Item(entry.id, render.excerpt(render.full(entry, label), 3000))
            for entry, label in self._labelled([each for each in found if each.entry.fields.get("must_read")])
            if not self.loaded.always(entry)
        ]
        return "\n\n".join(
            item.text
            for item in render.fit(items, MAX_TOKENS).shown
            if self._claim(item.id, "tool", "must be read first")
        )

    def matching(self, paths: Sequence[str], command: str) -> list[Record]:
        """The unshown entries for these files and this command, the most specific first."""

        def read(db: sqlite3.Connection) -> list[Record]:
            keys = {key for path in paths for key in scope.for_path(db, path, specific=True)}
            keys |= _for_command(db, command)
            if not keys:
                return []
            where = scope.condition(db, self.catalog.project, scope.Scope(), records.LIVE)
            return records.select(db, f"{where.sql} AND key IN ({','.join(map(str, keys))})", where.values)

        found = self.catalog.published.read(read, refresh=False)
        return sorted(
            (each for each in found if f"shown entry {each.id}" not in self.conversation.notes), key=_urgency
        )

    def _labelled(self, found: Sequence[Record]) -> list[tuple[Entry, str]]:
        if not found:
            return []
        from lorebook.recall.standing import Standing

        standing = Standing(self.catalog)
        # Verifying a source takes time, and no more than the first few can be shown.
        return [(each.entry, standing.label(each) if at < 3 * MOST else "") for at, each in enumerate(found)]

    def _offer(self, entries: Sequence[tuple[Entry, str]], moment: str, reason: str) -> str:
        if not entries:
            return ""
        from lorebook.recall import render

        items = [item for entry, label in entries if (item := self._item(entry, label, moment))]
        fitted = render.fit(
            [render.Item(*each) for each in items[: 3 * MOST]], self.budget(moment) - _OVERHEAD
        ).shown[:MOST]
        shown = [item for item in fitted if self._claim(item.id, moment, reason)]
        left_out = [id for id, _ in items if id not in {item.id for item in fitted}]
        self.choices += [Choice(id, moment, False, "over the budget") for id in left_out]
        more = (
            f"{len(left_out)} more did not fit, such as @{left_out[0]}; `recall` finds them."
            if left_out
            else ""
        )
        # When nothing fits, say so once and not at every call.
        more = more if shown or (more and self.conversation.claim(f"shown count {left_out[0]}")) else ""
        return "\n".join(filter(None, [*(item.text for item in shown), more]))

    def _item(self, entry: Entry, label: str, moment: str) -> tuple[str, str] | None:
        from lorebook.recall import render

        if f"shown entry {entry.id}" in self.conversation.notes:
            self.choices.append(Choice(entry.id, moment, False, ALREADY_SHOWN))
        elif file := self.loaded.always(entry):
            self._leave_to_host(entry.id, moment, file)
        elif moment == "prompt" and (file := self.loaded.path_rule(entry)):
            return entry.id, f"{render.headline(entry, label)}\n  Its text is in {file}."
        else:
            return entry.id, render.brief_within(entry, label, self.budget(moment) - _OVERHEAD - 2)
        return None

    def _leave_to_host(self, id: str, moment: str, file: str) -> None:
        self.choices.append(Choice(id, moment, False, f"the host loads it from {file}"))

    def _claim(self, id: str, moment: str, reason: str) -> bool:
        self.choices.append(Choice(id, moment, True, reason))
        if self.conversation.id is not None:
            self.catalog.usage.record(id, "shown")
        return self.conversation.claim(f"shown entry {id}")


def _urgency(record: Record) -> tuple[object, ...]:
    entry = record.entry
    narrowest = max((len(re.sub(r"\W", "", path)) for path in entry.items("paths")), default=1000)
    return (
        not entry.fields.get("must_read"),
        -entry.importance,
        entry.kind != "rule",
        -narrowest,
    )


def _for_command(db: sqlite3.Connection, command: str) -> set[int]:
    """A pattern matches the start of any command in the line."""
    rows = db.execute("SELECT key, target FROM links WHERE kind = 'command'").fetchall() if command else ()
    possible = [(key, pattern) for key, pattern in rows if re.split(r"[\s*?[]", pattern)[0] in command]
    if not possible:
        return set()
    from fnmatch import fnmatchcase

    from lorebook.delivery.human_gate import simple_commands

    lines = [
        re.sub(r"^(?:(?:\w+=\S*|sudo|env|time) )+", "", " ".join(words))
        for words in simple_commands(command[:20_000])
    ]
    lines += [line.removeprefix("./") for line in lines] + [
        os.path.basename(line.partition(" ")[0]) + " " + line.partition(" ")[2] for line in lines
    ]
    return {
        key
        for key, pattern in possible
        for line in lines
        if fnmatchcase(line, pattern) or fnmatchcase(line, f"{pattern} *")
    }
