"""The text of the files that `sync` writes. It depends on the project's tracked files alone."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lorebook.code.globs import expand, is_universal
from lorebook.delivery import hosts, teaching
from lorebook.delivery.hosts import HOSTS, Loaded
from lorebook.entry import frontmatter, generated, markdown
from lorebook.entry.hidden import reveal
from lorebook.entry.model import Entry
from lorebook.entry.prose import one_line, opening
from lorebook.library.files import digest
from lorebook.library.scanning import SKILL_FILE
from lorebook.recall import render
from lorebook.recall.records import Record
from lorebook.recall.render import Item

_OPENING = (
    "## Team knowledge (Lorebook)\n\n"
    "Reviewed entries are in `.lorebook/`. Before a task, find those that apply with the `recall` tool or "
    "`lorebook recall`, and open one with `show`. Read this section again after compaction. "
    "To add a lesson, use `propose`; a person publishes it."
)
INDEX_TOKENS, INDEX_ROWS = 300, 100
NOT_INDEXED = ("experience", "question")
_MAX_RULE = 8000
"""Windsurf cuts a rule at 12,000 characters."""


def inert(text: str) -> str:
    """Hosts read a bare `@path` as an import, and a mark in an entry would end Lorebook's own text."""
    text = markdown.close_fence(reveal(text)).replace("<!--", "<\\!--").replace("-->", "--\\>")
    parts = re.split(r"(?s)(```.*?```|`[^`\n]*`)", text)
    parts[::2] = [
        re.sub(r"(?<![\w`@])@[^\s`]{0,300}[\w/]", r"`\g<0>`", part.replace("`", "'")) for part in parts[::2]
    ]
    return "".join(parts)


def sealed(text: str) -> str:
    """Stray backticks can turn what `inert` took for code into prose, so a parser has the last word."""
    loose = r"(?m)(?<!^- `)(?<![^\W_])@"
    if not re.search(loose, text):
        return text
    from markdown_it import MarkdownIt

    parsers = (MarkdownIt("commonmark", {"html": html}).enable("table") for html in (True, False))
    blocks = (block for parser in parsers for block in parser.parse(text))
    prose = (part.content for block in blocks for part in block.children or () if part.type == "text")
    return re.sub(loose, "&#64;", text) if any(re.search(r"(?:^|\s)@\S", each) for each in prose) else text


