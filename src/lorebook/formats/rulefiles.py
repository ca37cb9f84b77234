"""Reads one rule file, skill or decision record into the entries that it holds."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from lorebook.entry import document, frontmatter, generated, markdown, secrets
from lorebook.entry.prose import one_line, opening
from lorebook.entry.spec import FIELDS
from lorebook.entry.validate import is_generic
from lorebook.entry.values import coerce, read_date
from lorebook.errors import BadFile
from lorebook.formats import topics
from lorebook.library.layout import slug

_AGENT_FILES = r"(?:^|\.)(?:agents|claude|gemini)(?:\.override)?\.md$"
_RULE_FILE = re.compile(
    rf"{_AGENT_FILES}|(?:^|\.)skill\.md$|\.mdc$|\.(?:cursor|windsurf|cline)rules$"
    r"|(?:^|\.)copilot-instructions\.md$|\.instructions\.md$"
)
_RULE_FOLDER = re.compile(r"(?:^|/)(?:\.(?:claude|cursor|windsurf|devin)/rules|\.clinerules)/")
_DECISION_FOLDER = re.compile(r"(?:^|/)(?:adrs?|decisions|decision-records|architecture-decisions)/")
_FILE_TITLE = re.compile(
    r"(?i)^(?:agents?|claude|gemini)\.md\b|^(?:claude|gemini|\.?cursor ?rules)$"
    r"|\b(?:agents?|copilot|assistant|repository|contributor)\b.*\b(?:guide|instructions|guidelines)$"
    r"|^(?:ai |coding )?agents? (?:guide|instructions|guidelines)\b"
)
_POINTER = re.compile(
    r"(?i)(?:(?:please )?(?:see|read|follow|refer to) )?"
    r"(?:@[\w./~-]+|`?[\w./-]+\.mdc?`?|\[[^\]]*\]\([^)]+\.mdc?\))(?: for [\w ]+)?\.?"
)
_FRAME = ("# ", "This file provides guidance to ")
_STATES = {
    "superseded": r"super[sc]ed+ed|replaced by|已?取代",
    "deprecated": r"deprecated|obsolete|withdrawn|已?弃用|废弃",
    "rejected": r"rejected|declined|拒绝",
}
# Only a review may set these, so an imported file cannot claim to have had one.
_NOT_IMPORTED = ("revises", "approved_", "archived_", "fingerprint", "origin", "evidence")


class Piece(NamedTuple):
    title: str
    body: str
    fields: dict[str, Any]
    anchor: str = ""
    """Tells this piece from the others of its file."""
    id: str = ""


class Source(NamedTuple):
    path: PurePosixPath
    header: dict[str, Any]
    body: str


def _name(path: PurePosixPath) -> str:
    # Some editors add `.txt` to whatever they save.
    return path.name.lower().removesuffix(".txt")


def is_rule_file(path: PurePosixPath) -> bool:
    """Whether an agent loads this file as instructions, or it records a decision."""
    if _DECISION_FOLDER.search(path.as_posix().lower()) and not _instructs(path):
        return _name(path).endswith(".md") and not re.match(r"readme|index|.*template", _name(path))
    return _instructs(path)


def _instructs(path: PurePosixPath) -> bool:
    name = _name(path)
    # Below the top, `gemini.md` in lower case is a page about Gemini.
    if (
        path.name.islower()
        and len(path.parts) > 1
        and re.fullmatch(r"(?:agents|claude|gemini|skill)\.md", name)
    ):
        return bool(_RULE_FOLDER.search(path.as_posix()))
    return bool(
        _RULE_FILE.search(name) or (_RULE_FOLDER.search(path.as_posix().lower()) and name.endswith(".md"))
    )


def is_importable(path: PurePosixPath) -> bool:
    return is_rule_file(path) or _name(path).endswith((".md", ".markdown", ".mdx"))


def read(path: PurePosixPath, text: str) -> list[Piece]:
    """`path` is relative to the repository, or absolute for a file outside it."""
    if generated.is_generated(text):
        raise BadFile("Lorebook wrote it")
    text = generated.without_block(text)
    document.refuse_conflicts(text)
    parsed = frontmatter.read(text)
    # Redacted before it is split, or a secret could live on in pieces, or in an id.
    source = Source(path, *secrets.redact_all([parsed.values, parsed.body.strip("\n")]))
    lines = [line.strip() for line in source.body.split("\n") if line.strip() and not line.startswith(_FRAME)]
    if lines and all(len(line) < 200 and _POINTER.fullmatch(line) for line in lines):
        raise BadFile(f"it only points to another file ({one_line(' '.join(lines))})")
    if not lines and "\n" not in source.body.strip():
        source = source._replace(body=_header_text(source, "description") or source.body.lstrip("# "))
    if not re.search(r"\w", source.body):
        raise BadFile("it is empty")
    return next(reader for applies, reader in _READERS if applies(source))(source)


def _header_text(source: Source, *names: str) -> str:
    values = (source.header.get(name) for name in names)
    return next((value.strip() for value in values if isinstance(value, str) and value.strip()), "")


def _fields(source: Source) -> dict[str, Any]:
    """The front matter in Lorebook's terms."""
    header = source.header
    known = {key: header[key] for key in header if key in FIELDS and not key.startswith(_NOT_IMPORTED)}
    globs = next((header[key] for key in ("paths", "globs", "applyto") if header.get(key)), None)
    fields, _ = coerce(known | {"paths": globs, "title": None, "body": None})
    paths = [glob for item in fields.get("paths", ()) for glob in coerce({"paths": item})[0].get("paths", ())]
    always = _header_text(source, "alwaysapply").lower() == "true" or header.get("trigger") == "always_on"
    folder = _scope(source.path)
    if folder:
        paths = [f"{folder}/{glob.lstrip('/')}" if "/" in glob else f"{folder}/**/{glob}" for glob in paths]
        paths = paths or [f"{folder}/**"]
    return (
        fields | ({"paths": paths} if paths else {}) | ({"load": "always"} if always and not folder else {})
    )


