"""The record of an installed model. Reading it is cheap, so a call can tell whether to load anything."""

import json
import os
import re
import zlib
from pathlib import Path
from typing import NamedTuple

from lorebook.errors import LorebookError


class ModelError(LorebookError):
    """The model cannot be used. Recall goes on without it."""


class Manifest(NamedTuple):
    name: str
    folder: str
    identity: str
    """A digest of the weights, under which vectors are cached."""
    tokenizer: str
    stamps: dict[str, list[int]]
    """Size and time of each file that the model is made of, as installed."""
    pooling: str = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""
    floor: float = 0.0
    """The cosine that this model gives unrelated texts."""
    ceiling: float = 1.0
    """The cosine that it gives paraphrases."""
    multilingual: bool = False

    @property
    def graph(self) -> Path:
        return Path(self.folder, f"{self.identity}.ort")


def folder_for(home: Path, name: str) -> Path:
    readable = re.sub(r"[^\w.-]+", "-", name)[-60:].strip("-.")
    return home / "models" / f"{readable}-{zlib.crc32(os.fsencode(name)):08x}"


def stamp(path: Path | str) -> list[int]:
    status = os.stat(path)
    return [status.st_size, status.st_mtime_ns]


def read(home: Path, name: str) -> Manifest | None:
    """None if the model was never installed."""
    path = folder_for(home, name) / "manifest.json"
    if not path.exists():
        return None
    try:
        manifest = Manifest(**json.loads(path.read_bytes()))
        if all(stamp(file) == recorded for file, recorded in manifest.stamps.items()):
            return manifest
    except (OSError, ValueError, TypeError):
        pass
    raise damaged(name)


def damaged(name: str) -> ModelError:
    return ModelError(
        f"A file of the model {name} is missing or damaged, so recall is lexical. Run `lorebook model`."
    )
