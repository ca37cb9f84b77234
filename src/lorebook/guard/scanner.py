"""Checks files: which guards apply to each, which files are skipped, and which findings are suppressed."""

import marshal
import os
import re
import sys
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from lorebook.code import globs, languages
from lorebook.entry import generated
from lorebook.guard.model import Guard, Match
from lorebook.guard.search import Searcher

MAX_BYTES = 2_000_000
_MAX_SOURCE = 400
_LONG = 12
_LOCK_FILES = (
    "package-lock.json",
    "pnpm-lock.yaml",
    "npm-shrinkwrap.json",
    "go.sum",
    ".lock",
    ".min.js",
    ".min.css",
    ".map",
)
_GENERATED = (
    rb"(?im)^(?:[#/<;%\"{-]| ?\*)\W{0,9}(?:.*@generated|.*generated.*do not (?:edit|modify)|<?auto-?generated"
    rb"|(?:this \w+ (?:is|was) (?:auto\S* ?)?|auto\S* )generated (?:by|from))"
)
_INTERPRETERS = {name: name for name in ("python", "ruby", "php", "lua", "bash")} | {
    "sh": "bash",
    "zsh": "bash",
    "node": "javascript",
}
_SUPPRESSION = r"(?:#|//|--|/\*|<!--|;|%)\s*lorebook-ignore\b:?\s*((?:@?[\w-]+\s*,\s*)*@?[\w-]+)(.*)"


class Result(NamedTuple):
    matches: list[Match]
    doubts: list[str]


def normalise(data: bytes) -> str:
    """The text that offsets refer to."""
    return data.decode(errors="surrogateescape").removeprefix("\ufeff").replace("\r\n", "\n")


class Scanner:
    def __init__(self, guards: Sequence[Guard]) -> None:
        self.guards, self._searcher = guards, Searcher(guards)
        # Guards mostly share a few scopes, and each scope is tried once for a path.
        scopes: dict[str, list[int]] = {}
        for at, guard in enumerate(guards):
            scopes.setdefault(str((guard.languages, guard.paths, guard.excepted)), []).append(at)
        self._scopes = list(scopes.values())

    def applying(self, path: str, data: bytes | None = None) -> list[int]:
        """Until its content is given, a file with no extension may be a script in any language."""
        if path.startswith(".lorebook/") or "/.lorebook/" in path or path.endswith(_LOCK_FILES):
            return []
        names = _language_names(path, data)
        return [at for scope in self._scopes if _covers(self.guards[scope[0]], path, names) for at in scope]

    def scan(self, path: str, data: bytes) -> Result:
        chosen, language = self.applying(path, data), language_of(path, data)
        if not chosen or is_generated(data):
            return Result([], [])
        if b"\0" in data[:8000]:
            is_text = bool(language) or data.startswith((b"\xff\xfe", b"\xfe\xff"))
            return Result([], ["it holds NUL bytes, as UTF-16 does; save it as UTF-8"] * is_text)
        if len(data) > MAX_BYTES:
            return Result([], [f"it is larger than {MAX_BYTES // 1_000_000} MB"])
        text, matches = normalise(data), []
        if path == "AGENTS.md" and (block := generated.block_in(text)):
            text = text.replace(block, re.sub(".", " ", block))  # it quotes what the rules forbid
        doubts: list[str] = []
        for parser, guards in self._by_parser(chosen, language).items():
            spans, more = self._searcher.spans(text, parser, guards, path)
            matches += self._located(text, spans)
            doubts += more
        # Two guards of one entry may well flag one place.
        matches = list({(self.guards[m.guard].entry, m.start, m.end): m for m in reversed(matches)}.values())
        return Result(sorted(matches, key=lambda match: (match.start, -match.end, match.guard)), doubts)

    def scan_file(self, root: str, path: str) -> Result:
        try:
            with open(os.path.join(root, path), "rb") as file:
                return self.scan(path, file.read(MAX_BYTES + 1))
        except FileNotFoundError:  # gone since it was listed, as in a branch switch
            return Result([], [])
        except OSError as error:
            return Result([], [f"it cannot be read ({error.strerror})"])

    def _by_parser(self, chosen: list[int], language: str) -> dict[str, list[int]]:
        if language != "c":
            return {language: chosen}
        as_cpp = [at for at in chosen if self.guards[at].configs and "c" not in self.guards[at].configs]
        return {"c": [at for at in chosen if at not in as_cpp], "cpp": as_cpp}

    def _located(self, text: str, spans: Sequence[tuple[int, int, int, str | None]]) -> list[Match]:
        matches, line, counted = [], 1, 0
        has_suppressions = bool(spans) and "lorebook-ignore" in text
        for at, start, end, replacement in spans:
            line, counted = line + text.count("\n", counted, start), start
            opening, last_opening = text.rfind("\n", 0, start) + 1, text.rfind("\n", 0, end) + 1
            source = (
                text[opening : opening + _MAX_SOURCE].partition("\n")[0].encode(errors="replace").decode()
            )
            place = line, start - opening + 1, line + text.count("\n", start, end), end - last_opening + 1
            reason = _suppression(text, opening, last_opening, self.guards[at]) if has_suppressions else None
            # A long match, such as a class, is not made new by an edit within it.
            code = text[start:end] if place[2] - line < _LONG and not self.guards[at].regex else source
            identity = crc32(code.encode(errors="replace").translate(None, b" \t\n,'\""))
            matches.append(Match(at, start, end, *place, source, replacement, reason, identity))
        return matches