def _scope(path: PurePosixPath) -> str:
    """The folder to which a nested instruction file applies."""
    where = path.as_posix()
    if path.is_absolute():
        return ""
    if rules := _RULE_FOLDER.search(where.lower()):
        folder = where[: rules.start()]
    elif _instructs(path) and re.fullmatch(
        r"(?:agents|claude|gemini)(?:\.override)?\.md|\.\w+rules", path.name.lower()
    ):
        folder = re.sub(r"(?:^|/)\.(?:claude|gemini|github|codex)$|^\.$", "", path.parent.as_posix())
    else:
        return ""
    return re.sub(r"[][*?{}]", r"\\\g<0>", folder)


def _stem(path: PurePosixPath) -> str:
    name = re.sub(
        r"(?i)(?:\.instructions|\.skill)?\.(?:md[cx]?|markdown|\w+rules)$", "", path.name.removesuffix(".txt")
    )
    return one_line(re.sub(r"[-_.]+", " ", name))


def _skill(source: Source) -> list[Piece]:
    """A skill is a procedure, and stays whole."""
    title, body = markdown.split_title(source.body)
    name = _header_text(source, "name") or source.path.parent.name
    fields = {"type": "skill"} | _fields(source)
    if name and re.fullmatch(r"(?i)purpose|overview|instructions|introduction|goal|when to use.*", title):
        title, body = "", source.body  # a section's heading, in a skill that has no title
    return [Piece(title or name, body if body.strip() else source.body, fields, id=slug(name))]


def _is_decision(source: Source) -> bool:
    if _instructs(source.path):
        return False
    if _DECISION_FOLDER.search(source.path.as_posix().lower()):
        return True
    headings = " | ".join(heading.text.lower() for heading in markdown.headings(source.body))
    return bool(
        re.search(
            r"(?:context|上下文|背景).*\| (?:decision(?: outcome)?|决策|决定)(?: \||$)", headings[:2000]
        )
    )


