"""`recall` and `context`."""

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, argument, command, flag
from lorebook.cli.output import emit, name_problems, note, say
from lorebook.recall import render

ROLE = argument("--role", action="append", default=[], help="only base and this role; may be repeated")


@command(
    argument("query", nargs="+", help="a task, a question or an error message"),
    argument("-n", dest="limit", type=int, default=10, metavar="N", help="the most results (10)"),
    flag("--lexical", "match words only"),
    JSON,
)
def recall(book: Lorebook, args: Args) -> None:
    hits = book.recall(" ".join(args.query), args.limit, lexical=args.lexical)
    name_problems(book, drafts=False)
    if args.json:
        emit({"results": hits})
        return
    for hit in hits:
        say((hit.title, "bold"), (f"  @{hit.id}", "cyan"), (f"  {hit.label}, {hit.score:.2f}", "dim"))
        for line in render.clauses(hit.entry, 160) or [hit.entry.summary]:
            say(f"  {line}")
    if not hits:
        note("Nothing published matches.")


@command(ROLE, argument("--budget", type=int, metavar="TOKENS", help="instead of the configured one"), JSON)
def context(book: Lorebook, args: Args) -> None:
    result = book.context(args.role, args.budget)
    name_problems(book, drafts=False)
    if args.json:
        emit(result)
    elif result.text:
        say(result.text)
    else:
        note("Not even one entry fits in the budget." if result.left_out else "Nothing is published yet.")
