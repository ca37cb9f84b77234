"""How imports are grouped and ordered. A file agrees with every layout that it does not break."""

import re
import sys
from collections.abc import Callable

from lorebook.conventions.model import SCRIPTS, Shares, Sighting, Source, leader

Blocks = list[list[str]]

_STDLIB, _THIRD, _LOCAL = "stdlib", "third-party", "local"
_STATEMENTS = {
    "python": r"(?m)^(?:from|import) (?!__future__)([\w.]+)",
    "go": r'(?m)^[ \t]+(?:[\w.]+ )?"([^"\n]+)"',
    "rust": r"(?m)^use (?:::)?(\w+)",
    **dict.fromkeys(("java", "kotlin", "swift"), r"(?m)^import ([\w.* ]+)"),
    "csharp": r"(?m)^using ([\w.]+);",
    "php": r"(?m)^use ([\w\\]+)[; ](?<!function )(?<!const )",
    "ruby": r"(?m)^(require\w*)",
    **dict.fromkeys(SCRIPTS, r"""(?m)^(?:(?:import .*|\}) from |const .* = require\()['"]([^'"\n]+)"""),
    **dict.fromkeys(("c", "cpp"), r'(?m)^# *include ([<"])'),
}
_STDLIB_FIRST, _ONE_BLOCK, _SORTED = "stdlib first", "one block", "one sorted block"
_NEUTRAL = "neutral"
"""Marks a file that lacks what would tell the finer layouts apart."""
_NO_STDLIB = "no stdlib"
"""Marks a file that cannot show where the standard library goes."""
_FINER = (
    "stdlib, third-party, local",
    "stdlib, local, third-party",
    "stdlib, then the rest",
    "static, then one sorted block",
    "one sorted block, then static",
)
_CLEAR = 0.7
"""Lower than elsewhere: one misplaced line counts against a whole file."""


def look(source: Source) -> list[Sighting]:
    text = source.text
    if source.language == "go":
        text = text.partition("\nimport (")[2].partition("\n)")[0]
    pattern = re.compile(_STATEMENTS[source.language])
    blocks = [names for paragraph in text.split("\n\n") if (names := pattern.findall(paragraph))]
    return _JUDGES.get(source.language, _sorted)(source, blocks) if sum(map(len, blocks)) > 1 else []


def decide(shares: Shares) -> list[str]:
    """A finer layout is judged on the files that keep the coarse one and could have broken the finer."""
    layouts = {name: share for name, share in shares.items() if name not in (*_FINER, _NEUTRAL, _NO_STDLIB)}
    silent = shares.get(_NO_STDLIB, 0)
    if layouts.get(_STDLIB_FIRST, 0) - silent <= _CLEAR * (1 - silent):
        layouts.pop(_STDLIB_FIRST, None)
    coarse = leader(layouts, _CLEAR)
    neutral = shares.get(_NEUTRAL, 0)
    if coarse in ([], [_ONE_BLOCK]) or (telling := shares[coarse[0]] - neutral) <= 0:
        return coarse
    finer = {name: (shares[name] - neutral) / telling for name in _FINER if shares.get(name, 0) >= _CLEAR}
    return leader(finer) or coarse


def _origin(source: Source, name: str) -> str:
    if source.language == "rust":
        is_local, is_standard = name in ("crate", "super", "self"), name in ("std", "core", "alloc")
    elif source.language == "go":
        is_local = any(f"{name}/".startswith(f"{module}/") for module in source.modules)
        is_standard = not is_local and "." not in name.partition("/")[0]
    else:
        top = name.partition(".")[0]
        is_local, is_standard = not top or top in source.modules, top in sys.stdlib_module_names
    return _STDLIB if is_standard else _LOCAL if is_local else _THIRD


def _grouped(source: Source, blocks: Blocks) -> list[Sighting]:
    origins = [{_origin(source, name) for name in block} for block in blocks]
    present = set().union(*origins)
    if len(present) < 2:
        return []
    if len(blocks) == 1:
        return [_ONE_BLOCK] if _STDLIB in present else [(_ONE_BLOCK, _STDLIB_FIRST, _FINER[2], _NO_STDLIB)]

    def follows(third: int, local: int) -> bool:
        ranks = [{{_STDLIB: 0, _THIRD: third, _LOCAL: local}[each] for each in block} for block in origins]
        return all(len(block) == 1 for block in ranks) and ranks == sorted(ranks, key=min)

    if not follows(1, 1):
        return [()]
    if not {_THIRD, _LOCAL} <= present:
        return [(_STDLIB_FIRST, _NEUTRAL, *_FINER[:3])]
    shared = any({_THIRD, _LOCAL} <= block for block in origins)
    agrees = zip(_FINER, (follows(1, 2), follows(2, 1), shared), strict=False)
    marks = [] if _STDLIB in present else [_NO_STDLIB]
    return [(_STDLIB_FIRST, *marks, *(name for name, holds in agrees if holds))]


def _sorted(source: Source, blocks: Blocks) -> list[Sighting]:
    static = [block for block in blocks if all(name.startswith("static ") for name in block)]
    rest = [block for block in blocks if block not in static]
    if len(rest) > 1 or not all(map(_is_sorted, rest)):
        return [()]
    if static and rest:
        return [(_SORTED, _FINER[3] if blocks[0] in static else _FINER[4])]
    return [(_SORTED, _NEUTRAL, *_FINER[3:])]


def _is_sorted(names: list[str]) -> bool:
    return names in (sorted(names), sorted(names, key=lambda name: name.lower().replace("\\", " ")))


def _ordered(layout: str, is_late: Callable[[str], bool]) -> Callable[[Source, Blocks], list[Sighting]]:
    """For languages in which the order matters and blank lines do not."""

    def judge(source: Source, blocks: Blocks) -> list[Sighting]:
        late = [is_late(name) for block in blocks for name in block]
        if source.language in ("c", "cpp") and late[0]:
            del late[0]  # a file's own header
        return [layout if late == sorted(late) else ()] if len(set(late)) > 1 else []

    return judge


_JUDGES: dict[str, Callable[[Source, Blocks], list[Sighting]]] = {
    **dict.fromkeys(("python", "go", "rust"), _grouped),
    **dict.fromkeys(
        SCRIPTS, _ordered("packages, local", lambda name: name.startswith((".", "@/", "~", "#")))
    ),
    **dict.fromkeys(("c", "cpp"), _ordered("system, local", lambda name: name == '"')),
    "ruby": _ordered("packages, local", lambda name: name == "require_relative"),
    "csharp": _ordered("System first", lambda name: name.partition(".")[0] != "System"),
}
