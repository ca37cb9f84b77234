"""The table of systems, and which of them a file belongs to."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from lorebook.formats.libraries import akf, alembic, oks, source
from lorebook.formats.libraries.model import Item, Raw
from lorebook.formats.libraries.source import Source


class System(NamedTuple):
    name: str
    tops: tuple[str, ...]
    """The names in a library's root that hold knowledge."""
    is_root: Callable[[Path], bool]
    read: Callable[[Source], Iterable[Item | Raw]]
    wrote: Callable[[str], bool] = lambda header: False
    """Knows a file that has left its library by its front matter."""


SYSTEMS = (
    System("Alembic", alembic.TOPS, alembic.is_root, alembic.read, alembic.wrote),
    System("Open Knowledge Studio", oks.TOPS, oks.is_root, oks.read, oks.wrote),
    System("agent-knowledge-framework", akf.TOPS, akf.is_root, akf.read),
)
_BY_TOP = {top: system for system in SYSTEMS for top in system.tops}


class Found(NamedTuple):
    system: System
    root: Path


class Finder:
    def __init__(self) -> None:
        self._roots: dict[Found, bool] = {}

    def library_of(self, path: Path) -> Found | None:
        """The outermost library that holds this file or folder."""
        for depth, part in enumerate(path.parts):
            if part in _BY_TOP and self._is_root(found := Found(_BY_TOP[part], Path(*path.parts[:depth]))):
                return found
        return None

    def library_at(self, folder: Path) -> Found | None:
        return next(filter(self._is_root, (Found(system, folder) for system in SYSTEMS)), None)

    def _is_root(self, found: Found) -> bool:
        if found not in self._roots:
            # Lorebook's own folders have much the same names.
            is_ours = all(os.path.exists(found.root / name) for name in ("config.toml", "schema.json"))
            self._roots[found] = not is_ours and found.system.is_root(found.root)
        return self._roots[found]


def writer_of(path: Path) -> System | None:
    header = source.header_of(path)
    if "\nimport_digest:" in header:
        return None  # it is one of Lorebook's entries by now
    return next((system for system in SYSTEMS if system.wrote(header)), None)
