"""Finds what a reference names, and rewrites references in text as `@id`."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote

from lorebook.entry import references
from lorebook.entry.references import Reference
from lorebook.library.scanning import SKILL_FILE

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

    def replace(found: Reference) -> str | None:
        before = text[max(found.start - 3, 0) : found.start]
        target, label = _target(found, before, file, targets)
        if not (id := id_of(target)) or found.text.strip("`").lower() == f"@{id.lower()}":
            return None
        if label:
            return f"{label} (@{id})"
        # Without a space, a Chinese word beside it would be read as part of the id.
        after = text[found.end : found.end + 1]
        return f"{' ' * before[-1:].isalnum()}@{id}{' ' * (after in ('-', '/'))}"

    return references.replaced(text, replace)


def _target(found: Reference, before: str, file: str, targets: Targets) -> tuple[int | None, str]:
    """What the reference leads to, and the words that must stay with it."""
    if found.kind == "wiki":
        section, _, shown = found.text[2 + len(found.target) : -2].partition("|")
        return targets.find(found.target.strip(), file), shown or section[1:]
    if found.is_id:
        return targets.by_name(f"@{found.target}"), ""
    if found.kind == "link" and not before.endswith("!"):
        path, _, section = unquote(found.target).partition("#")
        label = "" if found.label.strip("`").endswith((".md", path)) else found.label
        return targets.by_path(path, file) if path else None, ", ".join(filter(None, (label, section)))
    path, _, section = found.target.partition("#")
    is_a_file = re.search(r"/|\.md$", path) and (path not in _COMMON_NAMES or before in ("\n- ", "\n* "))
    return (targets.by_path(path, file), section) if found.kind == "code" and is_a_file else (None, "")
