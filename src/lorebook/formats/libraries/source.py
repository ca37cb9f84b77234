"""Another system's library on disk. Links in it are never followed, and each fault costs one file."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from lorebook.entry import document, frontmatter, generated
from lorebook.errors import BadFile, LorebookError
from lorebook.library import files

MAX_FILE_BYTES = 5_000_000
LINK = "it is a link, and links in a library are not followed"
TEMPLATE = "it is a template"


class Source:
    def __init__(self, root: Path, loose: Sequence[str] = ()) -> None:
        self.root = root
        self.loose = loose
        """The files to read, if they were found apart from any library."""
        self.problems: list[tuple[str, str]] = []

    def files(self, *tops: str) -> list[str]:
        """The files under these names in the root, hidden ones left out."""
        return list(self.loose) or [file for top in tops for file in self.walk(top)]

    def walk(self, name: str) -> Iterator[str]:
        path = self.root / name
        if os.path.islink(path):
            self.problems.append((name, LINK))
        elif os.path.isdir(path):
            try:
                children = sorted(os.listdir(path))
            except OSError as error:
                self.problems.append((name, f"it cannot be read ({error.strerror})"))
                return
            for child in children:
                yield from () if child.startswith(".") else self.walk(f"{name}/{child}")
        elif os.path.lexists(path):
            yield name

    @contextmanager
    def reading(self, file: str) -> Iterator[None]:
        try:
            yield
        except LorebookError as error:
            self.problems.append((file, str(error).rstrip(".")))
        except RecursionError:
            self.problems.append((file, "its data is nested too deeply"))

    def data(self, file: str, limit: int = MAX_FILE_BYTES) -> bytes:
        if os.path.realpath(self.root / file) != str(self.root / file):
            raise BadFile(LINK)
        return files.read_bytes(self.root / file, limit)

    def text(self, file: str, limit: int = MAX_FILE_BYTES) -> str:
        text = frontmatter.unix_lines(files.decode(self.data(file, limit))).removeprefix("\ufeff")
        if not text.strip():
            raise BadFile("it is empty")
        return text

    def markdown(self, file: str) -> str:
        text = generated.without_block(self.text(file))
        document.refuse_conflicts(text)
        return text

    def page(self, file: str) -> tuple[dict[str, Any], str]:
        parsed = frontmatter.read(self.markdown(file))
        return parsed.values, parsed.body

    def json(self, file: str) -> dict[str, Any]:
        try:
            value = json.loads(self.text(file))
        except ValueError as error:
            raise BadFile(f"it is not JSON ({error})") from None
        if not isinstance(value, dict):
            raise BadFile("it is not a JSON object")
        return value

    def pages(self, names: Sequence[str]) -> Iterator[str]:
        """The Markdown files among these that hold knowledge."""
        for file in filter(is_markdown, names):
            if re.search(r"(?i)(?:^|/)(?:_templates?/|(?:_[^/]*|template)\.md$)", file):
                self.problems.append((file, TEMPLATE))
            elif re.search(r"(?:^|/)(?:(?i:readme)|INDEX)\.md$", file):
                self.problems.append((file, "it only describes or lists the library's files"))
            else:
                yield file


def is_markdown(file: str) -> bool:
    return file.lower().endswith((".md", ".markdown"))


def header_of(path: Path) -> str:
    """The front matter as text, even of a damaged file: enough to tell which system wrote it."""
    with suppress(BadFile):
        if not os.path.islink(path):
            text = frontmatter.unix_lines(
                files.read_bytes(path, MAX_FILE_BYTES).decode("utf-8-sig", "replace")
            )
            opening, _, rest = text.lstrip().partition("\n")
            return rest.partition("\n---")[0] if opening.strip() == "---" else ""
    return ""


def samples(root: Path, *tops: str) -> Iterator[Path]:
    """A few Markdown files from each of these folders, but none of a library that lies deeper."""
    for top in tops:
        found = filter(is_markdown, islice(Source(root).walk(top), 200))
        own = (file for file in found if set(tops).isdisjoint(file.split("/")[1:]))
        yield from (root / file for file in islice(own, 20))
