"""The format of documentation comments."""

import re

from lorebook.conventions.model import SCRIPTS, Source

_BLOCK = r"\A/\*\*\s(?!(?is:.*(?:copyright|licen[sc]e)))"
_FORMATS = {
    "python": {
        "sphinx": r"\n\s*+:(?:param|returns?|raises?|rtype)\b",
        "google": r"\n\s*+(?:Args|Arguments|Returns|Raises|Yields):\n",
        "numpy": r"\n\s*+(?:Parameters|Returns)\n\s*+---",
    },
    **{language: {"jsdoc": _BLOCK} for language in SCRIPTS},
    "go": {"godoc": r"\A// [A-Z]\w+ (?:is|[a-z]+s) "},
    "rust": {"rustdoc": r"\A//[/!]"},
    "java": {"javadoc": _BLOCK},
    "kotlin": {"kdoc": _BLOCK},
    "swift": {"docc": rf"\A///|{_BLOCK}"},
    "csharp": {"xmldoc": r"\A/// *<"},
    "ruby": {"yard": r"\A# +@(?:param|return)", "rdoc": r":nodoc:|call-seq:|\A# =+ \w"},
    "php": {"phpdoc": _BLOCK},
    **{language: {"doxygen": rf"\A(?://[/!] |/\*!)|{_BLOCK}"} for language in ("c", "cpp")},
}


def look(source: Source) -> list[str]:
    texts = (
        [each for each in source.strings if "\n" in each] if source.language == "python" else source.comments
    )
    formats = _FORMATS[source.language].items()
    return [name for name, sign in formats for _ in filter(re.compile(sign).search, texts)]
