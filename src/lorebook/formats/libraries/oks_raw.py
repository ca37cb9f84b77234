"""Open Knowledge Studio's raw material: plain files, and bundles."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import PurePosixPath
from typing import Any

from lorebook.entry import frontmatter
from lorebook.errors import BadFile
from lorebook.formats.libraries.model import Raw, fields_of, take_text
from lorebook.formats.libraries.source import Source, is_markdown
from lorebook.recall.reading import MAX_RAW_BYTES

_RECORDS = ("bundle.json", "source-envelope.json", "quality-report.json")
_DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)[-/]?(\d\d)[-/]?(\d\d)(?![\da-f])")


def read(source: Source) -> Iterator[Raw]:
    names = source.files("raw")
    present = set(names)
    bundles = {os.path.dirname(file) for file in names if os.path.basename(file) in _RECORDS[:2]}
    for bundle in sorted(bundles):
        with source.reading(f"{bundle}/content.md"):
            yield _bundle(source, bundle, present)
    if any(file.startswith("raw/executions/") for file in names):
        source.problems.append(("raw/executions", "it holds logs of runs, which are not knowledge"))
    for file in names:
        is_text = is_markdown(file) or file.endswith((".txt", ".jsonl"))
        in_bundle = not bundles.isdisjoint(map(str, PurePosixPath(file).parents))
        if file.startswith("raw/executions/") or (in_bundle and (is_text or file.endswith(".json"))):
            continue
        with source.reading(file):
            if not is_text:
                raise BadFile("only text is copied to raw/")
            yield _plain(source, file)


def _bundle(source: Source, folder: str, present: set[str]) -> Raw:
    """The text is in a bundle several times over; content.md is the one for readers."""
    file, records = f"{folder}/content.md", dict[str, Any]()
    text = source.text(file, MAX_RAW_BYTES)
    for name in _RECORDS:
        if f"{folder}/{name}" in present:
            with source.reading(f"{folder}/{name}"):
                records[name.removesuffix(".json")] = source.json(f"{folder}/{name}")
    envelope = records.get("source-envelope", {})
    address = take_text(envelope, "source_uri") if str(envelope.get("source_uri")).startswith("http") else ""
    # The text's own heading is the better title; the envelope's is often a file name.
    title = "" if text.lstrip().startswith("# ") else take_text(envelope, "title")
    day = _day(source, file, os.path.dirname(folder), envelope.get("captured_at"))
    return Raw(file, text, title, address, _channel(folder), day, fields_of("oks", {}, records))


def _plain(source: Source, file: str) -> Raw:
    text, header = source.text(file, MAX_RAW_BYTES), {}
    with suppress(BadFile):  # raw text is whatever was captured, and is kept whole either way
        header = frontmatter.read(text).values
    day = _day(source, file, os.path.dirname(file), take_text(header, "date", "created", "captured_at"), file)
    return Raw(file, text, take_text(header, "title"), take_text(header, "url"), _channel(file), day, {})


def _channel(path: str) -> str:
    return next((part for part in path.split("/")[1:-1] if not re.fullmatch(r"[\d-]+", part)), "notes")


def _day(source: Source, file: str, *clues: Any) -> date:
    for found in filter(None, (_DAY.search(str(clue)) for clue in clues)):
        with suppress(ValueError):
            return date(*map(int, found.groups()))
    return date.fromtimestamp((source.root / file).stat().st_mtime)
