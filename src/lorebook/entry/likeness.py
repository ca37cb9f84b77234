"""Keys that two entries share when they have the same title, or the same code."""

import re
import zlib

from lorebook.entry import markdown
from lorebook.entry.model import Entry

MIN_CODE = 40
"""Shorter code, such as a command to run the tests, turns up in unrelated entries."""


def title_key(entry: Entry) -> str:
    return " ".join(re.findall(r"[\w+#]+", entry.title.casefold())) or entry.title


def code_key(entry: Entry) -> str | None:
    code = "".join(fence.code for fence in markdown.fences(entry.body))
    bare = "".join(re.sub(r"(?m)(?:^|[ \t])(?://|# ).*", "", code).split()).encode() if code else b""
    return f"{len(bare)}-{zlib.crc32(bare):x}" if len(bare) >= MIN_CODE else None
