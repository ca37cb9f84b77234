"""Splits a Markdown document into its topics."""

import re
from collections.abc import Iterator
from itertools import islice
from statistics import median
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from lorebook.entry.prose import one_line, opening
from lorebook.errors import BadFile

WHOLE = 1500
"""A section up to this many characters is one topic, whatever headings it holds."""
CHUNK = 3000
RULE_LENGTH = 60
"""List items about this long each state a rule of their own; shorter ones make sense only together."""
MAX_TOPICS = 2000
MAX_LINES = 100_000

_LABEL_LEVEL = 7
_BOLD = re.compile(r"(?:\d+[.)] +)?(\*\*|__)([^*\n]{2,80})\1[:：]?")
_PLAIN = re.compile(r"[^\W\d][^\n.!?。`|]{1,58}")
_LISTED = re.compile(
    r"(?:[-*+]|\d+\.) +\[[^\]]*(?:\]\(#[^)]*|@[\w-]+\]\(https://github\.com/[\w-]+/?)\)|<!--[^>]*-->"
)
_parser = MarkdownIt("commonmark").disable("inline")


class Topic(NamedTuple):
    headings: tuple[str, ...]
    """From the outermost to the topic's own."""
    body: str


class _Block(NamedTuple):
    text: str
    level: int = 0
    """Above zero for a heading, or for a line that serves as one."""
    heading: str = ""
    is_item: bool = False


def split(text: str) -> tuple[str, list[Topic]]:
    """The document's title, if it has one, and its topics."""
    if text.count("\n") > MAX_LINES:
        raise BadFile(f"it has more than {MAX_LINES:,} lines; split it into several files")
    title, blocks = _take_title(list(_blocks(text)))
    topics = list(islice(_topics(blocks, (), True), MAX_TOPICS + 1))
    if len(topics) > MAX_TOPICS:
        raise BadFile(f"it has more than {MAX_TOPICS:,} topics; split it into several files")
    return title, [topic for topic in topics if has_content(topic.body) and not _is_listing(topic.body)]


def has_content(body: str) -> bool:
    """Whether there is any word outside HTML comments."""
    first, *rest = body.split("<!--")
    return any(re.search(r"\w", part) for part in (first, *(each.partition("-->")[2] for each in rest)))


def _is_listing(body: str) -> bool:
    """A table of contents, or a roll of members, tells an agent nothing."""
    return all(_LISTED.fullmatch(line.strip()) for line in body.split("\n") if line.strip())


def _blocks(text: str) -> Iterator[_Block]:
    """Top-level blocks and list items. Each runs up to the next, so no line is lost."""
    lines = text.split("\n")
    nodes = SyntaxTreeNode(_parser.parse(text)).children
    starts: list[tuple[int, int, str, bool]] = []
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        if node.type == "bullet_list":
            starts += [(item.map[0], 0, "", True) for item in node.children if item.map]
        elif node.map:
            starts.append((node.map[0], *_as_heading(node, following), False))
    bounds = [0, *(start[0] for start in starts[1:]), len(lines)]
    for (_, *rest), first, end in zip(starts, bounds, bounds[1:], strict=False):
        yield _Block("\n".join(lines[first:end]) + "\n", *rest)  # type: ignore[arg-type]


def _as_heading(node: SyntaxTreeNode, following: SyntaxTreeNode | None) -> tuple[int, str]:
    if node.type not in ("heading", "paragraph"):
        return 0, ""
    content = node.children[0].content.strip()
    if node.type == "heading":
        # Prose that happens to stand above a `---` line is no heading.
        return (int(node.tag[1]), _plain(content)) if len(content) < 150 and "\n" not in content else (0, "")
    if bold := _BOLD.fullmatch(content):
        return _LABEL_LEVEL, _plain(bold[2])
    before_list = following is not None and following.type.endswith("_list")
    is_label = before_list and _PLAIN.fullmatch(content) and len(content.split()) <= 6
    return (_LABEL_LEVEL, _plain(content)) if is_label else (0, "")


