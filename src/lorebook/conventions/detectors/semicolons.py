"""Whether statements end in a semicolon, where it is optional."""

import re

from lorebook.conventions.model import SCRIPTS, Source

_STATEMENT = (
    r"\n[ \t]*+(?:(?:const|let|var|return|throw|import|export (?:const|\*))\b|[\w.]++ = ).*"
    r"([;\w)\]\"])(?= *\n(?!\s*+[-.?:|&+*/=)]))"
)


def look(source: Source) -> list[str]:
    ends = re.findall(_STATEMENT, source.code) if source.language in SCRIPTS else []
    return ["yes" if end == ";" else "no" for end in ends]
