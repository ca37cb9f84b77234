"""Makes a new library, and keeps its generated schema current."""

import json
from pathlib import Path

from lorebook.entry.schema import front_matter_schema
from lorebook.entry.types import FAMILY_OF_FOLDER
from lorebook.library import config, files
from lorebook.library.layout import Library

_FOLDERS = (*(f"base/{name}" for name in FAMILY_OF_FOLDER), "roles", "drafts", "archive", "raw", "profiles")


def schema_text() -> str:
    return json.dumps(front_matter_schema(), indent=2, ensure_ascii=False) + "\n"


def _is_current(schema: Path) -> bool:
    return (
        schema.stat().st_size < files.MAX_ENTRY_BYTES
        and schema.read_text("utf-8", "replace") == schema_text()
    )


def create(library: Library) -> None:
    """Safe to repeat: it adds what is missing and changes only the schema."""
    for folder in _FOLDERS:
        files.make_folder(library.path(folder))
    settings, schema = library.path("config.toml"), library.path("schema.json")
    if not settings.exists():
        files.write(settings, config.TEMPLATE)
    if not schema.exists() or not _is_current(schema):
        files.write(schema, schema_text())
