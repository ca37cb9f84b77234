"""Imports files and whole libraries. The originals are only read, and importing twice adds nothing."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from lorebook.code import git
from lorebook.code.worktree import LIBRARY_FOLDER, inside
from lorebook.entry import document, secrets
from lorebook.entry.prose import one_line
from lorebook.errors import BadFile, LorebookError
from lorebook.formats import rulefiles
from lorebook.formats.libraries import systems
from lorebook.formats.libraries.planning import OUTSIDE, revising
from lorebook.formats.libraries.source import MAX_FILE_BYTES, Source, is_markdown
from lorebook.formats.libraries.systems import Found
from lorebook.formats.libraries.writer import ALREADY_THERE, Writer
from lorebook.formats.rulefiles import Piece
from lorebook.library import files, layout, lifecycle
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record, having

# The same text with another reach is another rule.
_REACH = ("paths", "load", "status")
_NOT_THE_TEAMS = {
    LIBRARY_FOLDER,
    "node_modules",
    "vendor",
    "third_party",
    "fixtures",
    "testdata",
    "site-packages",
}

Progress = Callable[[Sequence[Path]], Iterable[Path]]


class Imported(NamedTuple):
    id: str
    origin: str
    shelf: str = "drafts"
    """drafts, archive or raw."""


class Skipped(NamedTuple):
    path: str
    reason: str


class Report(NamedTuple):
    imported: list[Imported]
    skipped: list[Skipped]


def discover(root: Path) -> list[Path]:
    """The repository's rule files and libraries. Ignored files are someone's own, and are left out."""
    finder = systems.Finder()

    def holds_knowledge(path: PurePosixPath) -> bool:
        if rulefiles.is_rule_file(path):
            return True
        library = finder.library_of(root / path) if is_markdown(path.name) else None
        return bool(library and library.root.is_relative_to(root))

    paths = map(PurePosixPath, git.files(root))
    found = (path for path in paths if _NOT_THE_TEAMS.isdisjoint(path.parts) and holds_knowledge(path))
    found = (
        path
        for path in found
        if not path.name.startswith("lorebook-") and not path.parent.name.startswith("lorebook-")
    )
    return [root / path for path in sorted(found, key=lambda path: (len(path.parts), path))]


def run(catalog: Catalog, paths: Sequence[Path], progress: Progress = iter) -> Report:
    for path in paths:
        if not os.path.lexists(path):
            raise LorebookError(f"{path} does not exist.")
    report = Report([], [])
    survey = _Survey([_located(path) for path in paths])
    with catalog.project.lock():
        importer = _Importer(catalog, report)
        for found in progress(survey.files):
            importer.take(found)
        for library in survey.libraries:
            _migrate(catalog, library, survey, report)
    report.skipped.extend(Skipped(catalog.project.display(path), why) for path, why in survey.left_out)
    return report


def _located(path: Path) -> Path:
    """A file that is a link stays one, so that it can be judged as one."""
    path = Path(os.path.abspath(path))
    return path.resolve() if os.path.isdir(path) else path.parent.resolve() / path.name


class _Survey:
    """Sorts what the paths hold into other systems' libraries and ordinary files."""

    def __init__(self, paths: list[Path]) -> None:
        self.named, self.finder = set(paths), systems.Finder()
        self.files: list[Path] = []
        self.libraries: dict[Found, list[str]] = {}
        """With the files to read, if they lie apart from any library."""
        self.left_out: list[tuple[Path, str]] = []
        for path in paths:
            if library := self.finder.library_of(path):
                self.libraries.setdefault(library, [])
            elif os.path.isdir(path):
                self._walk(path, None)
            elif not self._is_loose(path):
                self.files.append(path)

    def _walk(self, folder: Path, around: Found | None) -> None:
        try:
            children = sorted(folder.iterdir(), key=lambda path: (os.path.isdir(path), path.name))
        except OSError as error:
            self.left_out.append((folder, f"it cannot be read ({error.strerror})"))
            return
        if library := self.finder.library_at(folder):
            self.libraries.setdefault(around := library, [])
            children = [path for path in children if path.name not in library.system.tops]
        pages = [path for path in children if rulefiles.is_importable(PurePosixPath(path.as_posix()))]
        pages = [path for path in pages if not os.path.isdir(path)]
        ordinary = pages if around else [path for path in pages if not self._is_loose(path)]
        for path in ordinary:
            is_beside = around or (len(ordinary) < len(pages) and path.name.lower() == "readme.md")
            if is_beside and not rulefiles.is_rule_file(PurePosixPath(path.as_posix())):
                self.left_out.append((path, "it is not one of the library's entries; name it to import it"))
            else:
                self.files.append(path)
        for path in children:
            is_folder = os.path.isdir(path) and not os.path.islink(path)
            if is_folder and path.name not in (".git", "node_modules", LIBRARY_FOLDER):
                self._walk(path, around)

    def _is_loose(self, path: Path) -> bool:
        if system := systems.writer_of(path):
            self.libraries.setdefault(Found(system, path.parent), []).append(path.name)
        return bool(system)


def _migrate(catalog: Catalog, library: Found, survey: _Survey, report: Report) -> None:
    """All of the library is read, for its links, but only what was asked for is written."""
    source = Source(library.root, survey.libraries[library])
    is_whole = not survey.named.isdisjoint([library.root, *library.root.parents])

    def is_selected(file: str) -> bool:
        path = library.root / file
        return is_whole or path in survey.named or not survey.named.isdisjoint(path.parents)

    writer = Writer(catalog, source, is_selected)
    writer.write(library.system.read(source))
    report.imported.extend(Imported(*each) for each in writer.written)
    problems = [(file, reason) for file, reason in dict.fromkeys(source.problems) if is_selected(file)]
    if not problems and not writer.written:
        problems = [("", f"what was named holds no entry of this {library.system.name} library")]
    for file, reason in problems:
        report.skipped.append(Skipped(catalog.project.display(library.root / file), secrets.redact(reason)))


