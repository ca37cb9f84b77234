"""`eval`."""

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, argument, command, flag
from lorebook.cli.output import count, emit, note, progress, say
from lorebook.entry.prose import opening

_MAX_MISSES = 5


@command(
    argument("path", metavar="DIR", help="a set in BEIR layout, or your own cases as JSON lines or YAML"),
    flag("--lexical", "match words only, without the model"),
    JSON,
)
def eval_(book: Lorebook, args: Args) -> int:
    scores = book.eval(args.path, args.lexical, progress("Scoring"))
    if book.notice:
        note((book.notice, "yellow"))
    if args.json:
        emit(scores)
        return 0
    say((count(scores.queries, "query"), "bold"))
    figures = {"nDCG@10": scores.ndcg_at_10, "recall@5": scores.recall_at_5}
    for name, value in (figures | {"confident when right": scores.confident_when_right}).items():
        say(f"  {name:22}{'-' if value is None else f'{value:.3f}'}")
    say(f"  {'false injections':22}{scores.false_injections}")
    for miss in sorted(scores.misses, key=lambda each: not each.falsely_injected)[:_MAX_MISSES]:
        fault = (
            f"injected {', '.join(miss.falsely_injected)}"
            if miss.falsely_injected
            else f"missed {', '.join(miss.wanted)}"
        )
        say((f"{fault}: ", "yellow"), opening(miss.query, 80))
    if len(scores.misses) > _MAX_MISSES:
        note(f"--json lists all {len(scores.misses)} misses.")
    return 0