def _decision(source: Source) -> list[Piece]:
    title, body = markdown.split_title(source.body)
    title = re.sub(r"(?i)^(?:adr[- ]?)?\d+\s*[.:：)-]\s*", "", title or _header_text(source, "title"))
    fields = (
        {"type": "architecture"} | _fields(source) | {"status": _status(source), "created": _date(source)}
    )
    outcome = re.search(r"(?mis)^#+ *(?:decision(?: outcome)?|决策|决定) *\n(.*?)(?=^#|\Z)", body)
    if outcome and outcome[1].strip():
        fields.setdefault("description", opening(outcome[1], 240))
    return [Piece(title or _stem(source.path), body if body.strip() else source.body, fields)]


def _status(source: Source) -> str | None:
    """Only a state that takes the decision out of force. A dated log ends with the current one."""
    line = re.search(r"(?mi)^[-*#| ]*(?:status|状态)[* ]*[:：|][* ]*(\S.*)", source.body)
    section = re.search(r"(?mis)^#+ *(?:status|状态):? *\n(.*?)(?=^#|\Z)", source.body)
    said = _header_text(source, "status") or (section[1] if section else line[1] if line else "")
    lines = re.sub(r"(?s)\]\(.*?\)|<!--.*?-->", "", said[:2000].lower()).split("\n")
    # A template's line that lists every possible state says nothing.
    stated = [each for each in lines if len(re.findall(r"\w ?[|/] ?[^\W\d]", each)) < 2]
    log = [each for each in stated if re.match(r"[-* ]*\d{4}[-/]", each)]
    return next(
        (state for state, words in _STATES.items() if re.search(words, "\n".join(log[-1:] or stated))), None
    )


def _date(source: Source) -> str | None:
    line = re.search(r"(?mi)^[-* ]*(?:date|日期)\**[:：]\** *(\S.*)", source.body)
    try:
        return read_date(_header_text(source, "date") or (line[1] if line else ""))
    except ValueError:
        return None  # the body keeps it as it was written


def _entry(source: Source) -> list[Piece]:
    """A file that is already shaped like an entry stays one."""
    title, body = markdown.split_title(source.body)
    title = title or _header_text(source, "title") or _stem(source.path)
    return [Piece(title, body, {"type": "insight"} | _fields(source))]


def _by_topic(source: Source) -> list[Piece]:
    title, found = topics.split(source.body)
    found = found or [topics.Topic((), source.body)]
    fields = {"type": "principle" if is_rule_file(source.path) else "insight"} | _fields(source)
    subject = _subject(source, title)
    pieces: list[Piece] = []
    for topic in found:
        # A file's description fits its opening; on every topic it would make them all look alike.
        own = fields if not pieces else {key: fields[key] for key in fields if key != "description"}
        anchor = "/".join(map(slug, topic.headings))
        # An id is cut at its end, so a long subject must not crowd out the topic.
        id = slug(" ".join([*subject.split()[:3], topic.headings[-1]])) if topic.headings else ""
        pieces.append(Piece(_title(subject, topic), topic.body, own, anchor, id))
    return pieces


def _subject(source: Source, title: str) -> str:
    """What the whole file is about, where it says so. An AGENTS.md is about nothing in particular."""
    title = title or _header_text(source, "title", "name")
    if title and not _FILE_TITLE.search(title):
        return title
    if re.search(rf"{_AGENT_FILES}|copilot-instructions|^\.\w+rules$", _name(source.path)):
        return _scope(source.path).replace("\\", "")
    return _stem(source.path)


def _title(subject: str, topic: topics.Topic) -> str:
    headings = [heading for heading in topic.headings if heading]
    if not headings:
        return subject if subject and not is_generic(subject) else topics.first_words(topic.body) or subject
    names = [*filter(None, [subject]), *headings[-2:]]
    if len(names) == 3 and len(": ".join(names)) > 90:
        del names[1]
    return ": ".join(opening(name, 90) if len(name) > 90 else name for name in dict.fromkeys(names))


_READERS: tuple[tuple[Callable[[Source], object], Callable[[Source], list[Piece]]], ...] = (
    (lambda source: re.search(r"(?:^|\.)skill\.md$", _name(source.path)), _skill),
    (lambda source: source.header.keys() & {"do", "dont", "guards", "relations"}, _entry),
    (_is_decision, _decision),
    (lambda source: True, _by_topic),
)
