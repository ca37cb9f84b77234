"""The skills that teach an agent to keep the library. They are also offered as MCP prompts."""

from pathlib import Path
from typing import NamedTuple

from lorebook.entry import frontmatter, schema


class Skill(NamedTuple):
    description: str
    body: str


def skills() -> dict[str, Skill]:
    found = {}
    for path in sorted(Path(__file__).with_name("skills").glob("*.md")):
        document = frontmatter.read(path.read_text("utf-8"))
        body = document.body.strip().replace("{fields}", schema.briefing())
        found[path.stem] = Skill(document.values["description"], body)
    return found
