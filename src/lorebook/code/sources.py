"""What an entry cites: `path`, `path#Symbol`, `path:10-20`, or a web address."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Source(NamedTuple):
    path: str
    symbol: str = ""
    lines: tuple[int, int] | None = None

    def __str__(self) -> str:
        lines = "-".join(map(str, dict.fromkeys(self.lines or ())))
        return self.path + (f"#{self.symbol}" if self.symbol else f":{lines}" if lines else "")


class Verdict(NamedTuple):
    state: str
    """same, moved, changed, gone or unknown."""
    detail: str = ""
    now: str = ""
    """The source as it would be written today, if that differs."""

    @property
    def holds(self) -> bool:
        return self.state not in ("changed", "gone")


def parse(text: str) -> Source:
    text = text.strip().strip("`").replace("\\", "/").removeprefix("./")[:2000]
    if span := re.fullmatch(r"(.+?)(?::L?|#L)(\d{1,9})(?:\s*[-–]\s*L?(\d{1,9}))?", text):
        return Source(span[1], lines=(int(span[2]), int(span[3] or span[2])))
    # The last `#` may belong to a folder, as in `C#/Program.cs`.
    if named := re.fullmatch(r"(.+?)(?:#|::)([^#/]+?)(?:\(\))?", text):
        return Source(named[1], named[2])
    return Source(text)


def in_repository(cited: Iterable[str]) -> list[str]:
    return [text for text in cited if not text.startswith(("http://", "https://"))]
