"""What happens in a conversation and what Lorebook says to it, in terms that belong to no host."""

import re
from typing import NamedTuple

MARK = "[Lorebook]"
"""Opens all injected text. Some hosts send such text back as though the user had typed it."""
_MAX_BYTES = 9600
_HOST_TAGS = (
    r"system[-_](?:reminder|notification)|hook[-_]\w|(?:untrusted|session)_context|(?:function|tool)_res"
)


class Edit(NamedTuple):
    path: str
    content: str | None = None
    """The whole new text, if the tool gives it."""
    replacements: tuple[tuple[str, str], ...] = ()
    everywhere: bool = False
    original: str | None = None
    moved_from: str = ""

    def applied_to(self, text: str) -> str | None:
        """None if the edit does not fit the text, in which case the host will refuse it too."""
        return (
            self.content if self.content is not None else _replace(text, self.replacements, self.everywhere)
        )

    def undone_in(self, text: str) -> str | None:
        if self.original is not None or not self.replacements:
            return self.original
        # Where the new text is there twice, there is no telling which is new.
        sure = self.everywhere or all(text.count(new) == 1 for _, new in self.replacements)
        return (
            _replace(text, [(new, old) for old, new in self.replacements], self.everywhere) if sure else None
        )


def _replace(
    text: str, pairs: "list[tuple[str, str]] | tuple[tuple[str, str], ...]", everywhere: bool
) -> str | None:
    done = 0
    for old, new in pairs:
        old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
        # A patch's hunks come in order, so each is looked for after the last.
        at = text.find(old, done) if old in text[done:] else text.find(old)
        if at < 0:
            return None
        at = at if old else len(text)
        text = text.replace(old, new) if everywhere and old else text[:at] + new + text[at + len(old) :]
        done = at + len(new)
    return text


class Event(NamedTuple):
    host: str
    moment: str
    """start, resume, compacted, compacting, subagent, prompt, before, after, stop; or empty."""
    conversation: str = ""
    cwd: str = ""
    prompt: str = ""
    command: str = ""
    output: str = ""
    failed: bool | None = False
    """None where the host does not say."""
    reads: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    can_inject: bool = True
    can_ask: bool = False
    repeated: bool = False
    """A stop that follows one that was held."""


class Answer(NamedTuple):
    text: str = ""
    verdict: str = ""
    """Empty to add the text as context; else deny, ask, or continue."""


def defused(text: str) -> str:
    """Hosts wrap Lorebook's text in tags of their own. An entry can fake neither those nor the mark."""
    from lorebook.entry.hidden import reveal

    return re.sub(rf"(?i)<(?=[\s/]*+(?:{_HOST_TAGS}))|\[(?=Lorebook\](?!\())", r"\g<0>\\", reveal(text))


def framed(text: str) -> str:
    safe = defused(text)
    if len(safe.encode(errors="replace")) > _MAX_BYTES:
        safe = (
            safe.encode(errors="replace")[:_MAX_BYTES].decode(errors="ignore")
            + "\n(Cut to fit the host; `recall` finds the rest.)"
        )
    return f"{MARK} {safe}"
