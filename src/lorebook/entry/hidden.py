"""Characters that a reviewer cannot see but a model reads, or that a terminal would obey."""

import re
from typing import NamedTuple

_SUSPECT = (
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u2028-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]|\r(?!\n)"
)


class Hidden(NamedTuple):
    line: int
    code: str
    name: str


def find(text: str) -> list[Hidden]:
    import unicodedata

    found, line, counted = [], 1, 0
    for match in re.finditer(_SUSPECT, text):
        if not _ordinary(match):
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            found.append(Hidden(line, _code(match[0]), unicodedata.name(match[0], "control character")))
    return found


def reveal(text: str) -> str:
    """`text` with each hidden character spelt out, which also makes it safe for a terminal."""
    if text.replace("\n", "").replace("\t", "").isprintable() and text.isascii():
        return text
    return re.sub(_SUSPECT, lambda match: match[0] if _ordinary(match) else f"<{_code(match[0])}>", text)


def _code(character: str) -> str:
    return f"U+{ord(character):04X}"


def _ordinary(match: re.Match[str]) -> bool:
    """One joiner or selector is part of an emoji, or of a word in Arabic or an Indic script."""
    before, after = match.string[match.start() - 1 : match.start()], match.string[match.end() :][:1]
    if match[0] in "\ufe0e\ufe0f":
        return _is_picture(before) or after == "\u20e3"
    if match[0] in "\u200c\u200d":
        in_word = "\u0600" <= before <= "\u0dff" and "\u0600" <= after <= "\u0dff"
        return in_word or (_is_picture(after) and (_is_picture(before) or before == "\ufe0f"))
    return False


def _is_picture(character: str) -> bool:
    return (
        "\u2100" <= character <= "\u2bff"
        or "\U0001f000" <= character <= "\U0001faff"
        or character in ("©", "®", "‼", "⁉")
    )
