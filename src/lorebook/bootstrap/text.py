"""Bootstrap's briefing as an agent reads it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lorebook.entry import secrets

if TYPE_CHECKING:
    from lorebook.bootstrap.briefing import Briefing, File, Topic

_MAX_COVERED = 8
_MAX_SUBJECT = 90
_TASK = (
    "Find the rules that a newcomer would break, each with the code that shows it. Do not describe the "
    "repository, or repeat what a formatter, a linter or `lorebook conventions` says. Propose at most three "
    "for a dimension, tagged with its name; none is a fine answer. Then mark it: "
    "`lorebook bootstrap --done NAME`, or `context` with `done`."
)


def write(briefing: Briefing) -> str:
    topics = briefing.dimensions
    waiting = [topic for topic in topics if topic.state != "done"]
    if not topics:
        return "There is no code to study yet."
    if not waiting:
        return "Every dimension is done, and none of their files has changed since. `--again` starts over."
    progress = f"{len(topics) - len(waiting)} of {len(topics)} dimensions are done."
    progress += f" To study: {', '.join(topic.name for topic in waiting)}."
    if briefing.noted:  # the agent has had the rest already
        return f"{progress}\n\n{_topic(waiting[0])}"
    read = f"Ranked from {briefing.files_read:,} of {briefing.files:,} source files."
    fields = "\n".join(f"- {name} {rule}" for name, rule in briefing.fields.items())
    return "\n\n".join(
        [f"{progress} {read}", _TASK, *map(_topic, waiting), f"## Fields of a proposal\n{fields}"]
    )


def _topic(topic: Topic) -> str:
    lines = [f"## {topic.name}", topic.question]
    if topic.state == "changed":
        diff = f" (`git diff {topic.since} -- FILE`)" if topic.since else ""
        lines += [
            f"Look only at what changed since it was done{diff}:",
            *map(_file, topic.central + topic.most_changed),
        ]
    else:
        lines += ["Central:", *map(_file, topic.central)]
        lines += ["Also often changed:", *map(_file, topic.most_changed)] if topic.most_changed else []
    if topic.fixes:
        lines += ["Fixes to `git show`:"]
        lines += [f"- {id} {secrets.redact(subject)[:_MAX_SUBJECT]}" for id, subject in topic.fixes]
    covered = [f"@{id}" for id in topic.covered[:_MAX_COVERED]]
    covered += [f"{more} more"] if (more := len(topic.covered) - len(covered)) else []
    covered += [f"{topic.drafts} awaiting review"] if topic.drafts else []
    return "\n".join(lines + ([f"Covered: {', '.join(covered)}"] if covered else []))


def _file(file: File) -> str:
    facts = [f"used by {file.users}"] if file.users else []
    facts += [f"{file.commits} commits"] if file.commits > 1 else []
    return f"- {file.path}{f'#{file.symbol}' if file.symbol else ''}" + (
        f" ({', '.join(facts)})" if facts else ""
    )
