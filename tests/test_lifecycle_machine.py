"""Any sequence of decisions, against a model that is only a table of entries."""

import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from conftest import make_repo
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from lorebook import Lorebook
from lorebook.errors import LorebookError

ANY = st.integers(0, 5)
FOLDERS = {"pending": "drafts", "rejected": "archive", "deprecated": "archive", "published": "base|roles"}


@dataclass
class Modelled:
    kept: bytes
    """Bytes of the file that nothing may touch."""
    word: str
    """In its `do`, which an edit or a revision replaces."""
    state: str = "pending"
    supersedes: "Modelled | None" = None
    comments: list = field(default_factory=list)


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.repo = make_repo(Path(tempfile.mkdtemp(dir=folder), "project"))
        (self.repo.root / ".lorebook").mkdir()
        self.book, self.model, self.made = Lorebook.open(self.repo.root), {}, 0

    def teardown(self):
        self.book.close()

    def word(self):
        self.made += 1
        return "zq" + "".join("bcfghjkmpv"[int(digit)] for digit in str(self.made))

    def pick(self, number):
        return list(self.model.items())[number % len(self.model)]

    def attempt(self, is_allowed, act):
        """What is not allowed must be refused, and change no byte."""
        before = self.repo.snapshot()
        if is_allowed:
            act()
        else:
            with pytest.raises(LorebookError):
                act()
            assert self.repo.snapshot() == before
        return is_allowed

    @initialize()
    def begin(self):
        self.write_by_hand("\r\n", True)
        self.add(True, None)

    @rule(newline=st.sampled_from(["\n", "\r\n"]), is_skill=st.booleans())
    def write_by_hand(self, newline, is_skill):
        id, word = f"规则-{self.word()}", self.word()
        kept = f"# my note\nmine:   '{id}'\n".replace("\n", newline)
        text = f"\ufeff---{newline}{kept}" + f"do: {word}\n---\n# {id}\n\nzebra  \n".replace("\n", newline)
        self.repo.write(f".lorebook/drafts/{id}{'/SKILL' * is_skill}.md", text)
        self.model[id] = Modelled(kept.encode(), word)

    @rule(publish=st.booleans(), replaced=st.none() | ANY)
    def add(self, publish, replaced):
        id, old = (None, None) if replaced is None else self.pick(replaced)
        title, word = f"Entry {self.word()}", self.word()
        relations = {"supersedes": [id]} if id else None
        added = self.book.add(title, "zebra", publish=publish, do=word, relations=relations)
        self.model[added.id] = Modelled(
            f"# {title}\n".encode(), word, "published" if publish else "pending", old
        )

    @rule(number=ANY, verb=st.sampled_from(["approve", "reject", "retire", "restore"]))
    def decide(self, number, verb):
        id, entry = self.pick(number)
        after = {
            "approve": {"pending": "published"},
            "reject": {"pending": "rejected"},
            "retire": {"published": "deprecated"},
            "restore": {"rejected": "pending", "deprecated": "published"},
        }[verb]
        if self.attempt(entry.state in after, lambda: getattr(self.book, verb)(id)):
            entry.state = after[entry.state]

    @rule(number=ANY, approve=st.booleans())
    def decide_and_undo(self, number, approve):
        (id, entry), before = self.pick(number), self.repo.snapshot()
        if entry.state == "pending":
            self.book.undo(self.book.decide({id: self.book.draft(id).digest}, approve))
            assert self.repo.snapshot() == before

    @rule(number=ANY, by_revision=st.booleans())
    def change(self, number, by_revision):
        (id, entry), word = self.pick(number), self.word()
        if not by_revision:
            self.book.edit(id, do=word)
        elif entry.state == "published":
            draft = self.book.propose({"revises": id, "do": word})
            assert self.book.recall(word) == []
            self.book.approve(draft.id)
        else:
            return
        entry.word = word

    @rule(number=ANY)
    def comment(self, number):
        id, entry = self.pick(number)
        entry.comments.append(self.word())
        self.book.comment(id, entry.comments[-1])

    @rule(number=ANY, role=st.sampled_from([None, "base", "ops"]))
    def move(self, number, role):
        (id, entry), new = self.pick(number), f"moved-{self.word()}"
        if self.attempt(FOLDERS[entry.state] != "archive", lambda: self.book.move(id, new, role=role)):
            self.model[new] = self.model.pop(id)
            assert self.book.show(id, count_use=False).id == new

    @invariant()
    def agrees_with_the_model(self):
        published = {id: each for id, each in self.model.items() if each.state == "published"}
        replaced = [each.supersedes for each in published.values()]
        live = {id for id, each in published.items() if each not in replaced}
        states = {id: each.state for id, each in self.model.items()}
        states |= {id: "provisional" if id in live else "superseded" for id in published}
        rows = self.book.list()
        assert sorted((row.id, row.state) for row in rows) == sorted(states.items())
        assert len(self.repo.snapshot()) == len(states)
        served = {hit.id: hit.entry.text("do") for hit in self.book.recall("zebra", 100)}
        assert served == {id: published[id].word for id in live}
        for row in rows:
            entry, data = self.model[row.id], (self.repo.root / row.path).read_bytes()
            assert re.match(rf"\.lorebook/({FOLDERS[entry.state]})/", row.path)
            assert all(part in data for part in (entry.kept, *map(str.encode, [entry.word, *entry.comments])))


def test_the_lifecycle_agrees_with_its_model(tmp_path):
    quick = settings(max_examples=15, stateful_step_count=20)
    run_state_machine_as_test(lambda: Lifecycle(tmp_path), settings=quick)
