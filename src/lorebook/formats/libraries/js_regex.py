"""A JavaScript regex that is tried on each line, as an RE2 one that is tried on a whole file."""

import re

_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|[up]\{\w+\}|x[0-9a-fA-F]{2}|c[A-Za-z]|.)"
_CLASS = r"\[(?:\\.|[^\]\\])*+\]"
_TOKEN = re.compile(rf"{_ESCAPE}|{_CLASS}|\(\?<(?=\w)|.", re.S)
_CHARACTER = rf"\\[^bB1-9]|{_CLASS}|[^\\.^$()\[|]"
_FLAT_GROUP = rf"(?:\\.|{_CLASS}|[^()\\\[])*+"
_WITHIN_A_LINE = {r"\s": r"[^\S\n]", r"\W": r"[^\w\n]", r"\D": r"[^\d\n]", "$": r"\r?$", "(?<": "(?P<"}


def to_re2(pattern: str) -> str:
    """What RE2 has no way to say, such as a backreference, is left for it to refuse."""
    return "".join(map(_token, _TOKEN.findall(_without_outer_lookaround(pattern))))


def _without_outer_lookaround(pattern: str) -> str:
    """At either end, looking at text flags the same lines as matching it does."""
    if found := re.match(rf"\(\?<!({_CHARACTER})\)", pattern):
        pattern = f"(?:^|{_other_than(found[1])}){pattern[found.end() :]}"
    elif re.match(rf"\(\?<={_FLAT_GROUP}\)", pattern):
        pattern = f"(?:{pattern[4:]}"
    if found := re.search(rf"(?<!\\)\(\?!({_CHARACTER})\)\Z", pattern):
        return f"{pattern[: found.start()]}(?:{_other_than(found[1])}|$)"
    return re.sub(rf"(?<!\\)\(\?=({_FLAT_GROUP})\)\Z", r"(?:\1)", pattern)


def _other_than(character: str) -> str:
    if character.startswith("[^"):
        return f"[{re.sub(r'^[-^]', _escaped, character[2:])}"
    return f"[^{character[1:-1] if character.startswith('[') else character}]"


def _escaped(found: re.Match[str]) -> str:
    return f"\\{found[0]}"


def _token(token: str) -> str:
    if token.startswith("[") and len(token) > 1:
        return _class(token[1:-1])
    return _WITHIN_A_LINE.get(token) or _escape(token)


def _class(inside: str) -> str:
    negated = inside.startswith("^")
    special = {"[": r"\[", r"\b": r"\x08"} | ({} if negated else {r"\s": r"\t\f\r\x20", r"\n": r"\r"})
    parts = re.findall(rf"(?s){_ESCAPE}|.", inside[negated:])
    # Beside a class such as `\w`, a hyphen is itself and makes no range.
    for at, part in enumerate(parts):
        beside = parts[max(at - 1, 0) : at + 2]
        if part == "-" and (
            at in (0, len(parts) - 1) or any(re.fullmatch(r"(?i)\\[wds]", n) for n in beside)
        ):
            parts[at] = r"\-"
    members = "".join(special.get(part) or _escape(part) for part in parts)
    return rf"[^{members}\n]" if negated else f"[{members}]" if members else r"[^\s\S]"


def _escape(token: str) -> str:
    if len(token) < 2 or token[0] != "\\":
        return token
    if len(token) > 2 and token[1] == "u":
        return rf"\x{{{token[2:].strip('{}')}}}"
    if len(token) == 3:
        return rf"\x{ord(token[2]) % 32:02x}"
    # To JavaScript an unknown escape is the character itself; RE2 would refuse it, or read `\A` as an anchor.
    is_itself = len(token) == 2 and (not token.isascii() or (token[1].isalpha() and token[1] not in _KNOWN))
    return token[1] if is_itself else token


_KNOWN = "bBdDsSwWfnrtvk"
