"""`learn`, `corrections` and `share`."""

from lorebook.book import Lorebook
from lorebook.cli.command import ID, JSON, Args, argument, command, flag
from lorebook.cli.output import count, emit, note, say
from lorebook.entry import frontmatter
from lorebook.errors import BadFile, LorebookError
from lorebook.library import files

_VERBS = {"new": "Learned", "refined": "Refined", "weakened": "Weakened"}


@command(
    argument("words", nargs="*", help="a preference in your own words"),
    argument("--file", metavar="PATH", help="the file that was edited, which gives the language"),
    argument("--before", metavar="FILE", help="the agent's version"),
    argument("--after", metavar="FILE", help="your version; leave it out if you rejected the edit"),
    argument("--original", metavar="FILE", help="what the agent started from"),
    flag("--history", "draft rules from the replacements that git shows the team to have made"),
    JSON,
)
def learn(book: Lorebook, args: Args) -> None:
    is_edit = bool(args.file and args.before and (args.after or args.original))
    if is_edit + bool(args.words) + args.history != 1 or (
        not is_edit and (args.file or args.before or args.after)
    ):
        raise LorebookError(
            "Give --file with --before and --after or --original, or --history, or a preference in words."
        )
    if args.history:
        _history(book, args.json)
        return
    if args.words:
        outcome = book.prefer(" ".join(args.words))
    else:
        before, after, original = (name and _read(name) for name in (args.before, args.after, args.original))
        outcome = book.learn(args.file, before, after, original)
    if args.json:
        emit(outcome)
    for each in () if args.json else outcome.learned:
        say(f"{_VERBS[each.outcome]}: {each.sentence}", (f"  @{each.id}", "cyan"))
    if outcome.reason:
        note(f"Nothing learned: {outcome.reason}.")


def _read(name: str) -> str:
    try:
        return files.read_bytes(name, 20_000_000).decode(errors="replace")
    except BadFile as error:
        raise LorebookError(f"{name}: {error}.") from None


def _history(book: Lorebook, as_json: bool) -> None:
    mined = book.learn_history()
    if as_json:
        emit({"learned": mined})
        return
    for each in mined:
        say(each.sentence, (f"  @{each.id}", "cyan"))
        today = f"today {each.flagged} break it and {each.followed} follow it"
        say((f"  changed at {count(each.sites, 'place')}; {today}", "dim"))
    note(
        f"{count(len(mined), 'draft')} to judge: run `lorebook review`."
        if mined
        else "Nothing learned: history shows no new replacement that lasted."
    )


@command(
    argument("id", nargs="?", metavar="ID", help="explain this one"),
    argument("--forget", metavar="ID", help="forget it for good"),
    JSON,
)
def corrections(book: Lorebook, args: Args) -> None:
    if args.forget:
        book.forget(args.forget)
        note(f"Forgot @{args.forget.removeprefix('@')}.")
    found = book.corrections(args.id)
    if args.json:
        emit({"corrections": found})
        return
    for each in found:
        facts = f"  {each.origin}, confidence {each.confidence:g}"
        facts += "" if each.applies_here else ", not in force here"
        say(each.sentence, (f"  @{each.id}", "cyan"), (facts, "dim"))
        if args.id and each.guards:
            say(frontmatter.dump({"guards": each.guards}))
    if not found and not args.forget:
        note("No corrections yet. Teach one with `lorebook learn`.")


@command(ID, JSON)
def share(book: Lorebook, args: Args) -> None:
    draft = book.share(args.id)
    emit(draft) if args.json else say("Drafted ", (f"@{draft.id}", "cyan"), f" for the team in {draft.path}")