def _plain(heading: str) -> str:
    text = re.sub(r"\[([^\]]*)\]\((?:\\.|[^)])*\)", r"\1", heading)
    text = re.sub(r"\*\*(?=\w)|(?<![/*])\*\*", "", text)
    return one_line(
        re.sub(r"^[^\w`.@$\"'(<\[]*(?:\d+(?:\.\d+)*[.)、]\s*|\d+(?:\.\d+)+\s+)?", "", text)
    ).rstrip(":：")


def _take_title(blocks: list[_Block]) -> tuple[str, list[_Block]]:
    headings = [block for block in blocks if block.level]
    if not headings or headings[0].level == _LABEL_LEVEL:
        return "", blocks
    first = headings[0]
    alone_at_its_level = all(other.level > first.level for other in headings[1:])
    opens = len(headings) > 1 and not has_content(_text(blocks[: blocks.index(first)]))
    if alone_at_its_level and (first.level == 1 or opens):
        return first.heading, [_after_heading(block) if block is first else block for block in blocks]
    return "", blocks


def _after_heading(block: _Block) -> _Block:
    """What a heading's block holds beside the heading, such as link definitions."""
    return _Block(re.sub(r"\A.*\n(?: {0,3}(?:=+|-+) *\n)?", "", block.text.lstrip()))


def _topics(blocks: list[_Block], headings: tuple[str, ...], is_root: bool) -> Iterator[Topic]:
    level = min((block.level for block in blocks if block.level), default=0)
    size = len(_text(blocks))
    splits = size > WHOLE or (is_root and level < _LABEL_LEVEL)
    if not level or not splits or (level == _LABEL_LEVEL and not is_root and size <= CHUNK):
        yield from _unheaded(blocks, headings, is_root)
        return
    starts = [at for at, block in enumerate(blocks) if block.level == level]
    yield from _topics(blocks[: starts[0]], headings, False)
    for first, end in zip(starts, [*starts[1:], len(blocks)], strict=True):
        section = [_after_heading(blocks[first]), *blocks[first + 1 : end]]
        heading = blocks[first].heading
        if not has_content(_text(section)) and (
            len(heading.split()) > 2 or len(heading.encode()) > 2 * len(heading)
        ):
            section = [_Block(heading)]  # the heading is the whole rule
        yield from _topics(section, (*headings, heading), False)


def _unheaded(blocks: list[_Block], headings: tuple[str, ...], is_root: bool) -> Iterator[Topic]:
    items = [len(block.text.encode()) for block in blocks if block.is_item]
    # Items stand alone only if nothing leads into them: under "Never do these:" each would say the opposite.
    alone = all(block.is_item or not block.text.strip() for block in blocks)
    rule_list = is_root and alone and len(items) >= 5 and median(items) >= RULE_LENGTH
    groups = [[block] for block in blocks] if rule_list else list(_chunks(blocks))
    for place, group in enumerate(groups):
        body = _text(group)
        unnamed = rule_list or place > 0
        yield Topic((*headings, first_words(body)) if unnamed else headings, body)


def _chunks(blocks: list[_Block]) -> Iterator[list[_Block]]:
    """Cut long text between blocks, but never part an example or a list from what introduces it."""
    chunk: list[_Block] = []
    size, led, left = 0, False, sum(len(block.text) for block in blocks)
    for block in blocks:
        is_example = block.text.lstrip().startswith(("```", "~~~"))
        if size > CHUNK * 2 // 3 and left > CHUNK // 3 and not is_example and not (led and block.is_item):
            yield chunk
            chunk, size = [], 0
        chunk.append(block)
        led = led if block.is_item else bool(block.text.strip())
        size, left = size + len(block.text), left - len(block.text)
    yield chunk


def _text(blocks: list[_Block]) -> str:
    text = "".join(block.text for block in blocks).strip("\n").rstrip()
    before, _, last = text.rpartition("\n\n")
    return before.rstrip() if re.fullmatch(r"-{3,}|\*{3,}", last) else text


def first_words(body: str) -> str:
    """A title for text that has none: its first sentence."""
    start = _plain(opening(re.sub(r"\n[ \t]*(?:[-*+] |\n)", ". ", body.strip()[:2000], count=1), 300))
    return opening(re.split(r"(?<!e\.g)(?<!i\.e)[.!?:]+\s|[。！？]", start)[0].rstrip("."), 90)
