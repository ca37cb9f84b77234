"""`recall` and `context`."""

import os
import sys
from typing import TYPE_CHECKING, Any

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, argument, command, flag
from lorebook.cli.output import emit, name_problems, note, progress, say
from lorebook.recall import render

if TYPE_CHECKING:
    from lorebook.recall.search import Hit

_SCOPES = {
    "library": "only this library, such as project or personal",
    "domain": "only entries of this domain",
    "type": "only entries of this type or family",
    "language": "leave out entries for other languages",
    "path": "leave out entries for other files",
    "since": "only entries dated this day or later",
    "until": "only entries dated this day or earlier",
}
ROLE = argument("--role", action="append", default=[], help="only base and this role; may be repeated")


@command(
    argument("query", nargs="+", help="a task, a question or an error message"),
    argument("-n", dest="limit", type=int, default=10, metavar="N", help="the most results (10)"),
    flag("--lexical", "match words only, without the model"),
    flag("--explain", "show what each score is made of"),
    flag("--raw", "search captured sources instead"),
    ROLE,
    *(argument(f"--{name}", default="", help=text) for name, text in _SCOPES.items()),
    JSON,
)
def recall(book: Lorebook, args: Args) -> None:
    scope: dict[str, Any] = {name: getattr(args, name) for name in _SCOPES}
    scope["roles"] = tuple(args.role)
    scope["path"] = os.path.abspath(args.path) if os.path.exists(args.path) else args.path
    if sys.stderr.isatty() and not args.lexical and not args.raw:
        book.embed(progress("Embedding"))
    hits = book.recall(" ".join(args.query), args.limit, lexical=args.lexical, raw=args.raw, **scope)
    name_problems(book, drafts=False)
    if book.notice:
        note((book.notice, "yellow"))
    if args.json:
        emit({"results": hits})
        return
    for hit in hits:
        _print(hit, args.explain)
    if not hits:
        note("Nothing matches.")


def _print(hit: "Hit", explain: bool) -> None:
    facts = [hit.label, *([hit.library] if hit.library != "project" else []), f"{hit.score:.2f}"]
    verdict = (", confident", "green") if hit.confident else ""
    say((hit.title, "bold"), (f"  @{hit.id}", "cyan"), (f"  {', '.join(facts)}", "dim"), verdict)
    for line in render.clauses(hit.entry, 160) or [hit.entry.summary]:
        say(f"  {line}")
    for link in hit.neighbours:
        say((f"  {link}", "cyan"))
    if explain:
        parts = " + ".join(f"{name} {value:g}" for name, value in hit.factors.items())
        say((f"  score: {parts}\n  gate: log-odds {hit.odds:+g}; confident above 0", "dim"))


@command(
    ROLE,
    argument("--budget", type=int, metavar="TOKENS", help="instead of the configured one"),
    argument("--agent", metavar="HOST", help="what this host gets, from rule files and hooks, and why"),
    argument("--file", default="", metavar="PATH", help="also when it touches this file"),
    argument("--prompt", default="", metavar="TEXT", help="also for this prompt"),
    JSON,
)
def context(book: Lorebook, args: Args) -> None:
    if args.agent or args.file or args.prompt:
        _preview(book, args)
        return
    result = book.context(args.role, args.budget)
    name_problems(book, drafts=False)
    if args.json:
        emit(result)
    elif result.text:
        say(result.text)
    else:
        note("Not even one entry fits in the budget." if result.left_out else "Nothing is published yet.")


def _preview(book: Lorebook, args: Args) -> None:
    preview = book.preview(args.agent or "codex", args.file and os.path.abspath(args.file), args.prompt)
    if args.json:
        emit(preview)
        return
    for moment, text, tokens, budget in preview.parts:
        say((f"── {moment}: {tokens}{f' of {budget}' if budget else ''} tokens", "bold"), f"\n{text}\n")
    for id, moment, given, reason in preview.choices:
        say(("given    ", "green") if given else ("left out ", "yellow"), f"{moment:7} @{id}: {reason}")
    if not preview.parts:
        note("This host would be given nothing.")
