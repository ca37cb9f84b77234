"""Records what an entry's sources are now, so that a later change to them can be noticed."""

from pathlib import Path
from typing import Any

from lorebook.code import sources
from lorebook.errors import LorebookError
from lorebook.library import lifecycle
from lorebook.recall.catalog import Catalog
from lorebook.recall.verification import Sources, Verifier
from lorebook.review import holding


def fingerprints(code: Sources, cited: list[str]) -> dict[str, Any]:
    found = {source: code.examiner.fingerprint(source) for source in sources.in_repository(cited)}
    return {"evidence": {source: value for source, value in found.items() if value} or None}


def confirm(catalog: Catalog, id: str) -> dict[str, str]:
    """A person says that the entry still holds. Gives each source and what it now is."""
    with holding.held(catalog, lambda: catalog.find_own(catalog.find_published(id).id)) as record:
        verifier = Verifier(catalog)
        verdicts, cited = verifier.verdicts(record), record.entry.items("sources")
        if not verdicts:
            raise LorebookError(f"@{record.id} cites no code, so there is nothing to confirm.")
        code = verifier.sources(record)
        now = {source: verdicts[source].now or source if source in verdicts else source for source in cited}
        for source in verdicts:
            if fault := code.fault(now[source]):
                advice = f"Cite another with `lorebook edit {record.id} --sources ...`, or retire the entry."
                raise LorebookError(f"The source {source} {fault}. {advice}")
        moved = {"sources": list(now.values())} if list(now.values()) != cited else {}
        lifecycle.change(Path(record.file), moved | fingerprints(code, list(now.values())))
    return now
