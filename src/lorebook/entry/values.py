"""Turns what people type into each field's shape.

YAML's own typing is never used: it reads `NO` as false and `1.10` as 1.1.
"""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from lorebook.entry.spec import FIELDS, Field
from lorebook.entry.types import FAMILY_OF_FOLDER, RELATIONS

LOOSE_RELATIONS = RELATIONS[:5]
MAX_GLOBS = 500
_FLAGS = dict.fromkeys(("true", "yes", "y", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "off", "0"), False
)
_WORDY_DATES = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y")
_NOTHING = ("", "~", "null", "Null", "NULL")


def field_name(key: str) -> str:
    """The spelling that the spec uses: `Must-Read` is `must_read`, and `Don't` is `dont`."""
    if key in FIELDS:
        return key
    return re.sub(r"[-\s]+", "_", re.sub("['’]", "", key.strip().lower()))


def coerce(raw: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The fields in their shapes, and a message for each that fits none. Unknown keys pass through."""
    fields: dict[str, Any] = {}
    faults = []
    for name, value in _as_meant(raw).items():
        if value is None or value in _NOTHING or value in ([], {}):
            continue
        field = FIELDS.get(name)
        try:
            fields[name] = _shaped(value, field) if field else value
        except ValueError as error:
            faults.append(f"`{name}` {error}.")
    return fields, faults


def _shaped(value: Any, field: Field) -> Any:
    shaped = _SHAPES[field.shape](value, field)
    if field.name == "paths" and len(shaped) > MAX_GLOBS:
        raise ValueError(f"has more than {MAX_GLOBS} globs")
    return shaped


_OTHER_KEYS = {"globs": "paths", "guard": "guards"}


def _as_meant(raw: Mapping[str, Any]) -> Mapping[str, Any]:
    """Keys that people reach for: `globs`, a single `guard`, and a relation outside `relations`."""
    meant = {key: raw[other] for other, key in _OTHER_KEYS.items() if other in raw and not raw.get(key)}
    if loose := {kind: raw[kind] for kind in LOOSE_RELATIONS if raw.get(kind)}:
        stated = raw.get("relations") or []
        meant["relations"] = [loose, *(stated if isinstance(stated, list) else [stated])]
    return {**raw, **meant}


def split_list(text: str) -> list[str]:
    """Split at commas and line ends, but not inside braces: `*.{ts,tsx}` is one glob."""
    items = re.findall(r"(?:\{[^{}\n]*\}|[^,，、\n])+", text)
    return [item for item in (_unquote(item.strip()) for item in items) if item]


def _unquote(item: str) -> str:
    return item[1:-1] if len(item) > 1 and item[0] == item[-1] and item[0] in "\"'" else item


def _text(value: Any, field: Field) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "; ".join(value)
    if not isinstance(value, str):
        raise ValueError("must be text; put it in quotes")
    return value.strip()


def _choice(value: Any, field: Field) -> str:
    word = re.sub(r"[_\s]+", "-", _text(value, field).lower())
    word = FAMILY_OF_FOLDER.get(word, word)
    if word not in field.choices:
        raise ValueError(f"is {value!r}, but must be one of: {', '.join(field.choices)}")
    return word


def _list(value: Any, field: Field) -> list[str]:
    if value is None or isinstance(value, str):
        value = value or ""
        bracketed = value.startswith("[") and value.find("]") == len(value) - 1
        return split_list(value[1:-1] if bracketed else value)
    if not isinstance(value, list | tuple):
        raise ValueError("must be a list of texts")
    return [item for item in map(_item, value) if item]


def _item(item: Any) -> str:
    # YAML reads an unquoted `TypeError: x is undefined` in a list as a mapping with one key.
    if isinstance(item, dict) and len(item) == 1:
        ((key, rest),) = item.items()
        return f"{key}: {_item(rest)}".strip()
    if item is None:
        return ""
    if not isinstance(item, str):
        raise ValueError("must be a list of texts")
    return item.strip()


def _share(value: Any, field: Field) -> float:
    text = str(value).strip().replace(",", ".")
    try:
        number = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        number = -1
    if not 0 <= number <= 1:
        raise ValueError(f"is {value!r}, but must be a number from 0 to 1")
    return number


def _flag(value: Any, field: Field) -> bool:
    flag = _FLAGS.get(str(value).strip().lower())
    if flag is None:
        raise ValueError(f"is {value!r}, but must be true or false")
    return flag


def read_date(text: str) -> str:
    """An ISO date, or an ISO time in UTC, from any spelling that has only one meaning."""
    text = text.strip()
    if parts := re.fullmatch(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})", text):
        first, second, year = map(int, parts.groups())
        if first != second and max(first, second) <= 12:
            raise ValueError(f"is {text!r}, which could be day or month first; write it as YYYY-MM-DD")
        text = f"{year}-{min(first, second)}-{max(first, second)}"
    if parts := re.match(r"(\d{4})\s*[-/.年]\s*(\d\d?)\s*[-/.月]\s*(\d\d?)日?", text):
        text = f"{parts[1]}-{parts[2]:0>2}-{parts[3]:0>2}{text[parts.end() :]}"
    moment = _moment(text)
    if not 1900 < moment.year < 9000:
        raise ValueError(f"is {text!r}, which is too far from now")
    if ":" not in text:
        return moment.date().isoformat()
    return (moment.astimezone(UTC) if moment.tzinfo else moment).strftime("%Y-%m-%dT%H:%M:%SZ")


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        words = re.sub(r"(?<=\d)(st|nd|rd|th)\b|[,.]", "", text)
    for form in _WORDY_DATES:
        try:
            return datetime.strptime(words, form)
        except ValueError:
            continue
    raise ValueError(f"is {text!r}, which is not a date; write it as YYYY-MM-DD")


def _relations(value: Any, field: Field) -> dict[str, list[str]]:
    groups = value if isinstance(value, list) else [value]
    if not all(isinstance(group, dict) for group in groups):
        raise ValueError("must map a kind to ids, such as `supersedes: [old-id]`")
    relations: dict[str, list[str]] = {}
    for group in groups:
        for key, targets in group.items():
            kind = field_name(key)
            if kind not in RELATIONS:
                raise ValueError(f"has the kind {key!r}, but the kinds are: {', '.join(RELATIONS)}")
            relations.setdefault(kind, []).extend(id.removeprefix("@") for id in _list(targets, field))
    return relations


def _guards(value: Any, field: Field) -> list[dict[str, Any]]:
    guards = value if isinstance(value, list) else [value]
    if not all(isinstance(guard, dict) for guard in guards):
        raise ValueError("must be a list of mappings, each with `pattern`, `rule` or `regex`")
    return [{field_name(key): item for key, item in guard.items()} for guard in guards]


def _mapping(value: Any, field: Field) -> dict[str, str]:
    if not isinstance(value, dict) or not all(isinstance(item, str) for item in value.values()):
        raise ValueError("must map texts to texts")
    return value


_SHAPES: dict[str, Callable[[Any, Field], Any]] = {
    "text": _text,
    "choice": _choice,
    "list": _list,
    "share": _share,
    "flag": _flag,
    "date": lambda value, field: read_date(str(value)),
    "relations": _relations,
    "guards": _guards,
    "mapping": _mapping,
}
