"""The `apply_patch` format, in which one call may add, change, move and delete several files."""

import re
from collections.abc import Iterator

from lorebook.delivery.events import Edit


def edits(patch: str) -> Iterator[Edit]:
    body = patch.replace("\r\n", "\n").partition("*** Begin Patch")[2].partition("\n*** End Patch")[0]
    _, *parts = re.split(r"\n[ \t]*\*\*\* (Add|Update|Delete) File: (.*)", body)
    for action, path, rest in zip(parts[::3], map(str.strip, parts[1::3]), parts[2::3], strict=True):
        lines = rest.split("\n")[1:]
        if action != "Update":
            yield Edit(path, "".join(f"{line[1:]}\n" for line in lines if line.startswith("+")))
        elif lines and lines[0].startswith("*** Move to: "):
            yield Edit(lines[0].partition(": ")[2].strip(), None, tuple(_hunks(lines)), moved_from=path)
        else:
            yield Edit(path, None, tuple(_hunks(lines)))


def _hunks(lines: list[str]) -> Iterator[tuple[str, str]]:
    old: list[str] = []
    new: list[str] = []
    for line in [*lines, "@@"]:
        if line.startswith("@@"):
            if old != new:
                # Without its last line end, a hunk also fits a file that has none.
                yield ("\n".join(old), "\n".join(new)) if old else ("", "\n".join([*new, ""]))
            anchor = line[2:].strip()
            old, new = [], []
            if anchor:
                yield anchor, anchor  # the next hunk is looked for after this line
        elif not line.startswith("***"):
            old += [line[1:]] if line[:1] != "+" else []
            new += [line[1:]] if line[:1] != "-" else []
