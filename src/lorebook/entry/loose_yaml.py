"""Reads front matter as its writer meant it, which is often not valid YAML.

Every scalar stays text. A line that YAML refuses or would misread, such as `globs: *.ts`, is
quoted and the whole is read again. Repairs never add or remove a line, so the line numbers in
the result hold for the original.
"""

import json
import re
from typing import Any, NamedTuple

import yaml

from lorebook.entry.spec import PROSE_FIELDS
from lorebook.entry.values import field_name
from lorebook.errors import BadFile

MAX_DEPTH = 40
MAX_VALUES = 20_000
MAX_REPAIRS = 40

_TOO_DEEP = f"the front matter is nested more than {MAX_DEPTH} deep"
_LINE = re.compile(r"""(\s*+(?:- +)*+([\w'’-]++) *+: +|\s*+(?:- +)++)(\S.*)""")
_TIGHT_COLON = re.compile(r"^([\w'-]+)(?:：|:\xa0|:(?=\S))")
_COMMENT = re.compile(r"(?<!\s)\s++#\s.*")
# In a sentence, a `#` after one space is more likely to be part of it, as in "see #12" or "the # sign".
_COMMENT_IN_PROSE = re.compile(r"(?<!\s)\s\s++#.*")


class Key(NamedTuple):
    """A top-level key, with the lines that it occupies."""

    value: Any
    first: int
    last: int
    comment: str


class _Misread(Exception):
    """Valid YAML that is more likely to be plain text, such as `&mut x` or `!important`."""

    def __init__(self, line: int, problem: str) -> None:
        self.line, self.problem = line, problem


def read(text: str, first_line: int = 1) -> dict[str, Key]:
    """The top-level keys of `text`, which starts at `first_line` of its file."""
    lines = text.split("\n")
    for _ in range(MAX_REPAIRS):
        try:
            return _Reader(lines).keys()
        except _Misread as error:
            at, problem = error.line, error.problem
            mended = _quote(lines, at)
        except yaml.MarkedYAMLError as error:
            if "nesting depth" in str(error.problem):  # libyaml looks ahead, so it may be first to notice
                raise BadFile(_TOO_DEEP) from None
            marks = [mark.line for mark in (error.problem_mark, error.context_mark) if mark]
            at, problem = min(marks[0], len(lines) - 1), str(error.problem)
            mended = _mend(lines, [at, *marks[1:], at - 1])
        except yaml.YAMLError:
            raise BadFile("the front matter holds a control character") from None
        if not mended:
            break
    raise BadFile(f"line {first_line + at}: the front matter is not YAML ({problem})")


def _mend(lines: list[str], suspects: list[int]) -> bool:
    tidy = [_TIGHT_COLON.sub(r"\1: ", re.sub(r"^[\t\xa0]+", _as_spaces, line)) for line in lines]
    if tidy != lines:
        lines[:] = tidy
        return True
    return any(0 <= at < len(lines) and not _parses(lines[at]) and _quote(lines, at) for at in suspects)


def _as_spaces(indent: re.Match[str]) -> str:
    return indent[0].replace("\t", "  ").replace("\xa0", " ")


def _parses(line: str) -> bool:
    try:
        return all(event is not None for event in yaml.parse(line[:2000], yaml.CBaseLoader))
    except yaml.YAMLError:
        return False


def _quote(lines: list[str], at: int) -> bool:
    parts = _LINE.fullmatch(lines[at].rstrip())
    if not parts:
        return False
    comment = _COMMENT_IN_PROSE if field_name(parts[2] or "") in PROSE_FIELDS else _COMMENT
    value = comment.sub("", parts[3])
    if _unclosed(value):
        return False
    rest = parts[3][len(value) :]
    if value[0] == value[-1] and value[0] in "\"'" and value[0] not in re.sub(r"\w'\w", "", value[1:-1]):
        value = value[1:-1]
    quoted = parts[1] + json.dumps(value, ensure_ascii=False) + rest
    changed, lines[at] = quoted != lines[at], quoted
    return changed


