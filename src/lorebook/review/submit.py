"""Takes a new entry, or a revision of one, and stores it as a draft."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from lorebook.entry import document, frontmatter, markdown, secrets
from lorebook.entry.model import Entry
from lorebook.entry.prose import one_line, opening
from lorebook.entry.spec import AGENT_FIELDS, Writer
from lorebook.entry.validate import Issue, issue
from lorebook.entry.values import coerce, field_name
from lorebook.errors import BadFile, LorebookError, NotFound, Refused
from lorebook.library import files, layout, lifecycle
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record
from lorebook.recall.verification import Sources
from lorebook.review import uniqueness, validation
from lorebook.review.uniqueness import Similar

DEFAULT_NEW_TYPE = "principle"
VERDICTS = {"helped": "confirms", "wrong": "challenges", "note": "enriches"}
_RECALLED = r"@([\w-]+) \[(?:verified|inferred|stale|user-declared)\]"


class Submitted(NamedTuple):
    id: str
    path: str
    state: str
    warnings: list[str]


def submit(
    catalog: Catalog, given: Mapping[str, Any], agent: str | None = None, reuse: bool = False
) -> Submitted:
    """`given` holds the title, the body and any other fields. An agent's entry is held to more.

    With `reuse`, this very draft is no repeat: an attempt to publish it at once may have been cut short.
    """
    project = catalog.project
    writer: Writer = "agent" if agent else "person"
    fields, warnings = _clean(given, writer)
    with project.lock():
        if "revises" in fields:
            original = _revisable(catalog, fields["revises"])
            text, wanted = _revision(original, fields), f"{original.id}-revision"
        else:
            text, wanted = _new(fields), layout.slug(fields["title"])
        text = document.edit(text, _signature(agent, str(project.person), "revises" in fields))
        taken = project.library.ids()
        entry = document.parse(text, id := layout.free_id(wanted, taken))
        similar = uniqueness.Finder(catalog).similar(entry)
        if reuse and (same := _waiting(text, similar)):
            return Submitted(same.id, project.display(same.file), "pending", warnings)
        issues = _validate(catalog, entry, writer, fields, taken) + _check_novelty(entry, similar, writer)
        if errors := validation.errors(issues):
            raise Refused(errors)
        path = lifecycle.write_draft(project.library, id, text)
    return Submitted(id, project.display(path), "pending", warnings + [each.message for each in issues])


def _waiting(text: str, similar: list[Similar]) -> Record | None:
    unstamped = lifecycle.NOT_APPROVED | {"evidence": None, "created": None}
    drafts = (each.record for each in similar if each.record.shelf == "drafts")
    wanted = document.edit(text, unstamped)
    return next(
        (each for each in drafts if document.edit(files.read_text(each.file), unstamped) == wanted), None
    )


def _signature(agent: str | None, person: str, is_revision: bool) -> dict[str, str]:
    if is_revision:
        return {"revised_by": agent or person}
    return {"author": agent or person, "created": lifecycle.now()[:10]} | (
        {"origin": "agent"} if agent else {}
    )


def _clean(given: Mapping[str, Any], writer: Writer) -> tuple[dict[str, Any], list[str]]:
    files.refuse_large_entry(len(repr(given)) // 2)  # before the slow work; escapes may double its length
    named = {field_name(key): value for key, value in given.items() if value is not None}
    redacted = secrets.redact_all(named)
    fields, faults = coerce(redacted)
    if writer == "agent":
        allowed = ", ".join(AGENT_FIELDS)
        faults += [f"Remove `{key}`; the fields are: {allowed}." for key in named if key not in AGENT_FIELDS]
    if "revises" not in fields and not fields.get("title"):
        faults.append("Add `title`: the lesson as one specific sentence.")
    if faults:
        raise Refused(faults)
    if "role" in fields:
        layout.check_role(fields["role"])
    if "body" in fields:
        fields["body"] = _body(
            redacted["body"] if isinstance(redacted["body"], str) else fields["body"], fields
        )
    found = repr(redacted).count("[REDACTED ") > repr(named).count("[REDACTED ")
    return fields, ["A secret was found and redacted."] if found else []


def _body(text: str, fields: Mapping[str, Any]) -> str:
    """Without a repeat of the title, which writers often put at the top."""
    body = frontmatter.unix_lines(text).removeprefix("\ufeff")
    heading = markdown.parts(body).title
    if heading and heading.text == one_line(fields.get("title", "")):
        return body[: heading.start] + body[heading.end :]
    return body


def _new(fields: dict[str, Any]) -> str:
    rest = {"type": DEFAULT_NEW_TYPE} | fields
    return document.render(rest.pop("title"), rest.pop("body", ""), rest)


def _revisable(catalog: Catalog, id: str) -> Record:
    record = catalog.find_published(id)
    if record.shelf != "published" or record.library != "project":
        raise LorebookError(
            f"@{record.id} is not one of this project's entries, so it cannot be revised here."
        )
    return record


def _revision(original: Record, fields: dict[str, Any]) -> str:
    """A copy of the published file with only the given fields changed, so the diff is small."""
    text = files.read_text(original.file)
    entry = original.entry
    current = entry.fields | {"title": entry.title, "body": entry.body, "type": entry.type}
    changes = {name: value for name, value in fields.items() if current.get(name) != value}
    if changes.keys() <= {"revises"}:
        raise Refused([f"This changes nothing in @{original.id}. Give the fields that should differ."])
    link = {"revises": original.id, "revises_digest": lifecycle.text_digest(text)}
    typed = {} if "type" in frontmatter.read(text).keys else {"type": entry.type}
    try:
        return document.edit(text, typed | changes | link | lifecycle.NOT_APPROVED)
    except BadFile as error:
        raise LorebookError(f"@{original.id}: {error}.") from None


def _validate(
    catalog: Catalog, entry: Entry, writer: Writer, given: Mapping[str, Any], ids: set[str]
) -> list[Issue]:
    code = Sources(catalog.project.root)
    issues = validation.check(entry, code, writer)
    if "revises" in given:
        # A revision answers for what it changes, not for what the person who wrote the original left out.
        before = validation.check(catalog.find_published(given["revises"]).entry, code, writer)
        issues = [each for each in issues if each not in before]
    issues += _check_relations(catalog, given.get("relations", {}), ids, writer)
    if writer == "agent" and "body" in given and markdown.parts(given["body"]).comments:
        issues.append(Issue("error", "field", "Remove the Comments section; only people write there."))
    if writer == "agent" and (copied := re.search(_RECALLED, given.get("body", ""))):
        issues.append(
            Issue("error", "repeat", f"The body repeats the recalled @{copied[1]}. Write only what is new.")
        )
    return issues


def _check_novelty(entry: Entry, similar: list[Similar], writer: Writer) -> list[Issue]:
    if entry.text("revises"):
        similar = [each for each in similar if _same_revision(entry, each.record.entry)]
    return list(uniqueness.check(entry, similar, writer))


def _same_revision(entry: Entry, other: Entry) -> bool:
    """Revisions of one entry are all alike; only the very same change is a repeat."""
    unsigned = lifecycle.NOT_ARCHIVED | {"revised_by": None}
    return (entry.title, entry.body, entry.fields | unsigned) == (
        other.title,
        other.body,
        other.fields | unsigned,
    )


def _check_relations(
    catalog: Catalog, relations: Mapping[str, list[str]], ids: set[str], writer: Writer
) -> Iterator[Issue]:
    for kind, targets in relations.items():
        for target in targets:
            if target.lower() not in ids and not _exists(catalog, target):
                yield issue(writer, "relation", f"`{kind}` names @{target}, which is no entry's id.")


def _exists(catalog: Catalog, id: str) -> bool:
    """As an alias, as raw material, or in another library."""
    try:
        return bool(catalog.find(id))
    except NotFound:
        return False


def feedback(catalog: Catalog, id: str, text: str, verdict: str, agent: str) -> Submitted:
    """A dated experience that points at the entry, so that approving it changes no one else's file."""
    if verdict not in VERDICTS:
        raise LorebookError(f"The verdict must be one of: {', '.join(VERDICTS)}.")
    about = catalog.find_published(id)
    fields = {
        "title": opening(text, 100),
        "body": text,
        "type": "experience",
        "relations": {VERDICTS[verdict]: [about.id]},
    }
    return submit(catalog, fields, agent)
