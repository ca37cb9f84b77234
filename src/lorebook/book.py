"""The facade: Lorebook's Python API, and all that the command line and the servers call.

Each method imports what it needs, because start-up time is most of what a call costs.
"""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from lorebook.errors import LorebookError
from lorebook.library.project import Project
from lorebook.recall.catalog import Catalog

if TYPE_CHECKING:
    from lorebook.bootstrap.briefing import Briefing
    from lorebook.conventions.report import Convention
    from lorebook.delivery.beginning import Started
    from lorebook.delivery.events import Answer, Event
    from lorebook.delivery.install import Wired
    from lorebook.delivery.owned import Synced
    from lorebook.delivery.preview import Preview
    from lorebook.dream.brief import Brief
    from lorebook.dream.distilling import Undistilled
    from lorebook.dream.dreaming import Dream
    from lorebook.dream.finding import Finding
    from lorebook.dream.vitals import Vitals
    from lorebook.entry.model import Entry
    from lorebook.formats import importer
    from lorebook.formats.capture import Captured
    from lorebook.guard.model import Report
    from lorebook.learn.corrections import Correction
    from lorebook.learn.mining import Mined
    from lorebook.learn.teach import Outcome
    from lorebook.library.mounting import Mounted
    from lorebook.organise.moving import Relocated
    from lorebook.organise.profiles import Profile
    from lorebook.organise.questions import Question
    from lorebook.organise.roles import Role
    from lorebook.recall.catalog import Problem
    from lorebook.recall.context import Context
    from lorebook.recall.evaluate import Scores
    from lorebook.recall.graph import Graph
    from lorebook.recall.search import Hit
    from lorebook.recall.semantic import Progress
    from lorebook.review import decisions
    from lorebook.review.browsing import Page
    from lorebook.review.editing import Source
    from lorebook.review.grounds import Cited, Commit
    from lorebook.review.listing import Row, Shown
    from lorebook.review.queue import Draft, Waiting
    from lorebook.review.status import Status
    from lorebook.review.submit import Submitted
    from lorebook.review.undoing import Decided

T = TypeVar("T")
Paths = str | Path | Sequence[str | Path]
MAX_RESULTS = 10_000


def _listed(paths: Paths) -> list[str]:
    """A string is a sequence too, but one of letters."""
    return [str(paths)] if isinstance(paths, str | Path) else [str(path) for path in paths]


