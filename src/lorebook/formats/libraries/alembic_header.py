"""Splits an Alembic file into its recipes and reads their front matter, which is seldom valid YAML."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from lorebook.entry import loose_yaml, markdown
from lorebook.errors import BadFile
from lorebook.formats.libraries.model import snake_case

_RULE = re.compile(r"^---[ \t]*$", re.M)
_KEY = re.compile(r"^([A-Za-z_][\w-]*)[ \t]*[:：][ \t]*", re.M)
_PROSE = re.compile(r"title|description|summary_\w+|\w+_clause|\w+_reason")
_JSON = json.JSONDecoder(strict=False)


class Recipe(NamedTuple):
    header: str
    body: str
    line: int
    """Where the header starts in the file."""


def split(text: str) -> list[Recipe]:
    rules = list(_RULE.finditer(text))
    if not rules or text[: rules[0].start()].strip():
        return [Recipe("", text, 1)]
    if len(rules) == 1:
        raise BadFile("the front matter is not closed: add a `---` line after it")
    starts = [(rules[0], rules[1])]
    # Only people put several recipes in a file. In a generated one, what looks like another is its text.
    if not re.search(r"(?m)^_content:", text[: rules[1].start()]):
        for opening, closing in pairwise(rules[2:]):
            if opening is not starts[-1][1] and _is_header(text[opening.end() : closing.start()]):
                fences = markdown.fences(text[starts[-1][1].end() : opening.start()])
                starts += [(opening, closing)] if all(fence.closed for fence in fences) else []
    ends = [*(opening.start() for opening, _ in starts[1:]), None]
    return [
        Recipe(
            text[opening.end() + 1 : closing.start()],
            text[closing.end() : end].rstrip().removesuffix("\n---" if end else ""),
            text.count("\n", 0, opening.end()) + 2,
        )
        for (opening, closing), end in zip(starts, ends, strict=True)
    ]


def _is_header(text: str) -> bool:
    first = next((line for line in text.split("\n") if line.strip() and not line.startswith("#")), "")
    return bool(_KEY.match(first) and re.search(r"(?m)^(?:title|trigger):", text))


def read(recipe: Recipe) -> dict[str, Any]:
    """The keys in snake case, without the `_` that marks JSON."""
    values: dict[str, Any] = {}
    for key, value in _pairs(recipe):
        if values.setdefault(snake_case(key), value) != value:
            raise BadFile(f"the front matter gives `{key}` twice, with different values")
    return values


def _pairs(recipe: Recipe) -> Iterator[tuple[str, Any]]:
    header = recipe.header
    key = _KEY.search(header)
    if re.search(r"(?m)^[ \t]*[^#\s]", header[: key.start() if key else None]):
        yield from ((name, each.value) for name, each in loose_yaml.read(header, recipe.line).items())
        return
    while key:
        found, end = _json(header, key.end())
        following = _KEY.search(header, end)
        written = header[key.end() : following.start() if following else None]
        if not found:
            found = [_value(key[1], written, recipe.line + header.count("\n", 0, key.start()))]
        yield key[1], found[0]
        key = following


def _json(header: str, start: int) -> tuple[list[Any], int]:
    """The JSON value here, if there is one, and its end. Alembic joins JSON that is broken over lines."""
    if header.startswith(("{", "[", '"'), start):
        with suppress(ValueError):
            value, end = _JSON.raw_decode(header, start)
            text = header[start:end]
            if re.compile(r"[ \t]*(?:#.*)?(?:\n|\Z)").match(header, end) and "\n" not in text:
                return [value], end
            if "\n" in text and text[0] != '"':
                return [_JSON.decode(text.replace("\n", ""))], end
    return [], start


def _value(key: str, written: str, line: int) -> Any:
    # Alembic quotes whatever has one of these marks. The rest is text, even if YAML would read it otherwise.
    if not re.search(r"""[\n#]|^[\[{"'|>]""", written.rstrip()):
        return written.strip()
    if key.startswith("_") and written.startswith(('{"', "[{")):
        raise BadFile(f"line {line}: `{key}` is not valid JSON")
    name = "description" if _PROSE.fullmatch(snake_case(key)) else "value"
    return loose_yaml.read(f"{name}: {written}", line)[name].value
