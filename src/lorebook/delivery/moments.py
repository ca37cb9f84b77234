"""What Lorebook does at each moment of a conversation. This logic serves every host."""

import os
import re
import time
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from lorebook.delivery import human_gate
from lorebook.delivery.conversation import Conversation
from lorebook.delivery.events import MARK, Answer, Edit, Event, framed
from lorebook.delivery.selection import ALREADY_SHOWN, Selector
from lorebook.learn import following
from lorebook.recall.catalog import Catalog

if TYPE_CHECKING:
    from lorebook.delivery.guarding import Guarding
    from lorebook.guard.model import Finding
    from lorebook.learn.watching import Watcher

STRUGGLE = 2
"""Failed commands before one that works."""
_NUDGE = (
    "This conversation had {}. If that taught something that the team's other agents should know, "
    "`recall` it, then `propose` it with its symptoms as triggers. If not, just finish."
)
_NUDGE_TOKENS = 60
_CORRECTION = (
    r"(?i)^\W*(?:no|nope|wrong)\b[,.!]|\b(?:that'?s|this is) (?:wrong|not (?:how|what))"
    r"|\bI (?:already )?(?:told you|said)\b|\bwe (?:never|always|don'?t)\b"
    r"|^\W*(?:don'?t|do not|never|stop) (?:use|using|call|add)|不对|错了|不要用|别用|说过"
)
_FAILURE = r"(?i)error|exception|traceback|fail|not found|no such|denied|refused|fatal|panic|timed? ?out|失败"
_GATE = "This would {}, and only a person changes what Lorebook tells agents. Use the `propose` tool instead."
_TOLD_BEFORE_A_CALL = ("claude-code", "codex", "copilot")
_READERS = r"(?:cat|sed|head|tail|rg|grep|ls|find|nl|less|git (?:diff|log|show|grep|blame)|lorebook)\b"


