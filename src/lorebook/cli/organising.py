"""`move`, `role`, `profile`, `question` and `domains`."""

from itertools import groupby

from lorebook.book import Lorebook
from lorebook.cli.command import ID, JSON, Args, argument, command, flag
from lorebook.cli.output import count, emit, note, say
from lorebook.entry.prose import opening
from lorebook.entry.types import FOLDER_OF_FAMILY
from lorebook.errors import LorebookError
from lorebook.organise.questions import Question
from lorebook.organise.roles import Role

# Each action's words, and the fewest and most of them.
_ROLE_ACTIONS = {
    "list": ("", 0, 0),
    "show": ("NAME...", 1, None),
    "create": ("NAME", 1, 1),
    "use": ("[NAME...]", 0, None),
    "split": ("NAME NEW ID...", 3, None),
    "merge": ("NAME... INTO", 2, None),
}


@command(
    ID,
    argument("new_id", nargs="?", metavar="NEW_ID", help="its new id; the old one stays as an alias"),
    argument("--role", help="the role that it goes to, or `base`"),
    argument("--type", help="its new type"),
    JSON,
)
def move(book: Lorebook, args: Args) -> None:
    is_new = args.role and args.role.lower() not in ["base", *(each.name.lower() for each in book.roles())]
    moved = book.move(args.id, args.new_id, role=args.role, type=args.type)
    if args.json:
        emit(moved)
        return
    say("Moved ", (f"@{moved.id}", "cyan"), f" to {moved.path}")
    for path in moved.rewritten:
        say((f"  mended references in {path}", "dim"))
    if is_new:
        note(f"{args.role} is a new role. `lorebook role` lists them all.")


@command(
    argument(
        "action",
        nargs="?",
        default="list",
        choices=tuple(_ROLE_ACTIONS),
        metavar="ACTION",
        help=" | ".join(f"{name} {each[0]}".strip() for name, each in _ROLE_ACTIONS.items()),
    ),
    argument("words", nargs="*", metavar="NAME", help="as the action needs"),
    argument("--about", default="", metavar="TEXT", help="with create: what the role is for"),
    argument("--lens", default="", metavar="TEXT", help="with create: what to ask when reflecting"),
    JSON,
)
def role(book: Lorebook, args: Args) -> None:
    usage, fewest, most = _ROLE_ACTIONS[args.action]
    if len(args.words) < fewest or (most is not None and len(args.words) > most):
        raise LorebookError(f"Write it as `lorebook role {args.action} {usage}`.")
    _only_with(args, args.action, about="create", lens="create")
    found = _act_on_roles(book, args, args.words)
    if args.json:
        emit({"roles": found})
        return
    for each in found:
        _print_role(each, with_index=args.action not in ("list", "use"))
    if not found:
        note("No roles yet. Make one with `lorebook role create NAME`.")


def _only_with(args: Args, chosen: str | None, **actions: str) -> None:
    """What a person typed is refused rather than dropped."""
    for option, action in actions.items():
        if getattr(args, option) and chosen != action:
            raise LorebookError(f"--{option} goes with `{action}`.")


def _act_on_roles(book: Lorebook, args: Args, words: list[str]) -> list[Role]:
    if args.action == "create":
        return [book.create_role(words[0], args.about, args.lens)]
    if args.action == "split":
        return [book.split_role(words[0], words[1], words[2:])]
    if args.action == "merge":
        return [book.merge_roles(words[:-1], words[-1])]
    return book.use_roles(*words) if args.action == "use" else book.roles(*words)


def _print_role(role: Role, with_index: bool) -> None:
    state = ("  active", "green") if role.active else ("  not active", "dim")
    say(
        (role.name, "bold"),
        state,
        (f"  {count(len(role.entries), 'entry')}  ", "dim"),
        opening(role.about, 80),
    )
    if with_index and role.lens:
        say(("  When reflecting, ask: ", "dim"), role.lens)
    for family, entries in groupby(role.entries if with_index else (), lambda each: each.family):
        say(f"  {FOLDER_OF_FAMILY[family]}")
        for each in entries:
            say((f"    @{each.id}  ", "cyan"), each.summary)


@command(
    argument("kind", nargs="?", choices=("team", "project", "user", "goal"), help="the one to make"),
    argument("name", nargs="*", help="a goal's title; by default this project, or you"),
    argument("--body", default="", metavar="TEXT", help="instead of the template"),
    argument("--keywords", metavar="WORDS", help="for a goal: words that favour an entry, with commas"),
    argument("--domains", metavar="NAMES", help="for a goal: domains that favour an entry"),
    JSON,
)
def profile(book: Lorebook, args: Args) -> None:
    _only_with(args, args.kind, keywords="goal", domains="goal")
    if args.kind:
        name = " ".join(args.name)
        found = [
            book.create_profile(args.kind, name, args.body, keywords=args.keywords, domains=args.domains)
        ]
    else:
        found = book.profiles()
    if args.json:
        emit({"profiles": found})
        return
    for each in found:
        facts = ", ".join(filter(None, [each.status, "still to fill in" * each.is_blank]))
        say(each.title, (f"  {each.path}", "cyan"), (f"  {facts}", "dim"))
    if not found:
        note("No profiles yet. Make one with `lorebook profile team`.")


@command(
    argument("action", nargs="?", default="list", choices=("list", "open", "close", "reopen")),
    argument("words", nargs="*", metavar="TEXT", help="the question to open, or the id of one"),
    argument("--role", help="with open: the role that it belongs to"),
    argument("--by", default="", metavar="ID", help="with close: the entry that solves it"),
    argument("--answer", default="", metavar="TEXT", help="with close: publish this as the answer"),
    flag("--all", "with list: closed ones too"),
    JSON,
)
def question(book: Lorebook, args: Args) -> None:
    _only_with(args, args.action, role="open", by="close", answer="close")
    found = _act_on_questions(book, args, " ".join(args.words))
    if args.json:
        emit({"questions": found})
        return
    for each in found:
        state = ("closed  ", "dim") if each.solved_by else ("open    ", "yellow")
        solvers = "".join(f", solved by @{id}" for id in each.solved_by)
        say(state, each.title, (f"  @{each.id}{solvers}", "cyan"))
    if not found:
        note("No question is open. Ask one with `lorebook question open TEXT`.")


def _act_on_questions(book: Lorebook, args: Args, text: str) -> list[Question]:
    if bool(text.strip()) == (args.action == "list"):
        raise LorebookError("Write it as `lorebook question open TEXT`, `close ID` or `reopen ID`.")
    if args.action == "open":
        return [book.open_question(text, args.role)]
    if args.action == "close":
        return [book.close_question(text, args.by, args.answer)]
    if args.action == "reopen":
        return [book.reopen_question(text)]
    return [each for each in book.questions() if args.all or not each.solved_by]


@command(JSON)
def domains(book: Lorebook, args: Args) -> None:
    found = book.domains()
    if args.json:
        emit({"domains": found})
        return
    for name, entries in found.items():
        say(f"{name:16}", (count(entries, "entry") if entries else "", "dim"))