def _unclosed(value: str) -> bool:
    """An opening bracket or quote with no partner is a slip, and taking it as text would hide that."""
    partner = {"[": "]", "{": "}", '"': '"', "'": "'"}.get(value[0])
    return partner is not None and partner not in value[1:]


class _Reader:
    """Builds values from parser events, so that depth and alias expansion are bounded as it goes."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.next = yaml.CBaseLoader("\n".join(lines)).get_event
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.unused: dict[str, int] = {}
        self.count = 0
        self.end: Any = None

    def keys(self) -> dict[str, Key]:
        self.next()
        if isinstance(self.next(), yaml.StreamEndEvent):
            return {}
        start: Any = self.next()
        if not isinstance(start, yaml.MappingStartEvent) or start.flow_style:
            raise yaml.MarkedYAMLError(problem="expected `key: value` lines", problem_mark=start.start_mark)
        keys: dict[str, Key] = {}
        while not isinstance(event := self.next(), yaml.MappingEndEvent):
            name = field_name(self.key(event))
            key = self.top_value(name, event.start_mark.line)  # type: ignore[union-attr]
            if name in keys and keys[name].value != key.value:
                raise BadFile(f"the front matter gives `{name}` twice, with different values")
            keys[name] = key
        for line in self.unused.values():
            raise _Misread(line, "an anchor that nothing uses")
        return keys

    def top_value(self, name: str, first: int) -> Key:
        event: Any = self.next()
        value = self.value(event, 1)
        # A block scalar ends at the start of the line that follows it.
        last = max(first, self.end.line - (self.end.column == 0))
        rest = self.lines[last][self.end.column :] if self.end.line == last else ""
        plain = isinstance(event, yaml.ScalarEvent) and not event.style
        if plain and name in PROSE_FIELDS and "#" in rest and not _COMMENT_IN_PROSE.match(rest):
            return Key((value + rest).strip(), first, last, "")
        return Key(value, first, last, rest if "#" in rest else "")

    def key(self, event: Any) -> str:
        if not isinstance(event, yaml.ScalarEvent):
            raise _Misread(event.start_mark.line, "a key must be text")
        return str(event.value)

    def value(self, event: Any, depth: int) -> Any:
        value: Any
        before = self.count
        self.spend(1)
        if depth > MAX_DEPTH:
            raise BadFile(_TOO_DEEP)
        if type(event) is yaml.AliasEvent:
            return self.alias(event)
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise _Misread(event.start_mark.line, "an unknown tag")
        if type(event) is yaml.ScalarEvent:
            value, self.end = event.value, event.end_mark
            if depth > 2 and not value and not event.style:
                value = None  # `fix:` left blank is not `fix: ""`, which deletes
            elif (
                depth > 2
                and not event.style
                and re.match(r" #\S", rest := self.lines[self.end.line][self.end.column :])
            ):
                value += rest.rstrip()  # as in `regex: TODO #\d+`
        else:
            value = self.collection(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - before
            self.unused[event.anchor] = event.start_mark.line
        return value

    def collection(self, start: Any, depth: int) -> Any:
        mapping = isinstance(start, yaml.MappingStartEvent)
        items: list[Any] = []
        while not isinstance(event := self.next(), yaml.CollectionEndEvent):
            if mapping:
                items.append((self.key(event), self.value(self.next(), depth + 1)))
            else:
                items.append(self.value(event, depth + 1))
        if start.flow_style:
            self.end = event.end_mark
        if not mapping:
            return items
        if len(dict(items)) < len(items):
            raise BadFile("the front matter gives a nested key twice")
        merged = dict(items)
        return merged.pop("<<") | merged if isinstance(merged.get("<<"), dict) else merged

    def alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise _Misread(event.start_mark.line, "an alias of nothing")
        self.unused.pop(event.anchor, None)
        value, size = self.anchors[event.anchor]
        self.spend(size + (len(value) // 50 if isinstance(value, str) else 0))
        self.end = event.end_mark
        return value

    def spend(self, values: int) -> None:
        self.count += values
        if self.count > MAX_VALUES:
            raise BadFile(f"the front matter holds more than {MAX_VALUES:,} values")