class RuleFiles:
    def __init__(self, root: Path, agents: tuple[str, ...]) -> None:
        self.root, self.agents = root, agents
        self.loaded = {name: Loaded(root, name, tracked_only=True) for name in (*agents, "codex")}

    def block(self, found: list[Record], unread: int, budget: int) -> str:
        """What no host has already. The start hook gives the rest to the hosts that lack it."""
        entries = [r.entry for r in found if not any(each.origin(r.entry) for each in self.loaded.values())]
        entries.sort(key=lambda each: (-each.importance, each.id.lower()))
        always = [Item(each.id, f"- {_brief(each)}") for each in entries if each.text("load")]
        listed = [each for each in entries if not each.text("load") and each.type not in NOT_INDEXED]
        index = [
            Item(each.id, f"- `@{each.id}`{inert(render.title_if_it_adds(each))}")
            for each in listed[:INDEX_ROWS]
        ]
        rules, lines = render.fit(always, budget), render.fit(index, INDEX_TOKENS)
        left_out = unread + len(rules.left_out) + len(listed) - len(lines.shown)
        sections = [
            "\n".join([heading, "", *(item.text for item in fitted.shown)])
            for heading, fitted in (("### Always", rules), (generated.INDEX_HEADING, lines))
            if fitted.shown
        ]
        more = [f"{left_out} more are found by `recall`."] if left_out else []
        return sealed("\n\n".join([_OPENING, *sections, *more])) if always or index else ""

    def setting(self, origins: Iterable[str]) -> str:
        """A digest of all that an entry's files depend on, besides the entry."""
        names = sorted({origin.partition("#")[0] for origin in origins})
        loaded = [[each.agents_file, *map(each.text_of, names)] for each in self.loaded.values()]
        skills = list(filter(self._is_teams_skill, names))
        return digest(ascii([os.stat(__file__).st_mtime_ns, self.agents, names, loaded, skills]))

    def of(self, record: Record) -> dict[str, str]:
        return dict(self._path_rules(record.entry)) | dict(self._skill(record))

    def own_skills(self) -> dict[str, str]:
        made: dict[str, str] = {}
        for name, skill in teaching.skills().items():
            text = _skill_text(f"lorebook-{name}", skill.description, skill.body)
            made |= {
                f"{folder}/lorebook-{name}/SKILL.md": text for folder in self._skill_folders(self.agents)
            }
        return made

    def _path_rules(self, entry: Entry) -> Iterator[tuple[str, str]]:
        paths = entry.items("paths")
        # No host's rule can leave files out, so such an entry is left to the hooks.
        scoped = (
            paths and not entry.text("load") and not any(is_universal(p) or p.startswith("!") for p in paths)
        )
        lacking = [name for name in self.agents if not self.loaded[name].origin(entry)]
        if "copilot" in self.agents and "copilot" not in lacking:
            lacking = [
                name for name in lacking if name != "claude-code"
            ]  # Copilot reads Claude Code's rules too
        elif "claude-code" in lacking:
            lacking = [name for name in lacking if name != "copilot"]
        for name in lacking if scoped and entry.type != "skill" else ():
            # A hook holds the call for a must-read entry, and Windsurf alone has no hook.
            if HOSTS[name].rules and (name == "windsurf" or not entry.fields.get("must_read")):
                pattern = HOSTS[name].rules[0]
                yield (
                    pattern.format(entry.id),
                    f"---\n{_header(pattern, entry)}---\n{generated.FILE_MARK}\n\n{sealed(_whole(entry))}\n",
                )

    def _skill(self, record: Record) -> Iterator[tuple[str, str]]:
        entry = record.entry
        if entry.type != "skill":
            return
        origin, own = entry.text("origin"), Path(record.file).relative_to(self.root).as_posix()
        imported = origin if self._is_teams_skill(origin) else ""
        source = (own if own.endswith(SKILL_FILE) else imported).rpartition("/")[0]
        attached = f"\n\nIts other files are in `{one_line(source)}/`." if source else ""
        name, when = _skill_name(entry.id), entry.text("when")
        description = (
            entry.text("description") or f"{entry.title}. {f'Use when: {when}' if when else entry.summary}"
        )
        text = _skill_text(name, description, _whole(entry, 1_000_000) + attached)
        for folder in self._skill_folders(
            [each for each in self.agents if not self.loaded[each].origin(entry)]
        ):
            if (path := f"{folder}/{name}/SKILL.md") != imported:  # that one stays the team's own
                yield path, text

    def _is_teams_skill(self, name: str) -> bool:
        written = hosts.read(self.root, name) if name.endswith(f"/{SKILL_FILE}") else ""
        return bool(written) and generated.FILE_MARK not in written

    def _skill_folders(self, agents: "list[str] | tuple[str, ...]") -> set[str]:
        return {HOSTS[name].skills[0] for name in agents}


def _brief(entry: Entry) -> str:
    return f"`@{entry.id}` " + inert(render.brief(entry, "", 500).partition("] ")[2])


def _whole(entry: Entry, limit: int = _MAX_RULE) -> str:
    body = render.excerpt(entry.body, limit)
    clauses = "\n".join(f"- {line}" for line in render.clauses(entry))
    return f"# {inert(one_line(entry.title))}\n\n" + inert("\n\n".join(filter(None, [clauses, body])))


def _header(pattern: str, entry: Entry) -> str:
    paths = [one_line(path) for path in entry.items("paths")]
    if pattern == hosts.CLAUDE_RULE:
        return frontmatter.dump({"paths": [re.sub(r"^\./", "/", path) for path in paths]})
    # These hosts split at every comma, and match from the root.
    joined = ",".join(_from_root(each) for path in paths for each in expand(path))
    if pattern == hosts.COPILOT_RULE:
        return frontmatter.dump({"applyTo": joined})
    # Cursor's parser is not full YAML, and may take quotes as part of the glob.
    return (
        f"globs: {joined}\nalwaysApply: false\n"
        if pattern == hosts.CURSOR_RULE
        else f"trigger: glob\nglobs: {joined}\n"
    )


def _from_root(glob: str) -> str:
    anchored = glob if "/" in glob.rstrip("/") else f"**/{glob}"
    return re.sub(r"^\.?/", "", anchored) + "**" * glob.endswith("/")


def _skill_name(id: str) -> str:
    """The Agent Skills specification allows lower-case letters, digits and single hyphens."""
    name = "-".join(re.findall("[a-z0-9]+", id.lower()))
    return name if name == id and len(name) <= 64 else f"{name[:50].strip('-') or 'skill'}-{digest(id)[:6]}"


def _skill_text(name: str, description: str, body: str) -> str:
    header = frontmatter.dump(
        {"name": name, "description": reveal(opening(description, 1000))[:1024] or name}
    )
    return f"---\n{header}---\n{generated.FILE_MARK}\n\n{sealed(body)}\n"
