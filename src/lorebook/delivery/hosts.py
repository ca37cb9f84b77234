"""What each host loads by itself, so that nothing is given to it twice."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lorebook.code.worktree import inside
from lorebook.entry import generated
from lorebook.entry.model import Entry
from lorebook.errors import LorebookError


class Host(NamedTuple):
    title: str
    instructions: str
    """A regex for the files that it loads, besides those that depend on its settings."""
    rules: tuple[str, ...]
    """Where it looks for generated path rules; `{}` is the entry's id."""
    skills: tuple[str, ...]


_MAX_BYTES = 20_000_000
_AGENTS = r"(?:.*/)?AGENTS\.md"
CLAUDE_RULE, COPILOT_RULE = ".claude/rules/lorebook-{}.md", ".github/instructions/lorebook-{}.instructions.md"
CURSOR_RULE, WINDSURF_RULE = ".cursor/rules/lorebook-{}.mdc", ".windsurf/rules/lorebook-{}.md"
_SHARED_SKILLS = (".agents/skills", ".claude/skills")

HOSTS = {
    "claude-code": Host(
        "Claude Code", r"(?:.*/)?CLAUDE\.md|\.claude/rules/.*", (CLAUDE_RULE,), (".claude/skills",)
    ),
    "codex": Host("Codex", r"AGENTS(?:\.override)?\.md", (), (".agents/skills", ".codex/skills")),
    "cursor": Host(
        "Cursor",
        rf"{_AGENTS}|CLAUDE\.md|\.cursorrules|(?:.*/)?\.cursor/rules/.*\.mdc",
        (CURSOR_RULE,),
        (*_SHARED_SKILLS, ".cursor/skills"),
    ),
    "copilot": Host(
        "Copilot",
        r"(?!\.claude/CLAUDE)(?:.*/)?(?:AGENTS|CLAUDE|GEMINI)\.md|\.claude/rules/.*|\.github/(?:copilot-)?instructions.*",
        (COPILOT_RULE, CLAUDE_RULE),
        (*_SHARED_SKILLS, ".github/skills"),
    ),
    "gemini": Host("Gemini CLI", r"(?:.*/)?GEMINI\.md", (), (".agents/skills", ".gemini/skills")),
    "opencode": Host("OpenCode", _AGENTS, (), (*_SHARED_SKILLS, ".opencode/skills")),
    "windsurf": Host(
        "Windsurf",
        rf"{_AGENTS}|\.windsurfrules|\.(?:windsurf|devin)/rules/.*",
        (WINDSURF_RULE,),
        (".windsurf/skills",),
    ),
}


def check_host(name: str) -> str:
    if name not in HOSTS:
        raise LorebookError(f"{name!r} is not a host. The hosts are: {', '.join(HOSTS)}.")
    return name


def read(root: Path, name: str) -> str:
    """The text of a file within the repository, or nothing."""
    path = inside(root, name)
    is_readable = path and os.path.isfile(path) and path.stat().st_size <= _MAX_BYTES
    return path.read_text("utf-8-sig", "replace") if path and is_readable else ""


def leads_to_agents_file(root: Path, name: str) -> bool:
    """By being the same file, or by importing it."""
    return inside(root, name) == inside(root, "AGENTS.md") or bool(
        re.search(r"(?m)(?:^|\s)@[./]*AGENTS\.md", read(root, name))
    )


def _words(text: str) -> str:
    """Without the targets of links, which are mended for an entry's own place."""
    return " ".join(re.sub(r"\]\([^()\n]*\)", "]", text).split())


class Loaded:
    def __init__(self, root: Path, host: str, tracked_only: bool = False) -> None:
        self.root, self.name, self.host, self._tracked_only = root, host, HOSTS[host], tracked_only
        self._texts: dict[str, str] = {}

    @cached_property
    def agents_file(self) -> bool:
        if self.name == "claude-code":
            names = ("CLAUDE.md", ".claude/CLAUDE.md", *["CLAUDE.local.md"] * (not self._tracked_only))
            present = [name for name in names if (self.root / name).exists()]
            return not present or any(leads_to_agents_file(self.root, name) for name in present)
        if self.name == "gemini":
            return '"AGENTS.md"' in read(self.root, ".gemini/settings.json") or leads_to_agents_file(
                self.root, "GEMINI.md"
            )
        return self.name != "codex" or not (self.root / "AGENTS.override.md").exists()

    @cached_property
    def block(self) -> tuple[set[str], set[str]]:
        """The ids that the block in AGENTS.md gives in full, and those that it only lists."""
        text = generated.block_in(read(self.root, "AGENTS.md")) if self.agents_file else ""
        full, _, index = text.partition(f"\n{generated.INDEX_HEADING}\n")
        return set(re.findall(r"(?m)^- `@([^`]+)`", full)), set(re.findall(r"(?m)^- `@([^`]+)`", index))

    def origin(self, entry: Entry) -> str:
        """The file that the entry was imported from, if this host loads it and it still has the text."""
        name = entry.text("origin").partition("#")[0]
        # A remedy that a person has added since is not in the file.
        text = "" if entry.text("do") else self.text_of(name)
        return name if text and _words(entry.body) in text else ""

    def text_of(self, name: str) -> str:
        """The words that people wrote in a file, if this host loads it."""
        if name not in self._texts:
            text = generated.without_block(read(self.root, name)) if self._loads(name) else ""
            self._texts[name] = _words(text)
        return self._texts[name]

    def _loads(self, name: str) -> bool:
        is_agents_file = name.rpartition("/")[2] == "AGENTS.md"
        if is_agents_file and self.name in ("claude-code", "gemini"):
            return self.agents_file and (name == "AGENTS.md" or self.name == "claude-code")
        return bool(re.fullmatch(self.host.instructions, name)) or name.startswith(self.host.skills)

    def path_rule(self, entry: Entry) -> str:
        """The file that the host loads for this entry once a matching file is touched."""
        if not entry.items("paths"):
            return ""
        names = (pattern.format(entry.id) for pattern in self.host.rules)
        return next((name for name in names if (self.root / name).exists()), "") or self.origin(entry)

    def always(self, entry: Entry) -> str:
        """The file through which the host has this entry from the start."""
        if entry.id in self.block[0]:
            return "AGENTS.md"
        origin = self.origin(entry) if entry.text("load") or not entry.items("paths") else ""
        # These wait for the agent to choose them, so it may never read them.
        optional = origin.startswith(self.host.skills) or (
            not entry.text("load") and re.search(r"\.mdc$|instructions/|windsurf/", origin)
        )
        return "" if optional else origin