class _Importer:
    def __init__(self, catalog: Catalog, report: Report) -> None:
        self.project, self.report = catalog.project, report
        known = catalog.all(f"library = 'project' AND ({having('origin')} OR {having('fingerprint')})")
        self.ids = self.project.library.ids()
        self.fingerprints = {record.entry.text("fingerprint") for record in known}
        self.by_origin: dict[str, dict[str, Record]] = {}
        for record in known:
            self.by_origin.setdefault(record.entry.text("origin"), {})[record.shelf] = record
        self.origins_of: dict[str, list[str]] = {}
        for origin in self.by_origin:
            self.origins_of.setdefault(origin.partition("#")[0], []).append(origin)

    def take(self, path: Path) -> None:
        name = self.project.display(path)
        # A path outside the repository would mean nothing to a teammate, and may name a person.
        file = name if path.is_relative_to(self.project.root) else OUTSIDE + path.name
        try:
            self._refuse_link(path)
            pieces = rulefiles.read(
                PurePosixPath(Path(name).as_posix()), files.read_text(path, MAX_FILE_BYTES)
            )
            if any(len(piece.body.encode()) > files.MAX_ENTRY_BYTES - 10_000 for piece in pieces):
                raise BadFile("one of its topics is larger than the limit of 1 MB")
            added = [self._add(piece, origin) for piece, origin in _with_origins(file, pieces)]
            if left := self._left_behind(file, pieces):
                raise BadFile(f"it no longer has the text of {left}; retire or reject what no longer holds")
            if not any(added):
                raise BadFile(ALREADY_THERE)
        except LorebookError as error:
            self.report.skipped.append(Skipped(name, str(error).rstrip(".")))

    def _left_behind(self, file: str, pieces: list[Piece]) -> str:
        """The entries whose topics were deleted from the file. A renamed topic does not count."""
        present = {one_line(piece.body) for piece in pieces}
        ids = [
            f"@{record.id}"
            for origin in self.origins_of.pop(file, ())
            for shelf, record in self.by_origin.get(origin, {}).items()
            if shelf != "archive" and one_line(record.entry.body) not in present
        ]
        return "" if file.startswith(OUTSIDE) else ", ".join(sorted(ids))

    def _refuse_link(self, path: Path) -> None:
        """A link within the repository is followed, unless what it leads to is imported in its own right."""
        root = self.project.root
        if not path.is_symlink():
            return
        target = inside(root if path.is_relative_to(root) else path.parent, path)
        if target is None:
            raise BadFile("it is a link that leads outside the repository")
        if rulefiles.is_rule_file(PurePosixPath(self.project.display(target))):
            raise BadFile(f"it only points to another file ({self.project.display(target)})")
        if not target.name.lower().endswith((".md", ".mdc", ".txt")):
            raise BadFile("it is a link to a file that is not Markdown")

    def _add(self, piece: Piece, origin: str) -> bool:
        """Takes `origin` out of `by_origin`, so that what stays there was not met again."""
        piece = piece._replace(title=piece.title or origin)
        fingerprint = _fingerprint(piece.title, piece.body, piece.fields)
        # Outside files are known only by name, and two that share one are not the same file.
        earlier = {} if origin.startswith(OUTSIDE) else self.by_origin.pop(origin, {})
        draft = earlier.get("drafts") if "drafts" in earlier and _is_unedited(earlier["drafts"]) else None
        if fingerprint in self.fingerprints:
            if draft and draft.entry.text("fingerprint") != fingerprint:
                Path(draft.file).unlink()  # it only copied a change to the file, which has been undone
            return False
        record = {"origin": origin, "fingerprint": fingerprint}
        if draft:
            id, text = draft.id, _updated(draft, piece, record)
        elif published := earlier.get("published"):
            id = layout.free_id(f"{published.id}-revision", self.ids)
            text = _updated(published, piece, record | revising(published, _is_unedited(published)))
        else:
            id = layout.free_id(piece.id or layout.slug(secrets.redact(piece.title)), self.ids)
            text = document.render(piece.title, piece.body, piece.fields | record)
        lifecycle.write_draft(self.project.library, id, text)
        self.ids.add(id.lower())
        self.fingerprints.add(fingerprint)
        self.report.imported.append(Imported(id, origin))
        return True


def _with_origins(file: str, pieces: list[Piece]) -> Iterator[tuple[Piece, str]]:
    anchors: set[str] = set()
    for piece in pieces:
        anchor = layout.free_id(piece.anchor, anchors)
        anchors.add(anchor)
        yield piece, f"{file}#{anchor}" if anchor else file


def _fingerprint(title: str, body: str, fields: dict[str, Any]) -> str:
    reach = (str(fields.get(name) or "") for name in _REACH)
    return files.digest(" ".join([*title.split(), *body.split(), *reach]))


def _is_unedited(record: Record) -> bool:
    entry = record.entry
    return _fingerprint(entry.title, entry.body, entry.fields) == entry.text("fingerprint")


def _updated(earlier: Record, piece: Piece, record: dict[str, str]) -> str:
    """The earlier import with the file's new text. Fields that a person has added stay."""
    reach = {name: piece.fields.get(name) for name in _REACH}
    changes = {"title": piece.title} | reach if _is_unedited(earlier) else {}
    typed = {"type": earlier.entry.type, "body": piece.body}
    return document.edit(files.read_text(earlier.file), typed | changes | record)