class Lorebook:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._catalog = Catalog(project)

    @classmethod
    def open(cls, path: str | Path = ".") -> Lorebook:
        """The library of the worktree that holds `path`. Call `init` if there is none yet."""
        return cls(Project(Path(path)))

    def in_worktree(self, path: str) -> Lorebook:
        """The library of another worktree of this clone, for an agent that has moved to one."""
        other = Lorebook.open(self.root / path)
        if other.project.clone_state != self.project.clone_state:
            raise LorebookError(f"{path} is not in a worktree of this repository.")
        return other

    def close(self) -> None:
        self._catalog.close()

    def __enter__(self) -> Lorebook:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def root(self) -> Path:
        return self.project.root

    @property
    def catalog(self) -> Catalog:
        """The indexes, for the faces. It is no part of the Python API."""
        self.project.require_library()
        return self._catalog

    # Setting up

    def init(self, agents: Sequence[str] | None = (), progress: importer.Progress = iter) -> Started:
        """Make the library, import the rule files as drafts, and wire these hosts (None: those in use)."""
        from lorebook.delivery import beginning

        return beginning.start(self._catalog, agents, progress)

    def uninstall(self) -> Wired:
        """Take out all that `init` and `sync` wrote outside the library."""
        from lorebook.delivery import install

        with self.project.lock():
            return install.uninstall(self.project)

    def model(self, name: str | None = None, *, unasked: bool = False) -> str:
        """Install a model, by default the one that is set, and make it the one in use. Gives its name.

        With `unasked`, a model that only the repository's config names is not fetched.
        """
        from lorebook.recall import model_choice

        return model_choice.choose(self.project, name, unasked)

    def embed(self, progress: Progress = iter) -> None:
        """Bring the vectors fully up to date, if there is a model."""
        if semantic := self.catalog.semantic():
            self.catalog.published.refresh()
            semantic.catch_up(None, progress)

    def status(self) -> Status:
        """The entries counted by state, the model and hosts in use, and any problems."""
        from lorebook.review import status

        return status.report(self.catalog)

    def problems(self, drafts: bool = True) -> builtins.list[Problem]:
        """The files that the last call had to skip or could only partly read."""
        return self.catalog.problems(drafts)

    @property
    def notice(self) -> str:
        """Why the last recall was lexical although a model is set; else empty."""
        return self._catalog.notice

    # Finding and reading

    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        lexical: bool = False,
        raw: bool = False,
        seconds: float | None = None,
        **scope: Any,
    ) -> builtins.list[Hit]:
        """The published entries that best answer `query`, best first; with `raw`, captured sources.

        `scope` takes library, roles, domain, type, language, path, since and until. Entries that have
        no vector yet are embedded first, for at most `seconds` if that is given.
        """
        from lorebook.recall import search
        from lorebook.recall.scope import Scope

        if not 1 <= limit <= MAX_RESULTS:
            raise LorebookError(f"The number of results must be from 1 to {MAX_RESULTS:,}.")
        if raw:
            from lorebook.recall.raw import recall

            return recall(self.catalog, query, limit, Scope(**scope))
        return search.recall(self.catalog, query, search.Options(limit, Scope(**scope), lexical, seconds))

    def list(self, state: str | None = None, type: str | None = None) -> builtins.list[Row]:
        """Entries in every state. `type` may be a type or a family."""
        from lorebook.review import listing

        return listing.rows(self.catalog, state, type)

    def browse(self, offset: int = 0, limit: int = 50, **filters: str) -> Page:
        """A page of the entries that match a `query`, `state`, `type`, `role` and `library`."""
        from lorebook.review import browsing

        return browsing.page(self.catalog, browsing.Filter(**filters), offset, limit)

    def show(
        self, id: str, *, for_agent: bool = False, count_use: bool = True, backtest: bool = True
    ) -> Shown:
        """One entry in full. An agent can open only what is published and still holds."""
        from lorebook.review import listing

        return listing.show(self.catalog, id, for_agent, count_use, backtest)

    def source(self, id: str) -> Source:
        """An entry's file and digest, for `rewrite`, even if it cannot be parsed."""
        from lorebook.review import editing

        return editing.source(self.catalog, id)

    def cited(self, entry: Entry, library: str = "project") -> builtins.list[Cited]:
        """The code that an entry's sources name, as it is now."""
        from lorebook.review import grounds

        return grounds.cited(self.project.library_named(library), entry)

    def history(self, shown: Shown) -> builtins.list[Commit]:
        """The commits that changed an entry's file."""
        from lorebook.review import grounds

        return grounds.history(self.project.library_named(shown.library), self.root / shown.path)

    def usage(self, id: str) -> dict[str, int]:
        """How often, in this clone, it was shown, used, violated and obeyed."""
        return self.catalog.usage.totals(id)

    def graph(self, kinds: Sequence[str]) -> Graph:
        """The published entries that relations of these kinds join."""
        from lorebook.recall import graph

        return graph.read(self.catalog, kinds)

    def version(self) -> tuple[int, ...]:
        """Differs once any entry or draft has changed."""
        return self.catalog.published.generation(), self.catalog.unpublished.generation()

    def eval(self, path: str | Path, lexical: bool = False, progress: Callable[..., Any] = iter) -> Scores:
        """Score this library on a team's cases, or a scratch one made from a corpus in BEIR layout."""
        from lorebook.recall import trial

        return trial.run(self._catalog, Path(path), lexical, progress)

    # Writing

    def add(self, title: str, body: str = "", *, publish: bool = False, **fields: Any) -> Submitted:
        """A person's new entry, or with `revises` their revision of one. A draft unless published."""
        from lorebook.review import submit

        with self.project.lock():
            draft = submit.submit(self.catalog, {"title": title, "body": body, **fields}, reuse=publish)
            if not publish:
                return draft
            try:
                (moved,) = self.approve(draft.id).approved
            except LorebookError as error:
                raise LorebookError(f"Saved only as a draft: {error}") from None
        return draft._replace(id=moved.id, path=moved.path, state="provisional")

    def propose(self, fields: Mapping[str, Any], agent: str = "agent") -> Submitted:
        """An agent's draft. Raises `Refused`, with how to mend it, if it falls short."""
        from lorebook.review import submit

        return submit.submit(self.catalog, fields, agent or "agent")

    def feedback(self, id: str, text: str, verdict: str = "note", agent: str = "agent") -> Submitted:
        """An agent's word on an entry. Like all that an agent writes, it waits for review."""
        from lorebook.review import submit

        return submit.feedback(self.catalog, id, text, verdict, agent)

    def edit(self, id: str, /, digest: str | None = None, **fields: Any) -> decisions.Moved:
        """Change some fields, `title` and `body` among them, and no other byte. None removes a field."""
        from lorebook.review import editing

        return self._synced(editing.set_fields(self.catalog, id, fields, digest))

    def rewrite(self, id: str, text: str, digest: str | None = None) -> decisions.Moved:
        """Replace an entry's file. With the digest from `show`, refuse if the file has changed since."""
        from lorebook.review import editing

        return self._synced(editing.replace_text(self.catalog, id, text, digest))

    def keep_unsaved(self, id: str, text: str) -> Path:
        """Put a refused edit, without its secrets, where the person can get it back."""
        from lorebook.review import editing

        return editing.keep_unsaved(self.catalog, id, text)

    def comment(self, id: str, text: str) -> decisions.Moved:
        """Add a comment to an entry, with the user's name and the date."""
        from lorebook.review import editing

        return editing.comment(self.catalog, id, text)

    def import_(self, paths: Paths, progress: importer.Progress = iter) -> importer.Report:
        """Import files, and the Markdown in folders, as drafts."""
        from lorebook.formats import importer

        return importer.run(self.catalog, [Path(path) for path in _listed(paths)], progress)

    def capture(
        self,
        content: str | bytes | Path,
        title: str = "",
        address: str = "",
        source: str = "",
        grade: str = "",
    ) -> Captured:
        """File a text, a file or a file's bytes under raw/. It is searched only on request."""
        from lorebook.formats import capture

        return capture.store(self.catalog.project, content, title, address, source, grade)

    def capture_named(self, name: str) -> str:
        """The id, if `name` is a capture's id or its file; else empty."""
        from lorebook.formats import capture

        return capture.named(self.project, name)

    def grade(self, id: str, grade: str) -> Captured:
        """A: worth distilling. B: kept for reference. C: noise."""
        from lorebook.formats import capture

        return capture.grade(self.catalog, id, grade)

    # Reviewing

    def queue(self) -> builtins.list[str]:
        """The ids of the drafts, in the order in which to review them."""
        from lorebook.review.queue import Queue

        return [record.id for record in Queue(self.catalog).records()]

    def waiting(self, offset: int = 0, limit: int = 50) -> tuple[builtins.list[Waiting], int]:
        """A page of the review queue, and the number of drafts in all."""
        from lorebook.review.queue import Queue

        queue = Queue(self.catalog)
        found = queue.records()
        return [*queue.waiting(found[offset : offset + limit])], len(found)

    def draft(self, id: str, backtest: bool = True) -> Draft:
        """One draft with all that is needed to judge it."""
        from lorebook.review import holding, queue

        return queue.Queue(self.catalog).describe(holding.on_shelf(self.catalog, id, "drafts"), backtest)

    def review(self) -> Iterator[Draft]:
        """The drafts, fast lane first. All are backtested in one pass, then examined one by one."""
        from lorebook.review.queue import Queue

        return iter(Queue(self.catalog))

    def approve(self, *ids: str, force: bool = False, digest: str | None = None) -> decisions.Approval:
        """Publish drafts. With the digest from `review`, approve those bytes and no others."""
        from lorebook.review import decisions

        return self._synced(decisions.approve(self.catalog, ids, force, digest))

    def approve_all(self, force: bool = False, progress: decisions.Progress = iter) -> decisions.Approval:
        """Publish every draft that needs no closer look, and name the rest."""
        from lorebook.review import decisions

        return self._synced(decisions.approve_all(self.catalog, force, progress))

    def reject(self, id: str, reason: str = "") -> decisions.Moved:
        """Archive a draft, so that it is not proposed again."""
        from lorebook.review import decisions

        return decisions.archive(self.catalog, id, "drafts", reason)

    def decide(
        self, shown: Mapping[str, str], approve: bool, reason: str = "", in_full: bool = True
    ) -> Decided:
        """Approve or reject drafts, each given with its digest as shown, in a way that can be undone."""
        from lorebook.review import undoing

        return self._synced(undoing.decide(self.catalog, shown, approve, reason, in_full))

    def undo(self, decided: Decided) -> builtins.list[str]:
        """Make them drafts again, byte for byte. Gives their ids."""
        from lorebook.review import undoing

        return self._synced(undoing.undo(self.catalog, decided.receipts))

    def retire(self, id: str, reason: str = "") -> decisions.Moved:
        """Archive a published entry."""
        from lorebook.review import decisions

        return self._synced(decisions.archive(self.catalog, id, "published", reason))

    def restore(self, id: str) -> decisions.Moved:
        """Return an archived entry to the folder that it left."""
        from lorebook.review import decisions

        return self._synced(decisions.restore(self.catalog, id))

    def confirm(self, id: str) -> dict[str, str]:
        """Say that an entry still holds, though the code that it cites has changed or moved."""
        from lorebook.review import confirming

        return confirming.confirm(self.catalog, id)

    # Reaching agents

    def hook(self, event: Event) -> Answer:
        """What to say to an agent at this moment of its conversation."""
        from lorebook.delivery.moments import Moment

        return Moment(self.catalog, event).answer()

    def log_fault(self, message: str) -> None:
        """Note a hook's failure, for `status` to name."""
        from lorebook.library import faults

        faults.log(self.project, message)

    def context(self, roles: Sequence[str] = (), budget: int | None = None) -> Context:
        """What an agent is told when a conversation starts."""
        from lorebook.conventions import report
        from lorebook.recall import context

        return context.start(self.catalog, tuple(roles), budget, conventions=report.snapshot(self.catalog))

    def for_file(self, path: str) -> builtins.list[tuple[Entry, str]]:
        """The entries whose `paths` match, each with its label."""
        from lorebook.delivery import preview

        return preview.for_file(self.catalog, path)

    def preview(self, agent: str, file: str = "", prompt: str = "") -> Preview:
        """What this host would be given for a file and a prompt, what would be left out, and why."""
        from lorebook.delivery import preview

        return preview.run(self.catalog, agent, file, prompt)

    def sync(self, check: bool = False) -> Synced:
        """Write the hosts' rule files; with `check`, only say which are out of date."""
        from lorebook.delivery import sync

        return sync.run(self.catalog, check)

    def _synced(self, result: T) -> T:
        from lorebook.delivery import sync

        if sync.is_in_use(self.catalog):
            self.catalog.unsynced = self.sync().problems
        return result

    # Checking code, and learning from it

    def check(
        self,
        paths: Paths = (),
        *,
        staged: bool = False,
        since: str | None = None,
        fix: bool = False,
    ) -> Report:
        """Run the published guards on these paths, by default on all. A diff reports only what it adds."""
        from lorebook.guard import check
        from lorebook.learn import following

        following.adopt(self.catalog)
        return check.run(self.catalog, _listed(paths), staged, since, fix)

    def conventions(self) -> builtins.list[Convention]:
        """What the code consistently does. It needs no library."""
        from lorebook.conventions import report

        return report.detect(self._catalog)

    def learn(
        self, file: str | Path, before: str, after: str | None = None, original: str | None = None
    ) -> Outcome:
        """Learn from the agent's version and the person's. With no `after`, the person kept the original."""
        from lorebook.learn import teach

        if after is not None:
            return teach.from_edit(self.catalog, str(file), before, after, original, "modified")
        if original is None:
            raise LorebookError("Give the person's version, or the original that they kept.")
        return teach.from_edit(self.catalog, str(file), before, original, None, "rejected")

    def prefer(self, words: str) -> Outcome:
        """Keep a preference that is given in words. It applies in every project."""
        from lorebook.learn import teach

        return teach.from_words(self.catalog, words)

    def learn_history(self, seconds: float = 20) -> builtins.list[Mined]:
        """Draft rules from the replacements in git's history, reading it for at most so long."""
        from lorebook.learn import mining

        return mining.run(self.catalog, seconds)

    def corrections(self, id: str | None = None) -> builtins.list[Correction]:
        """The user's corrections that apply here, or the one with this id."""
        from lorebook.learn import corrections, following

        following.adopt(self.catalog)
        wanted = id and corrections.find(self.catalog, id).id
        return [each for each in corrections.listed(self.catalog) if not wanted or each.id == wanted]

    def forget(self, id: str) -> None:
        """Archive a correction, so that it is not learned again."""
        from lorebook.learn import corrections

        corrections.forget(self.catalog, id)

    def share(self, id: str) -> Submitted:
        """Make a correction a draft for the team."""
        from lorebook.learn import corrections
        from lorebook.review import submit

        return submit.submit(self.catalog, corrections.shareable(self.catalog, id))

    # Organising

    def move(
        self, id: str, new_id: str | None = None, *, role: str | None = None, type: str | None = None
    ) -> Relocated:
        """Rename or rehome an entry, and rewrite what refers to it. The role `base` is no role."""
        from lorebook.organise import moving

        return self._synced(moving.move(self.catalog, id, new_id, role, type))

    def roles(self, *names: str) -> builtins.list[Role]:
        """These roles, or all, each with its index."""
        from lorebook.organise import roles

        return roles.find(self.catalog, *names) if names else roles.listed(self.catalog)

    def create_role(self, name: str, about: str = "", lens: str = "") -> Role:
        """`lens` is what the role asks when it reflects on a task."""
        from lorebook.organise import roles

        return roles.create(self.catalog, name, about, lens)

    def use_roles(self, *names: str) -> builtins.list[Role]:
        """Make these the active roles in this worktree."""
        from lorebook.organise import roles

        return roles.use(self.catalog, names)

    def split_role(self, name: str, new: str, ids: Sequence[str]) -> Role:
        """Move these entries of the role `name` into the role `new`."""
        from lorebook.organise import roles

        return self._synced(roles.split(self.catalog, name, new, ids))

    def merge_roles(self, names: Sequence[str], into: str) -> Role:
        """Move these roles' entries and drafts into one, and join their profiles."""
        from lorebook.organise import roles

        return self._synced(roles.merge(self.catalog, names, into))

    def profiles(self) -> builtins.list[Profile]:
        from lorebook.organise import profiles

        return profiles.listed(self.catalog)

    def create_profile(self, kind: str, name: str = "", body: str = "", **fields: Any) -> Profile:
        """A team, project or user profile, or a goal. Without a body it is a template to fill in."""
        from lorebook.organise import profiles

        return profiles.create(self.catalog, kind, name, body, fields)

    def domains(self) -> dict[str, int]:
        """The standard domains and any others in use, each with its number of entries."""
        from lorebook.organise import profiles

        return profiles.domains(self.catalog)

    def questions(self) -> builtins.list[Question]:
        from lorebook.organise import questions

        return questions.listed(self.catalog)

    def open_question(self, text: str, role: str | None = None) -> Question:
        """Publish a question at once, with no review."""
        from lorebook.entry.prose import opening
        from lorebook.organise import questions

        asked = self.add(opening(text, 150), text, type="question", role=role, publish=True)
        return questions.find(self.catalog, asked.id)

    def close_question(self, id: str, by: str = "", answer: str = "") -> Question:
        """Close it `by` an entry that solves it, or with an `answer` that becomes an insight."""
        from lorebook.organise import questions

        return self._synced(questions.close(self.catalog, id, by, answer))

    def reopen_question(self, id: str) -> Question:
        from lorebook.organise import questions

        return questions.reopen(self.catalog, id)

    def mount(self, source: str | Path, name: str = "", everywhere: bool = False) -> Mounted:
        """Add a folder or a git remote as a library that is read beside the project's."""
        from lorebook.library import mounting

        return mounting.add(self.catalog.project, str(source), name, everywhere)

    def mounts(self) -> builtins.list[Mounted]:
        from lorebook.library import mounting

        return mounting.listed(self.project)

    def update_mounts(self, name: str = "") -> builtins.list[Mounted]:
        """Fetch this mounted remote, or all of them."""
        from lorebook.library import mounting

        return mounting.update(self.project, name)

    def unmount(self, name: str) -> Mounted:
        from lorebook.library import mounting

        return mounting.remove(self.project, name)

    # Upkeep

    def dream(self, fix: bool = False) -> Dream:
        """What is wrong with the library, or waits for a decision. `fix` mends what is certain."""
        from lorebook.dream import dreaming

        return dreaming.run(self.catalog, fix)

    def act_on(self, finding: Finding) -> None:
        """Do what a finding's command does: mend, retire, confirm, move to base or merge roles."""
        from lorebook.dream import acting

        acting.act(self.catalog, finding)
        self._synced(None)

    def dismiss(self, *keys: str | Finding, reason: str = "") -> builtins.list[Finding]:
        """Keep these of dream's findings from coming back, for the whole team."""
        from lorebook.dream import dreaming

        return dreaming.dismiss(self.catalog, keys, reason)

    def brief(self, days: int = 7) -> Brief:
        """Active goals, what is new in the last `days`, what is stale, and what waits for review."""
        from lorebook.dream import brief

        return brief.make(self.catalog, days)

    def vitals(self) -> Vitals:
        """The figures behind the dashboard's plots: decay tiers, use and violations."""
        from lorebook.dream import vitals

        return vitals.measure(self.catalog)

    def undistilled(self) -> Undistilled:
        """The raw material and the recent experience from which no entry has been distilled."""
        from lorebook.dream import distilling

        return distilling.waiting(self.catalog)

    def bootstrap(self, done: Sequence[str] = (), again: bool = False) -> Briefing:
        """What an agent should study next to write this repository's rules, after noting what is `done`."""
        from lorebook.bootstrap import briefing

        return briefing.briefing(self.catalog, done, again)
