"""The entry."""

from typing import Any, NamedTuple

from lorebook.entry.prose import opening
from lorebook.entry.types import TYPES

DEFAULT_CONFIDENCE, DEFAULT_IMPORTANCE = 0.7, 0.5
CLAUSES = ("description", "when", "do", "dont", "why")
_WITHDRAWN = ("superseded", "deprecated", "rejected")


class Comment(NamedTuple):
    author: str
    date: str
    text: str


class Entry(NamedTuple):
    id: str
    title: str
    type: str
    fields: dict[str, Any]
    """The front matter, in the shapes that the field spec gives."""
    body: str
    """The Markdown without its title and comments."""
    comments: tuple[Comment, ...] = ()
    faults: tuple[str, ...] = ()
    """A message for each field that could not be read and was left out."""

    @property
    def family(self) -> str:
        return TYPES[self.type].family

    @property
    def kind(self) -> str:
        return self.text("kind") or TYPES[self.type].kind

    @property
    def relations(self) -> dict[str, list[str]]:
        return dict(self.fields.get("relations", {}))

    @property
    def confidence(self) -> float:
        return float(self.fields.get("confidence", DEFAULT_CONFIDENCE))

    @property
    def importance(self) -> float:
        return float(self.fields.get("importance", DEFAULT_IMPORTANCE))

    @property
    def withdrawn(self) -> bool:
        """Whether it says of itself that it no longer holds, as an old decision record does."""
        return self.text("status").lower().startswith(_WITHDRAWN)

    @property
    def summary(self) -> str:
        return self.text("description") or opening(self.body, 160)

    @property
    def prose(self) -> str:
        """All that it says, but for its title."""
        return "\n".join([*(self.fields[name] for name in CLAUSES if name in self.fields), self.body])

    @property
    def date(self) -> str:
        return (self.text("created") or self.text("approved_at"))[:10]

    def belongs_in(self, project: str) -> bool:
        """Whether it was learned in the clone with this key, or is tied to none."""
        return self.text("project") in ("", project)

    def text(self, name: str) -> str:
        return str(self.fields.get(name, ""))

    def items(self, name: str) -> list[str]:
        return list(self.fields.get(name, ()))
