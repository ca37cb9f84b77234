"""The validator: fields and content, then what only the repository and the library can tell."""

from collections.abc import Iterator
from pathlib import Path

from lorebook.code import sources
from lorebook.entry import validate
from lorebook.entry.model import Entry
from lorebook.entry.spec import Writer
from lorebook.entry.validate import Issue, issue


def check(entry: Entry, root: Path, writer: Writer) -> list[Issue]:
    return [
        *validate.check_fields(entry, writer),
        *validate.check_content(entry, writer),
        *_check_sources(entry, root, writer),
    ]


def errors(issues: list[Issue]) -> list[str]:
    return [each.message for each in issues if each.severity == "error"]


def sources_found(entry: Entry, root: Path) -> int:
    return sum(not sources.fault(root, source) for source in _cited(entry))


def _cited(entry: Entry) -> list[str]:
    return [source for source in entry.items("sources") if not sources.is_address(source)]


def _check_sources(entry: Entry, root: Path, writer: Writer) -> Iterator[Issue]:
    advice = "Cite a path from the repository's root, as path, path#Symbol or path:10-20."
    for source in _cited(entry):
        if fault := sources.fault(root, source):
            yield issue(writer, "source", f"The source `{source}` {fault}. {advice}")
    if entry.items("sources") and not _cited(entry) and writer == "agent" and entry.kind != "fact":
        yield Issue(
            "error", "source", f"A web address cannot be checked; add a file that shows this. {advice}"
        )
