"""The field spec. The validator, schema.json, the MCP schema and the docs table all come from it."""

from typing import Literal, NamedTuple

from lorebook.entry.types import KINDS, TYPES

Shape = Literal["text", "choice", "list", "share", "flag", "date", "relations", "guards", "mapping"]
Level = Literal["required", "expected", "optional"]
Writer = Literal["person", "agent"]


class Field(NamedTuple):
    name: str
    shape: Shape
    rule: str
    used_by: str
    person: Level = "optional"
    agent: Level | None = "optional"
    """The level for an agent that proposes a rule or a pattern; None if no agent may set the field."""
    choices: tuple[str, ...] = ()

    def level(self, writer: Writer, kind: str) -> Level:
        if writer == "person" or self.agent is None:
            return self.person
        # A fact or a question has no remedy to state, so it owes no more than a person's entry does.
        if kind == "fact" and self.agent == "required":
            return self.person
        return self.agent


def _record(name: str, shape: Shape, rule: str, used_by: str = "review") -> Field:
    """A field that only a person or Lorebook itself writes."""
    return Field(name, shape, rule, used_by, agent=None)


FIELDS = {
    field.name: field
    for field in (
        Field("title", "text", "The lesson as one specific sentence.", "recall", "required", "required"),
        Field("body", "text", "Markdown: what happens, and an example.", "recall", "required", "required"),
        Field("type", "choice", "What sort of knowledge this is.", "layout, decay", choices=tuple(TYPES)),
        Field("description", "text", "A one-line summary.", "recall, context", agent="expected"),
        Field("when", "text", "The situation in which it applies.", "recall, context", agent="required"),
        Field("do", "text", "What to do.", "recall, context", agent="required"),
        Field("dont", "text", "What to avoid.", "recall, context", agent="required"),
        Field("why", "text", "What goes wrong otherwise.", "recall", agent="required"),
        Field("sources", "list", "Evidence: path, path#Symbol or path:10-20.", "labels", agent="required"),
        Field("triggers", "list", "Symptoms, such as error text.", "recall", agent="expected"),
        Field("paths", "list", "Globs of the files it applies to.", "recall"),
        Field("commands", "list", "Shell patterns it applies to.", "recall"),
        Field("tags", "list", "Topics.", "recall"),
        Field("language", "text", "The programming language.", "recall"),
        Field("role", "text", "The role it belongs to, if not all.", "layout"),
        Field("confidence", "share", "How sure you are, 0 to 1.", "review, recall"),
        Field("relations", "relations", "Kind of relation to entry ids.", "recall, lifecycle"),
        Field("guards", "guards", "Checks: language, pattern or regex, fix, severity, bad, good.", "check"),
        Field("revises", "text", "Id of the entry that this replaces.", "review"),
        Field("kind", "choice", "Overrides the type's kind.", "context", agent=None, choices=KINDS),
        Field(
            "outcome", "choice", "How it turned out.", "recall", agent=None, choices=("success", "failure")
        ),
        _record(
            "profile", "text", "On a draft: the profile that it becomes, such as goals/launch.", "layout"
        ),
        _record("lens", "text", "On a role: what to ask when reflecting on a task.", "context"),
        _record("keywords", "list", "On a goal: words that favour an entry.", "recall"),
        _record("domains", "list", "On a goal: domains that favour an entry.", "recall"),
        _record("category", "text", "A grouping of the team's own.", "recall"),
        _record("domain", "text", "The field of knowledge; `domains` lists the usual ones.", "recall"),
        _record("aliases", "list", "Other ids that lead to this entry.", "show, recall"),
        _record("imports", "list", "Imports that the example needs.", "show"),
        _record("importance", "share", "How much it matters, 0 to 1.", "recall, context"),
        _record("pinned", "flag", "Never decays.", "recall"),
        Field("load", "choice", "Shown in every conversation.", "context", agent=None, choices=("always",)),
        _record("must_read", "flag", "To be read before its paths are touched.", "show"),
        _record("status", "text", "Superseded, deprecated or rejected: not delivered.", "lifecycle"),
        _record("origin", "text", "Where it came from: a file, or `agent`.", "import, labels"),
        _record("fingerprint", "text", "Digest of the text that was imported.", "import"),
        _record("import_digest", "text", "Digest of the entry as it was migrated.", "import"),
        _record("revises_digest", "text", "Digest of the entry when its revision was written."),
        _record("evidence", "mapping", "Each source's fingerprint when last confirmed.", "labels"),
        _record("project", "text", "On a correction: the clone in which it was learned.", "recall, check"),
        _record("follows", "list", "On a correction: other clones in which it applies.", "recall, check"),
        _record("preferred", "text", "On a correction: a pattern for the wanted form.", "recall, check"),
        _record("author", "text", "Who wrote it."),
        _record("revised_by", "text", "Who wrote its last revision."),
        _record("created", "date", "When it was written.", "recall"),
        _record("approved_by", "text", "Who published it."),
        _record("approved_at", "date", "When it was published."),
        _record("archived_from", "text", "The folder that it left.", "restore"),
        _record("archived_reason", "text", "Why it was retired or rejected."),
        _record("archived_by", "text", "Who retired or rejected it."),
        _record("archived_at", "date", "When it was retired or rejected."),
    )
}

AGENT_FIELDS = {name: field for name, field in FIELDS.items() if field.agent}
PROSE_FIELDS = frozenset({"title", "description", "when", "do", "dont", "why", "archived_reason"})
