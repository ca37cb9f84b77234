"""What prose points at: an `@id`, a Markdown link, or a span of inline code, which may be a path."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lorebook.entry import frontmatter
from lorebook.entry.model import CLAUSES

ID = r"\w(?:[\w-]|[./](?=\w))*"
_TITLE = r"""(?: +(?:"[^"\n]{0,300}"|'[^'\n]{0,300}'))?"""
_TOKEN = re.compile(
    r"(?=[\n`<\[@])(?:\n[ \t>]*+(?P<fence>`{3,}+(?!.*`)|~{3,}+).*+(?:\n(?![ \t>]*(?P=fence)).*+)*+\n?.*"
    r"|<!--(?s:.*?)(?:-->|\Z)"
    r"|\[\[(?P<wiki>[^\[\]|#\n]{1,200})(?:[|#][^\[\]\n]{0,200})?\]\]"
    r"|\[(?P<label>[^\[\]\n]{0,300})\]"
    rf"\(<?(?P<link>(?<=<)[^<>\n]{{1,1000}}(?=>)|[^()<>\s]{{1,1000}})>?{_TITLE}\)"
    r"|(?:(?<=\n)\[(?!\^)[^\[\]\n]{1,300}\]: +<?(?=\S{0,1000}?[./]\w)"
    r"|<(?:a|img) (?:[^<>\n]{0,300} )?(?:href|src)=[\"'])"
    rf"(?P<address>[^<>\s\"']{{1,1000}}+)(?:[\"']|>?{_TITLE}(?= *\r?(?:\n|\Z)))"
    rf"|`@(?P<quoted>{ID})`|`(?P<code>[^`\n]{{1,300}})`|(?<![A-Za-z0-9_@/.\\-])@(?P<id>{ID}))"
)
_KINDS = ("id", "quoted", "wiki", "link", "address", "code")


class Reference(NamedTuple):
    kind: str
    """id, quoted (an id in backticks), wiki, link, address (in a link's definition, or in HTML) or code."""
    target: str
    label: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_id(self) -> bool:
        return self.kind in _KINDS[:3]

    @property
    def is_link(self) -> bool:
        return self.kind in ("link", "address")

    def pointing_at(self, target: str) -> str:
        """The same reference with another target. A label or a title may repeat the old one, and stays."""
        opening = r"""(?:\]\(|\]: +|(?:href|src)=["'])<?""" if self.is_link else ""
        return re.sub(f"({opening}){re.escape(self.target)}", lambda at: at[1] + target, self.text, count=1)

    def as_id(self, id: str) -> str:
        if self.is_id:
            return self.pointing_at(id)
        return f"{self.label} (@{id})" if self.label.strip("`") not in ("", self.target) else f"@{id}"


def find(text: str) -> Iterator[Reference]:
    """Code blocks and HTML comments hold examples, so they are passed over."""
    for found in _TOKEN.finditer("\n" + text):
        if found.lastgroup in _KINDS:
            yield Reference(
                found.lastgroup, found[found.lastgroup], found["label"] or "", found[0], found.start() - 1
            )


def ids(text: str) -> list[str]:
    if "@" not in text and "[[" not in text:
        return []
    return list(dict.fromkeys(each.target for each in find(text) if each.is_id))


def rewrite(file_text: str, replace: Callable[[Reference], str | None]) -> str:
    """An entry's file with some references changed, in its body, its comments and its clauses."""
    document = frontmatter.read(file_text)
    head = "".join(frontmatter.split_lines(file_text)[: document.end + 1]) if document.start else ""
    said = {name: value for name in CLAUSES if isinstance(value := document.values.get(name), str)}
    changed = {name: new for name, old in said.items() if (new := replaced(old, replace)) != old}
    text = head + replaced(file_text[len(head) :], replace)
    return frontmatter.update(text, changed) if changed else text


def replaced(text: str, replace: Callable[[Reference], str | None]) -> str:
    parts, done = [], 0
    for each in find(text):
        if new := replace(each):
            # An id has no closing mark, so it must not run into the word beside it.
            after = " " * bool(re.match(r"\w\w", new[-1] + text[each.end : each.end + 1]))
            parts += [text[done : each.start], new, after]
            done = each.end
    return "".join(parts) + text[done:]
