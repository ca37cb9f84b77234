"""Takes the hand-kept index out of an AGENTS.md, and keeps its summaries."""

import posixpath
import re
from collections.abc import Container

from lorebook.entry import markdown

_LINE = re.compile(r"(?:[-*] +|\| *)(?:`([^`]+)`|\[[^\]]*\]\(([^)]+)\))\s*(?:[—–:：|-]+\s*(.*))?")
_EMPTY_TABLE = re.compile(r"(?m)^\|.*\n\|[-:| ]+\n(?!\|)")
_ABOUT_THE_INDEX = re.compile(r"(?i)索引|摘要|\bindex\b|\bsummar")


def without_index(file: str, body: str, present: Container[str], summaries: dict[str, str]) -> str:
    """A line about a file that is missing, or that lies elsewhere, is not index and stays."""
    folder, kept, heading, summarised = posixpath.dirname(file), [], "", ""
    for line in body.split("\n"):
        if summarised and re.match(r"\s+\S", line):
            summaries[summarised] = f"{summaries.get(summarised, '')} {line.strip()}".strip()
            continue
        heading = line if line.startswith("#") else heading
        found = _LINE.fullmatch(line.rstrip())
        summarised = _listed(folder, found[1] or found[2], present) if found else ""
        if found and summarised and summarised != file:
            summaries[summarised] = (found[3] or "").strip("| ")
        elif not (re.search(r"(?i)索引|\bindex\b", heading) and _is_preamble(line)):
            kept.append(line)
            summarised = ""
    return _without_empty_sections(_EMPTY_TABLE.sub("", "\n".join(kept) + "\n"))


def _is_preamble(line: str) -> bool:
    return line.strip() == ">" or (line.startswith(">") and bool(_ABOUT_THE_INDEX.search(line)))


def _listed(folder: str, path: str, present: Container[str]) -> str:
    paths = (posixpath.normpath(each) for each in (f"{folder}/{path}", f"{folder}/{path}/SKILL.md", path))
    return next((each for each in paths if each in present and each.startswith(f"{folder}/")), "")


def _without_empty_sections(text: str) -> str:
    end, level = len(text), 0
    for heading in reversed(markdown.headings(text)):
        is_empty = not re.sub(r"(?s)<!--.*?-->", "", text[heading.end : end]).strip()
        if is_empty and level <= heading.level and heading.level > 1:
            text = text[: heading.start] + text[end:]
        else:
            level = heading.level
        end = heading.start
    return re.sub(r"\n{3,}", "\n\n", text)