def language_of(path: str, data: bytes) -> str:
    if not data.startswith(b"#!") or languages.suffix(path):
        return languages.of_path(path)
    words = re.findall(r"[a-z]+", data[:200].partition(b"\n")[0].decode(errors="replace"))
    return next((_INTERPRETERS[word] for word in reversed(words) if word in _INTERPRETERS), "")


def _language_names(path: str, data: bytes | None) -> set[str]:
    suffix = languages.suffix(path)
    # A header may be C or C++, and a regex may name a language by its suffix alone, as with `sql`.
    names = {
        language_of(path, data or b""),
        "cpp" if suffix == "h" else suffix,
        path.rpartition("/")[2].lower(),
    }
    return names.union(_INTERPRETERS.values()) if data is None and not suffix else names


def _covers(guard: Guard, path: str, names: set[str]) -> bool:
    if guard.languages and names.isdisjoint(guard.languages):
        return False
    return (not guard.paths or globs.matches(guard.paths, path)) and not globs.matches(guard.excepted, path)


def is_generated(data: bytes) -> bool:
    head = data[:1000]
    if b"Written by `lorebook sync`" in head:
        return True
    return b"generated" in head.lower() and re.search(_GENERATED, head) is not None


def _suppression(text: str, first: int, last: int, guard: Guard) -> str | None:
    """The reason in a comment on the match's first or last line, or alone on the line above."""
    above = text[text.rfind("\n", 0, max(first - 1, 0)) + 1 : first]
    lines = [text[at : at + 2000].partition("\n")[0] for at in (first, last)]
    for comment in (
        re.match(rf"[\s{{]*{_SUPPRESSION}", above),
        *(re.search(_SUPPRESSION, line) for line in lines),
    ):
        named = re.findall(r"[\w-]+", comment[1].lower()) if comment else []
        if comment and any(id.lower() in named for id in (guard.entry, *guard.aliases)):
            return comment[2].strip(" \t:：-—*/>}")
    return None


def work() -> None:
    """Check a share of the files, as a process of its own: the parser holds the GIL."""
    root, guards, paths = marshal.load(sys.stdin.buffer)
    scanner = Scanner([Guard(*each) for each in guards])
    results = (scanner.scan_file(root, path) for path in paths)
    marshal.dump([(list(map(tuple, matches)), doubts) for matches, doubts in results], sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)
