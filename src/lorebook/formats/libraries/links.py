"""Finds what a reference names, and rewrites references in text as `@id`."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote

from lorebook.library.scanning import SKILL_FILE

_REFERENCE = re.compile(
    r"(?m)^[ \t]*+(?P<fence>`{3,}|~{3,})[^`\n]*\n(?s:.*?)(?:^[ \t]*+(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|\[\[(?P<page>[^\]\[|\n]+)(?:\|(?P<shown>[^\]\[\n]+))?\]\]"
    r"""|(?<!!)\[(?P<label>[^\]\[\n]*)\]"""
    r"""\((?:<(?P<spaced>[^<>\n]+)>|(?P<address>[^()\s]+))(?: +"[^"\n]*")?\)"""
    r"|``.+?``|`(?P<code>[^`\n]+)`"
    r"|(?<![A-Za-z0-9_@/.])(?P<mention>@\w(?:[\w./-]*\w)?)"
)
# Every folder has one of these, so in a sentence the bare name means none in particular.
_COMMON_NAMES = ("AGENTS.md", SKILL_FILE)


class Targets:
    """A library's files and names, each with what it stands for."""

    def __init__(self, root_name: str) -> None:
        self._prefix = f"{root_name}/"
        self._paths: dict[str, int] = {}
        self._names: dict[str, int] = {}

    def add(self, target: int, path: str = "", names: Iterable[str] = ()) -> None:
        """The first to claim a name keeps it."""
        if path:
            self._paths.setdefault(path, target)
        for name in names:
            self._names.setdefault(name.lower(), target)

    def find(self, reference: str, file: str) -> int | None:
        found = self.by_name(reference, f"@{reference}", reference.removeprefix("@"))
        return self.by_path(reference, file) if found is None else found

    def by_name(self, *names: str) -> int | None:
        return next((self._names[name] for name in map(str.lower, names) if name in self._names), None)

    def by_path(self, path: str, file: str) -> int | None:
        """A path is written from the file's folder or from any above it, up to the root."""
        found = (each for each in self._readings(path.replace("\\", "/"), file) if each != file)
        return next((self._paths[each] for each in found if each in self._paths), None)

    def _readings(self, path: str, file: str) -> Iterator[str]:
        folders = file.split("/")[:-1]
        starts = ["/".join([*folders[:depth], path.lstrip("/")]) for depth in range(len(folders), -1, -1)]
        for start in map(posixpath.normpath, [*starts, path.removeprefix(self._prefix)]):
            yield from (start, f"{start}.md", f"{start}/{SKILL_FILE}", f"{start}/content.md")


def rewrite(text: str, file: str, targets: Targets, id_of: Callable[[int | None], str]) -> str:
    """References to what has an id become `@id`. All others, and code blocks, stay as they are."""

    def replace(found: re.Match[str]) -> str:
        target, label = _target(found, file, targets)
        if not (id := id_of(target)) or found[0].strip("`").lower() == f"@{id.lower()}":
            return found[0]
        if label:
            return f"{label} (@{id})"
        # Without a space, a Chinese word beside it would be read as part of the id.
        before, after = text[found.start() - 1 : found.start()], text[found.end() :][:1]
        return f"{' ' * before.isalnum()}@{id}{' ' * (after.isalnum() or after in ('-', '_', '/'))}"

    return _REFERENCE.sub(replace, text)


def _target(found: re.Match[str], file: str, targets: Targets) -> tuple[int | None, str]:
    """What the reference leads to, and the words that must stay with it."""
    if found["page"]:
        return targets.find(found["page"].strip(), file), found["shown"] or ""
    if address := found["address"] or found["spaced"]:
        path, _, section = unquote(address).partition("#")
        label = "" if found["label"].strip("`").endswith((".md", path)) else found["label"]
        label = f"{label}, {section}" if label and section else label or section
        return targets.by_path(path, file) if path else None, label
    written = found["mention"] or found["code"] or ""
    if written.startswith("@"):
        return targets.by_name(written), ""
    path, _, section = written.partition("#")
    leads_a_bullet = found.string.endswith(("\n- ", "\n* "), 0, found.start())
    if not re.search(r"/|\.md$", path) or (path in _COMMON_NAMES and not leads_a_bullet):
        return None, ""
    return targets.by_path(path, file), section
