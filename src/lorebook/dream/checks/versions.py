"""Entries that speak of an older version of something than the repository now asks for."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from lorebook.dream.codebase import Codebase
from lorebook.dream.finding import Found, lorebook
from lorebook.dream.inventory import Inventory

_NUMBER = r"(?P<number>\d{1,4}(?:\.\d{1,4})?)"
_PYTHON = rf"""(?m)(?:^|["'])(?P<name>[\w.-]+)(?:\[[\w,-]*\])? ?[=>~]= ?{_NUMBER}"""
_TOML = rf"""(?m)^(?:requires-)?(?P<name>[\w-]+) = (?:\{{ ?version = )?"[\^~>= ]*{_NUMBER}"""
# How each kind of file names a dependency and its lowest version.
_MANIFESTS = {
    r"package\.json": [rf'"(?P<name>[@\w./-]+)": *"[\^~>= ]*{_NUMBER}'],
    r"pyproject\.toml": [_PYTHON, _TOML],
    r"requirements[\w-]*\.txt": [_PYTHON],
    r"Cargo\.toml": [_TOML],
    r"go\.mod": [rf"(?m)^(?P<name>go) {_NUMBER}", rf"(?P<name>[\w-]+)(?:/v\d+)? v{_NUMBER}"],
    r"Gemfile": [rf"""gem ["'](?P<name>[\w-]+)["'], *["'][~>= ]*{_NUMBER}"""],
    r"\.tool-versions": [rf"(?m)^(?P<name>\w+?)(?:js)? {_NUMBER}"],
    r"\.nvmrc|\.(?:node|python|ruby)-version": [rf"^(?P<name>)v?{_NUMBER}"],
}
_ACTION = rf"uses: *(?P<name>[\w./-]+)@v{_NUMBER}"
# For these, as for anything below 1.0, the second number is the one that counts.
_BY_MINOR = ("python", "go", "ruby")
_MENTION = (
    r"(?:\.js)?`?(?:(?P<sure>@v?|==| v| version )| )"
    + _NUMBER
    + r"(?P<more>(?:\.[\dx*]+)*)(?P<after>.{0,12})"
)
_OPEN_ENDED = r"\+|\s*(?:or (?:later|newer|above|higher)|and (?:later|up|above)|[及或]?以上|起|之后)"
_LOOKS_BACK = r"(?i)(?:since|from|before|until|than|least|dropped|自|从)\s*`?$"


class Declared(NamedTuple):
    number: tuple[int, ...]
    file: str


def outdated(inventory: Inventory) -> Iterator[Found]:
    declared = _declared(inventory.code)
    for record in inventory.in_force if declared else ():
        text = f"{record.entry.title}\n{record.entry.prose}".lower()
        words = {
            word.removesuffix(".js")
            for word in re.findall(r"(?<![\w./-])@?[a-z][a-z0-9_./-]*+(?=`?(?:@v?|==| v?| version )\d)", text)
        }
        for name in sorted(words & declared.keys()):
            now = declared[name]
            for found in re.finditer(rf"(?<![a-z0-9_./-]){re.escape(name)}{_MENTION}", text):
                if _is_older(name, found, now.number):
                    wanted = f"{now.file} asks for {name} {'.'.join(map(str, now.number))}"
                    message = f"It speaks of {name} {found['number']}, but {wanted}."
                    yield Found([record], message, [found[0], wanted], lorebook("edit", record.id), wanted)
                    break


def _is_older(name: str, found: re.Match[str], now: tuple[int, ...]) -> bool:
    if re.match(_OPEN_ENDED, found["after"]) or re.search(_LOOKS_BACK, found.string[: found.start()][-12:]):
        return False
    said = tuple(map(int, found["number"].split(".")))
    # A bare number may be a count, as in "retry 3 times", or a command's argument.
    is_bare = len(said) == 1 and not found["sure"] and not found["more"]
    before = found.string[: found.start()]
    is_argument = before.count("`") % 2 and not before.endswith("`")
    is_count = is_bare and (is_argument or re.match(r" ?(?:\w+s\b|ms|[次个秒])", found["after"]))
    depth = min(2 if name in _BY_MINOR or now[0] == 0 else 1, len(said), len(now))
    return not is_count and said[:depth] < now[:depth]


def _declared(code: Codebase) -> dict[str, Declared]:
    """Where parts of a repository differ, the lowest version is still in use."""
    lowest: dict[str, Declared] = {}
    any_manifest = re.compile("|".join(_MANIFESTS))
    for path in code.files:
        base = posixpath.basename(path)
        patterns = [_ACTION] if path.startswith(".github/workflows/") else []
        if any_manifest.fullmatch(base):
            patterns = next(each for names, each in _MANIFESTS.items() if re.fullmatch(names, base))
        for found in (each for pattern in patterns for each in re.finditer(pattern, code.text(path))):
            name = found["name"].lower() or base.replace("nvmrc", "node").strip(".").removesuffix("-version")
            here = Declared(tuple(map(int, found["number"].split("."))), path)
            lowest[name] = min(here, lowest.get(name, here))
    return {name: each for name, each in lowest.items() if name not in ("version", "edition", "resolver")}
