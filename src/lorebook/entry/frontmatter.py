"""Front matter: finding it, and changing some keys while keeping every other byte."""

import json
import re
from collections.abc import Mapping
from itertools import groupby, starmap
from typing import Any, NamedTuple

import yaml

from lorebook.entry import loose_yaml
from lorebook.entry.spec import FIELDS
from lorebook.errors import BadFile

_OPENING = re.compile(r"\ufeff?\s*?^[ \t]*---[ \t]*\n|\ufeff[ \t]*---[ \t]*\n", re.M)
_CLOSING = re.compile(r"^(?:---+|\.\.\.)[ \t]*$", re.M)
_KEY_LINE = re.compile(r"""^[ \t]*+["']?[\w'’ -]{1,40}["']?[:：]""", re.M)
_LINES = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# YAML counts these as line ends and editors do not, which would put every later line number off.
_ODD_BREAKS = re.compile("[\x85\u2028\u2029]")


class Document(NamedTuple):
    keys: dict[str, loose_yaml.Key]
    body: str
    """What follows the front matter, with `\\n` line ends."""
    start: int
    """The index of the line after the opening `---`; 0 without front matter."""
    end: int
    """The index of the closing `---` line."""

    @property
    def values(self) -> dict[str, Any]:
        return {name: key.value for name, key in self.keys.items()}


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Lines with their ends. `str.splitlines` would also split at form feeds and the like."""
    return _LINES.findall(text)


def line_end(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def read(text: str) -> Document:
    text = unix_lines(text)
    plain = Document({}, text.removeprefix("\ufeff"), 0, 0)
    opening = _OPENING.match(text)
    if not opening:
        return plain
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        if _KEY_LINE.match(text[opening.end() :].lstrip("\n")):
            raise BadFile("the front matter is not closed: add a `---` line after it")
        return plain
    header = text[opening.end() : closing.start()]
    if not _KEY_LINE.search(header) and re.search(r"^[ \t]*+[^#\s]", header, re.M):
        if re.match(r"""\s*\{["']?\w+["']?:""", header):
            raise BadFile("the front matter is one line in braces; write each key on a line of its own")
        return plain  # prose between two horizontal rules
    if not header and _opens_with_a_field(text, closing.end() + 1):
        raise BadFile("the front matter opens with two `---` lines; remove one")
    start = opening[0].count("\n")
    keys = loose_yaml.read(_ODD_BREAKS.sub(" ", header), start + 1)
    return Document(keys, text[closing.end() + 1 :], start, start + header.count("\n"))


def _opens_with_a_field(text: str, at: int) -> bool:
    return text[at : at + 40].partition(":")[0] in FIELDS and bool(_CLOSING.search(text, at))


def update(text: str, changes: Mapping[str, Any]) -> str:
    """`text` with these keys set, or removed where the value is None."""
    document, newline = read(text), line_end(text)
    if not document.start:
        header = dump(changes).replace("\n", newline)
        body = text.removeprefix("\ufeff")
        return f"{text[: len(text) - len(body)]}---{newline}{header}---{newline}{body}" if header else text
    lines = split_lines(text)
    header_lines = lines[document.start : document.end]
    indent = _indent(header_lines, document)
    for name, value in changes.items():
        written = "".join(indent + line for line in split_lines(dump({name: value}))).replace("\n", newline)
        if name in document.keys:
            _replace(header_lines, document.keys[name], written, newline)
        else:
            header_lines.append(written)
    before, after = "".join(lines[: document.start]), "".join(lines[document.end + 1 :])
    if document.keys and not any(header_lines) and not _OPENING.match(unix_lines(after)):
        return "\ufeff" * text.startswith("\ufeff") + after
    edited = before + "".join(header_lines) + lines[document.end] + after
    if any("&" in line for line in lines[document.start : document.end]):
        _refuse_lost_anchors(document, edited, changes)
    return edited


def _refuse_lost_anchors(document: Document, edited: str, changes: Mapping[str, Any]) -> None:
    now = read(edited).values
    if lost := [
        name for name, value in document.values.items() if name not in changes and now.get(name) != value
    ]:
        raise BadFile(f"`{lost[0]}` uses a YAML anchor that this edit would remove; edit the file by hand")


def _indent(lines: list[str], document: Document) -> str:
    first = next((lines[key.first] for key in document.keys.values()), "")
    return first[: len(first) - len(first.lstrip(" "))]


def _replace(lines: list[str], key: loose_yaml.Key, written: str, newline: str) -> None:
    """Put `written` where `key` was. Slots are emptied, not removed, so other keys keep their places."""
    old = lines[key.first : key.last + 1]
    comments = [] if isinstance(key.value, str) else _inner_comments(old, key, newline)
    if key.comment and written.count(newline) == 1:
        written = written.removesuffix(newline) + key.comment + newline
    elif key.comment:
        comments.append(key.comment.strip() + newline)
    lines[key.first : key.last + 1] = ["".join(comments) + written] + [""] * (len(old) - 1)


def _inner_comments(lines: list[str], key: loose_yaml.Key, newline: str) -> list[str]:
    """The comments between the items of a list or a mapping."""
    found = (re.search(r"(?:^|\s)(#.*)", line.rstrip()) for line in lines[:-1])
    return [match[1] + newline for match in found if match and match[1] not in str(key.value)]


class _Style(yaml.representer.SafeRepresenter):
    """Writes as a person would: short lists on one line, and code as a block."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def text(self, text: str) -> yaml.Node:
        style = '"' if _ODD_BREAKS.search(text) else "|" if "\n" in text.strip("\n") else None
        if (style is None and "\n" in text) or (style == "|" and text.endswith("\n\n")):
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def items(self, items: list[Any]) -> yaml.Node:
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=_is_short(items))


_Style.add_representer(str, _Style.text)
_Style.add_representer(list, _Style.items)


def _is_short(items: list[Any]) -> bool:
    return all(isinstance(item, str) and "\n" not in item for item in items) and len(str(items)) < 90


def dump(fields: Mapping[str, Any]) -> str:
    """Strictly valid YAML, so that editors and other tools read it too."""
    present = [(name, value) for name, value in fields.items() if value is not None]
    runs = groupby(present, lambda field: isinstance(field[1], list) and not _is_short(field[1]))
    return "".join(
        "".join(starmap(_long_list, run)) if is_long else _yaml(dict(run)) for is_long, run in runs
    )


def _long_list(name: str, value: list[Any]) -> str:
    # The emitter would leave the items unindented.
    return _yaml({name: []}).removesuffix(" []\n") + "\n" + re.sub(r"(?m)^(?=.)", "  ", _yaml(value))


def _yaml(value: Any) -> str:
    # libyaml is many times as fast, but writes an emoji as an escape and refuses a lone surrogate.
    emitter = yaml.SafeDumper if "\\ud" in json.dumps(value, default=str) else yaml.CSafeDumper
    node = _Style(sort_keys=False).represent_data(value)
    return str(yaml.serialize(node, Dumper=emitter, allow_unicode=True, width=1_000_000))