class Moment:
    def __init__(self, catalog: Catalog, event: Event) -> None:
        self.catalog, self.project, self.event = catalog, catalog.project, event
        self.conversation = Conversation(catalog, f"{event.host} {event.conversation}")
        self.selector = Selector(catalog, event.host, self.conversation)

    def answer(self) -> Answer:
        if self.event.moment == "before" and (deed := human_gate.objection(self.project, self.event)):
            return Answer(f"{MARK} {_GATE.format(deed)}", "ask" if self.event.can_ask else "deny")
        answer: Answer = getattr(self, f"_{self.event.moment}")()
        if not answer.verdict and self.event.can_inject and self.event.moment != "stop":
            answer = Answer("\n\n".join(filter(None, [*self._owed(), answer.text])))
        return answer._replace(text=framed(answer.text)) if answer.text else Answer()

    def _owed(self) -> list[str]:
        """What came due at a moment when the host could not take it."""
        owed = [(key, text) for key, text in self.conversation.notes.items() if key.startswith("owed ")]
        if owed:
            self.conversation.forget("owed ")
        return [text or self.selector.start() for _, text in owed]

    def _say(self, text: str) -> Answer:
        if text and not self.event.can_inject:
            self.conversation.set(f"owed {time.time()}", text)
        return Answer(text if self.event.can_inject else "")

    def _start(self) -> Answer:
        self.conversation.forget("shown ")
        self.selector.refresh()
        following.adopt(self.catalog, refresh=False)
        text = self.selector.start()
        if self.conversation.claim("began", f"{time.time()} {self.project.head_log.mark()}"):
            self.conversation.forget_old_conversations()
            self.guarding.note_what_is_there("HEAD")
        return Answer(text)

    def _resume(self) -> Answer:
        return Answer() if "began" in self.conversation.notes else self._start()

    def _subagent(self) -> Answer:
        return Answer(self.selector.start())

    _compacted = _start

    def _compacting(self) -> Answer:
        """For a host that says nothing once it has compacted."""
        self.conversation.forget("shown ")
        if self.event.host != "opencode":  # there, the start is part of the system prompt
            self.conversation.set("owed start", "")
        return Answer()

    def _prompt(self) -> Answer:
        prompt = self.event.prompt.strip()
        if not prompt or prompt.startswith(MARK):
            return Answer()
        corrects = not self.conversation.claim("prompted") and re.search(_CORRECTION, prompt[:500])
        if corrects:
            self.conversation.set("lesson", "a correction")
        self.conversation.forget("held")
        if "idle" in self.conversation.notes:
            self.conversation.forget("idle")
            self.guarding.note_what_is_there(self._base())
        self.watcher.prompted()
        text = self.selector.for_text(prompt, "prompt")
        # The person has had to repeat what the agent was already shown.
        for choice in self.selector.choices if corrects else ():
            if choice.reason == ALREADY_SHOWN:
                self.catalog.usage.record(choice.id, "ignored")
        return self._say(text)

    def _before(self) -> Answer:
        self.selector.refresh()
        found = self.selector.matching(self._paths, self.event.command)
        errors = self.guarding.before(self._edits) if self._edits else []
        must_read = self.selector.must_read(found) if found else ""
        reasons = (
            [f"This edit was not made. Mend it and try again.\n{self._findings(errors)}"] if errors else []
        )
        reasons += [f"Read this, then make the call again.\n{must_read}"] if must_read else []
        if reasons:
            return Answer("\n\n".join(reasons), "deny")
        for path, old, new in self.guarding.versions(self._edits) if self._edits else ():
            self.watcher.proposed(path, old, new)
        return Answer(self.selector.for_tool(found) if found and self.event.can_inject else "")

    def _after(self) -> Answer:
        self.selector.refresh()
        was_told = self.event.host in _TOLD_BEFORE_A_CALL
        found = [] if was_told else self.selector.matching(self._paths, self.event.command)
        for edit in self._edits:
            self.watcher.made(edit.path)
        findings = self.guarding.after(self._edits) if self._edits and not self.event.failed else []
        parts = [
            self._findings(findings),
            self._after_command(),
            self.selector.for_tool(found) if found else "",
        ]
        return self._say("\n\n".join(filter(None, parts)))

    def _after_command(self) -> str:
        event, failures = self.event, int(self.conversation.notes.get("failures", 0))
        if not event.command or (event.failed is None and re.match(_READERS, event.command)):
            return ""
        failed = event.failed or (event.failed is None and re.search(_FAILURE, event.output[-2000:]))
        if failed:
            self.conversation.set("failures", str(failures + 1))
        elif failures >= STRUGGLE:
            self.conversation.claim("lesson", "a struggle")
        if failed or (event.failed is None and self._names_a_symptom()):
            return self.selector.for_text(event.output, "failure")
        return ""

    def _names_a_symptom(self) -> bool:
        from lorebook.recall import records, relevance
        from lorebook.recall.scope import Condition

        return bool(
            self.catalog.published.read(
                lambda db: relevance.triggered(db, self.event.output, Condition(records.LIVE)), False
            )
        )

    def _stop(self) -> Answer:
        """Holds the agent at most once for each thing that the person says, so it cannot loop."""
        self.watcher.stopped()
        self.conversation.set("idle", "")
        if self.event.repeated or "held" in self.conversation.notes:
            return Answer()
        self.selector.refresh()
        findings = self.guarding.at_stop(self._base())
        parts = [f"Before you finish, mend what you added:\n{self._findings(findings)}"] if findings else []
        if text := "\n\n".join(filter(None, [*parts, self._nudge()])):
            return Answer(text, "continue") if self.conversation.claim("held") else Answer()
        return Answer()

    def _nudge(self) -> str:
        lesson = self.conversation.notes.get("lesson")
        is_due = lesson and self.selector.budget("stop") >= _NUDGE_TOKENS and not self._has_proposed()
        return _NUDGE.format(lesson) + self._lenses() if is_due and self.conversation.claim("nudged") else ""

    def _lenses(self) -> str:
        """What the chosen roles ask themselves, as far as the budget goes."""
        from lorebook.entry.prose import one_line
        from lorebook.recall import records, render

        roles = self.catalog.published.read(lambda db: records.under(db, "roles/"), refresh=False)
        active = {name.lower() for name in self.project.config.roles}
        lenses = (
            render.Item(each.id, f" As {each.role}, ask: {one_line(each.entry.text('lens'))}")
            for each in roles
            if each.entry.text("lens") and (not active or each.role.lower() in active)
        )
        return "".join(
            item.text for item in render.fit(lenses, self.selector.budget("stop") - _NUDGE_TOKENS).shown
        )

    def _has_proposed(self) -> bool:
        drafts, began = self.project.library.folder / "drafts", self.conversation.notes.get("began")
        return bool(began) and drafts.is_dir() and drafts.stat().st_mtime > float(str(began).split()[0])

    def _base(self) -> str:
        """Before the commits made in this conversation, but after any pull or switch of branch."""
        began, base = self.conversation.notes.get("began"), "HEAD"
        for before, is_commit in reversed(
            self.project.head_log.since(int(began.split()[1])) if began else []
        ):
            if not is_commit:
                break
            base = before
        return base

    @cached_property
    def watcher(self) -> "Watcher":
        from lorebook.learn.watching import Watcher

        return Watcher(self.catalog, str(self.conversation.id))

    def _findings(self, findings: Sequence["Finding"]) -> str:
        if not findings:
            return ""
        from lorebook.guard import formats

        for entry in {finding.entry for finding in findings}:
            shown = f"shown entry {entry}" in self.conversation.notes
            self.catalog.usage.record(entry, "ignored" if shown else "caught")
        return formats.for_agent(findings, self.selector.budget("edit") - 20)

    @cached_property
    def guarding(self) -> "Guarding":
        from lorebook.delivery.guarding import Guarding

        return Guarding(self.catalog, self.conversation)

    def _relative(self, path: str) -> str:
        """Empty for a path outside the repository."""
        relative = self.project.relative(os.path.join(self.event.cwd, path)) if path else ""
        return "" if os.path.isabs(relative) else relative.encode(errors="replace").decode()

    @cached_property
    def _edits(self) -> list[Edit]:
        edits = (
            each._replace(path=self._relative(each.path), moved_from=self._relative(each.moved_from))
            for each in self.event.edits
        )
        return [edit for edit in edits if edit.path]

    @cached_property
    def _paths(self) -> list[str]:
        """Some agents read files only through the shell, so files that a command names count too."""
        words = re.findall(r"[^\s'\";|&<>()=]+[./][^\s'\";|&<>()]+", self.event.command[:2000])[:20]
        named = [word for word in words if os.path.isfile(os.path.join(self.event.cwd, word))]
        return [
            *filter(None, map(self._relative, [*self.event.reads, *named])),
            *(edit.path for edit in self._edits),
        ]
