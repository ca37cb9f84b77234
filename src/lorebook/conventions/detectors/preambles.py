"""What every file opens with."""

import re

from lorebook.conventions.model import SCRIPTS, Sighting, Source

_LINES = {
    "python": ("from __future__ import annotations",),
    **dict.fromkeys(SCRIPTS, ("use strict",)),
    "php": ("declare(strict_types=1)",),
    "ruby": ("# frozen_string_literal: true",),
    "csharp": ("#nullable enable",),
}
_SHORT = 5


def look(source: Source) -> list[Sighting]:
    if source.code.count("\n") < _SHORT:
        return []
    comments = "\n".join(source.comments[:5])
    opening = comments + source.text[:3000]
    found = [f"`{line}`" for line in _LINES.get(source.language, ()) if line in opening]
    found += ["a licence header"] * bool(re.search(r"(?i)copyright|spdx-license|licensed", comments[:600]))
    return [tuple(f"files start with {each}" for each in found)]
