"""Which quotes are used where either kind would do."""

import re

from lorebook.conventions.model import SCRIPTS, Source

_FREE = {
    **dict.fromkeys(("python", *SCRIPTS), r"""["'][^"']*["']"""),
    "ruby": r"""["'][^"'\\#]*["']""",
    "php": r"""["'][^"'\\$]*["']""",
}


def look(source: Source) -> list[str]:
    if source.language not in _FREE:
        return []
    free = filter(re.compile(_FREE[source.language]).fullmatch, source.strings)
    return ["single" if string[0] == "'" else "double" for string in free]
