"""One entry, laid out for a person.

The body is printed as its source, not rendered: a renderer hides HTML comments and link targets,
and a reviewer has to see all that an agent will read.
"""

from typing import TYPE_CHECKING

from lorebook.cli.output import count, say
from lorebook.entry import frontmatter
from lorebook.entry.model import Entry

if TYPE_CHECKING:
    from lorebook.review.listing import Shown
    from lorebook.review.queue import Draft

_UNSHOWN = ("fingerprint", "evidence", "revises_digest")
_MAX_HIDDEN = 10


def show(shown: "Shown") -> None:
    say((shown.title, "bold"), (f"  @{shown.id}", "cyan"))
    label = "" if shown.draft else f", {shown.label}, {shown.memory.tier}"
    say((f"{shown.type}, {shown.state}{label}  {shown.path}", "dim"))
    if shown.draft and shown.draft.diff:
        _diff(shown.draft.diff)
    else:
        _entry(shown.entry)
    for link in shown.links:
        say((str(link), "cyan"), f"  {link.title}")
    if shown.draft:
        findings(shown.draft)
        return
    for source, verdict in shown.evidence.items():
        if verdict.detail:
            say((f"The source {source} {verdict.detail}.", "dim" if verdict.holds else "red"))
    if any(verdict.state in ("moved", "changed") for verdict in shown.evidence.values()):
        say((f"If the entry still holds, run `lorebook confirm {shown.id}`.", "dim"))


def _entry(entry: Entry) -> None:
    fields = {name: value for name, value in entry.fields.items() if name not in _UNSHOWN}
    say("")
    for line in frontmatter.dump(fields).split("\n")[:-1]:
        key, colon, value = line.partition(": ")
        say((key + colon, "dim"), value)
    say(f"\n{entry.body}\n" if fields else f"{entry.body}\n")
    for comment in entry.comments:
        say((f"{comment.author} {comment.date}: ", "dim"), comment.text)


def _diff(diff: str) -> None:
    say("")
    for line in diff.split("\n"):
        say((line, {"+": "green", "-": "red", "@": "dim"}.get(line[:1], "")))
    say("")


def findings(draft: "Draft", indent: str = "") -> None:
    for issue in draft.issues:
        say(indent, (f"{issue.severity}: {issue.message}", "red" if issue.severity == "error" else "yellow"))
    for each in draft.hidden[:_MAX_HIDDEN]:
        say(indent, (f"hidden character on line {each.line}: {each.code} {each.name}", "red"))
    if len(draft.hidden) > _MAX_HIDDEN:
        say(indent, (f"and {len(draft.hidden) - _MAX_HIDDEN} more hidden characters", "red"))
    if tried := draft.backtest:
        followed = (
            ""
            if tried.followed is None
            else f"; the code already follows it in {count(tried.followed, 'place')}"
        )
        say(
            indent,
            f"Today it would flag {count(tried.flagged, 'place')} in {count(tried.files, 'file')}{followed}.",
        )
        for sample in tried.samples:
            say(indent, (f"  {sample.file}:{sample.line}  ", "dim"), sample.source.strip()[:100])
    warned = {word for issue in draft.issues for word in issue.message.split()}
    for other in draft.similar:
        if f"@{other['id']}" not in warned:
            say(indent, (f"similar ({other['share']:.0%}): @{other['id']}", "dim"))
