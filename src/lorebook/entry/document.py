"""Maps an entry to its Markdown file and back. An edit changes only the lines that it means to."""

import re
from collections.abc import Mapping
from typing import Any

from lorebook.entry import frontmatter, markdown
from lorebook.entry.model import Comment, Entry
from lorebook.entry.prose import one_line
from lorebook.entry.spec import FIELDS
from lorebook.entry.types import DEFAULT_TYPE
from lorebook.entry.values import LOOSE_RELATIONS, coerce
from lorebook.errors import BadFile

_ORDER = {name: place for place, name in enumerate(FIELDS)}
_BLANK_START = re.compile(r"\A\s*\n")


def parse(text: str, id: str, default_type: str = DEFAULT_TYPE) -> Entry:
    refuse_conflicts(text)
    document = frontmatter.read(text)
    fields, faults = coerce(document.values)
    body, comments = document.body, []
    parts = markdown.parts(body)
    if parts.comments:
        comments = markdown.read_comments(body[parts.comments.end : parts.comments_end])
        body = body[: parts.comments.start] + body[parts.comments_end :]
    title = fields.pop("title", "")
    if parts.title:
        title, body = parts.title.text, body[: parts.title.start] + body[parts.title.end :]
    type = fields.pop("type", default_type)
    return Entry(id, title or id, type, fields, _tidy(body), tuple(comments), tuple(faults))


def refuse_conflicts(text: str) -> None:
    start = "<<<<<<<" in text and re.search(r"^\ufeff?<{7}(?: |\r?$)", text, re.M)
    if start and re.search(r"^(?:>{7}|={7})(?: |\r?$)", text[start.end() :], re.M):
        line = text.count("\n", 0, start.start()) + 1
        raise BadFile(f"line {line}: unresolved merge conflict (indent the markers if they are an example)")


def render(title: str, body: str, fields: Mapping[str, Any]) -> str:
    """A new file, with its keys in the spec's order."""
    header = frontmatter.dump(dict(sorted(fields.items(), key=lambda item: _ORDER.get(item[0], len(_ORDER)))))
    text = f"{_heading(title)}\n\n{_tidy(body)}".rstrip() + "\n"
    return f"---\n{header}---\n{text}" if header else text


def edit(text: str, changes: Mapping[str, Any]) -> str:
    """`text` with these fields changed. `title` and `body` count as fields, and None removes one."""
    fields = dict(changes)
    if "title" in fields:
        text = _set_title(text, fields.pop("title") or "")
    if "body" in fields:
        text = _set_body(text, fields.pop("body") or "")
    if "relations" in fields:  # some may have been written outside `relations`, and would come back
        fields = dict.fromkeys(LOOSE_RELATIONS) | fields
    return frontmatter.update(text, fields)


def add_comment(text: str, comment: Comment) -> str:
    body = frontmatter.read(text).body
    parts = markdown.parts(body)
    before, after = body[: parts.comments_end], body[parts.comments_end :]
    addition = "" if not before or before.endswith("\n") else "\n"
    addition += "".join(f"{fence.marker}\n" for fence in markdown.fences(before) if not fence.closed)
    addition += "" if before.endswith("\n\n") else "\n"
    addition += "" if parts.comments else "## Comments\n\n"
    addition += markdown.write_comment(comment) + ("\n" if after else "")
    return _splice(text, body, len(before), len(before), addition)


def _heading(title: str, level: int = 1) -> str:
    line = one_line(title)
    # Markdown drops a last `#` that follows a space, so such a title needs one more to lose.
    return f"{'#' * level} {line}{' #' if re.search(' #+$', line) else ''}"


def _tidy(body: str) -> str:
    """Without blank lines at either end. The first line keeps its indent, which may make it code."""
    return _BLANK_START.sub("", frontmatter.unix_lines(body)).rstrip()


def _set_title(text: str, title: str) -> str:
    document = frontmatter.read(text)
    old = markdown.parts(document.body).title
    if old:
        ending = "\n" if document.body[old.end - 1] == "\n" else ""
        return _splice(text, document.body, old.start, old.end, _heading(title, old.level) + ending)
    if "title" in document.keys:
        return frontmatter.update(text, {"title": title})
    return _splice(text, document.body, 0, 0, f"{_heading(title)}\n\n")


def _set_body(text: str, new: str) -> str:
    body = frontmatter.read(text).body
    parts = markdown.parts(body)
    title = body[parts.title.start : parts.title.end].strip("\n") + "\n\n" if parts.title else ""
    if not parts.comments:
        return _splice(text, body, 0, len(body), f"{title}{_tidy(new)}\n")
    start, end = parts.comments.start, parts.comments_end
    text = _splice(text, body, end, len(body), "")
    return _splice(text, body[:end], 0, start, f"{title}{markdown.close_fence(_tidy(new))}\n\n")


def _splice(text: str, body: str, start: int, end: int, new: str) -> str:
    """Replace `body[start:end]` in `text`, whose line ends may differ from the body's."""
    newline = frontmatter.line_end(text)
    first, last = (_offset(text, len(body) - at) for at in (start, end))
    if not body and text.rstrip("\ufeff") and not text.endswith(("\n", "\r")):
        new = "\n" + new  # the file ends on the closing `---`
    return text[:first] + frontmatter.unix_lines(new).replace("\n", newline) + text[last:]


def _offset(text: str, from_end: int) -> int:
    """The place in `text` that is `from_end` characters before its end, counting CRLF as one."""
    at = len(text) - from_end
    for pair in reversed([found.start() for found in re.finditer("\r\n", text)]):
        if pair + 1 < at:
            break
        at -= 1
    return at
