"""`add`, `import`, `edit` and `comment`."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

from lorebook.book import Lorebook
from lorebook.cli.command import ID, JSON, Args, Argument, argument, command, expanded, flag
from lorebook.cli.editor import open_editor
from lorebook.cli.output import count, emit, note, progress, say
from lorebook.entry.spec import FIELDS
from lorebook.entry.values import field_name
from lorebook.errors import BadFile, LorebookError
from lorebook.library import files

if TYPE_CHECKING:
    from lorebook.formats.importer import Imported, Skipped

_OPTIONS = (
    "type",
    "body",
    "description",
    "when",
    "do",
    "dont",
    "why",
    "sources",
    "paths",
    "triggers",
    "tags",
    "domain",
    "language",
)
_MAX_NAMED = 20
_SET = argument("--set", action="append", default=[], metavar="KEY=VALUE", help="any other field")
_GUARD = {
    "pattern": "code to flag; $A stands for one node and $$$A for any number",
    "regex": "instead, text to flag",
    "fix": "what to write in its place",
    "severity": "error, which refuses an agent's edit; warning (the default); or info",
    "bad": "an example that it must flag",
    "good": "an example that it must not flag",
}


def _option(name: str) -> Argument:
    if FIELDS[name].shape == "list":
        return argument(f"--{name}", action="append", metavar="ITEM", help=FIELDS[name].rule)
    return argument(f"--{name}", metavar="TEXT", help=FIELDS[name].rule)


def _fields(args: Args, *names: str) -> dict[str, Any]:
    fields = {name: getattr(args, name) for name in (*_OPTIONS, *names) if getattr(args, name) is not None}
    # A trigger is error text, which may well hold a comma.
    fields |= {name: "\n".join(fields[name]) for name in ("paths", "tags", "sources") if name in fields}
    for pair in args.set:
        key, equals, value = pair.partition("=")
        name, _, kind = field_name(key).partition(".")
        if not equals or name not in FIELDS or bool(kind) != (name == "relations"):
            raise LorebookError(f"--set takes FIELD=VALUE or relations.KIND=ID, and {pair!r} is neither.")
        fields[name] = fields.get(name, {}) | {kind: value} if kind else value
    return fields


def _standard_input() -> str:
    data = sys.stdin.buffer.read(files.MAX_ENTRY_BYTES + 1)
    if len(data) > files.MAX_ENTRY_BYTES:
        raise LorebookError("An entry may not be larger than 1 MB.")
    try:
        return files.decode(data)
    except BadFile as error:
        raise LorebookError(f"Standard input: {error}.") from None


@command(
    argument("title", help="the lesson as one sentence"),
    *map(_option, (*_OPTIONS, "role", "revises")),
    *(argument(f"--{name}", metavar="TEXT", help=f"a guard: {text}") for name, text in _GUARD.items()),
    _SET,
    flag("--publish", "publish it at once"),
    JSON,
)
def add(book: Lorebook, args: Args) -> None:
    fields = _fields(args, "role", "revises")
    if guard := {name: getattr(args, name) for name in _GUARD if getattr(args, name) is not None}:
        fields["guards"] = [guard]
    if fields.get("body") == "-" or ("body" not in fields and sys.stdin and not sys.stdin.isatty()):
        fields["body"] = _standard_input()
    result = book.add(fields.pop("title", args.title), publish=args.publish, **fields)
    for warning in result.warnings:
        note((warning, "yellow"))
    if args.json:
        emit(result)
        return
    say("Published " if args.publish else "Drafted ", (f"@{result.id}", "cyan"), f" in {result.path}")


@command(argument("paths", nargs="+", metavar="PATH", help="a file, or a folder to search"), JSON)
def import_(book: Lorebook, args: Args) -> None:
    report = book.import_(expanded(args.paths), progress("Importing"))
    if args.json:
        emit(report)
        return
    report_import(*report)
    if report.imported:
        note("Judge them with `lorebook review`, or take them all with `lorebook approve --all`.")


def report_import(imported: "list[Imported]", skipped: "list[Skipped]") -> None:
    origins = Counter(each.origin.partition("#")[0] for each in imported)
    for origin, number in origins.items() if len(origins) <= _MAX_NAMED else ():
        say(f"  {origin}: {count(number, 'entry')}")
    if skipped:
        say("Left out, whole or in part:")
    for path, reason in skipped:
        say((f"  {path}: {reason}", "dim"))
    shelves = Counter(each.shelf for each in imported)
    made = [count(shelves["drafts"], "draft")]
    made += [f"{shelves[shelf]:,} for {shelf}/" for shelf in ("archive", "raw") if shelves[shelf]]
    say(f"Imported {', '.join(made)} from {count(len(origins), 'file')}.")


@command(ID, *map(_option, ("title", *_OPTIONS)), _SET, JSON)
def edit(book: Lorebook, args: Args) -> None:
    fields = _fields(args, "title")
    if fields.get("body") == "-":
        fields["body"] = _standard_input()
    if fields:
        book.edit(args.id, **fields)
    else:
        open_editor(book, args.id)
    shown = book.show(args.id, count_use=False)
    emit({"id": shown.id, "path": shown.path}) if args.json else say(f"Saved {shown.path}")


@command(ID, argument("text", help="the comment"), JSON)
def comment(book: Lorebook, args: Args) -> None:
    result = book.comment(args.id, args.text)
    emit(result) if args.json else say("Commented on ", (f"@{result.id}", "cyan"))
