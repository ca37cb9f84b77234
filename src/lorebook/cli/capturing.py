"""`capture` and `distill`."""

import sys
from pathlib import Path

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, argument, command, expanded
from lorebook.cli.output import emit, note, progress, say
from lorebook.errors import BadFile, LorebookError, NotFound
from lorebook.formats.capture import Captured
from lorebook.recall.reading import GRADES, MAX_RAW_BYTES
from lorebook.results import plain

_STDIN = "-"
_MEANINGS = "; ".join(f"{name}: {meaning}" for name, meaning in GRADES.items())


@command(
    argument("files", nargs="*", metavar="FILE", help="a file, - for standard input, or a raw/ id to grade"),
    argument("--url", default="", metavar="ADDRESS", help="where it came from; recorded, never fetched"),
    argument("--title", default="", metavar="TEXT", help="by default, the source's own"),
    argument("--source", default="", metavar="NAME", help="the folder to file it in, such as papers"),
    argument("--grade", type=str.upper, choices=tuple(GRADES), help=_MEANINGS),
    JSON,
)
def capture(book: Lorebook, args: Args) -> None:
    book.project.require_library()
    if not args.files and (not sys.stdin or sys.stdin.isatty()):
        raise LorebookError("Name a file, or pipe the text in. An address is recorded, but never fetched.")
    names = list(dict.fromkeys(expanded(args.files))) or [_STDIN]
    if len(names) > 1 and (args.url or args.title):
        raise LorebookError("--url and --title describe one source, so give one file at a time.")
    imported, graded, skipped, failed = [], [], [], []
    for name in progress("Capturing")(names):
        try:
            id = book.capture_named(name)
            result = _grade(book, id, args) if id else _capture(book, name, args)
        except (BadFile, NotFound) as error:
            skipped.append({"path": name, "reason": str(error).removesuffix(".")})
            failed.append(f"{'Standard input' if name == _STDIN else name}: {skipped[-1]['reason']}.")
            continue
        if result.is_new:
            imported.append(plain(result))
        elif not id:
            skipped.append({"path": name, "reason": f"already captured as @{result.id}", "id": result.id})
        if result.grade and not result.is_new:
            graded.append({"id": result.id, "grade": result.grade})
        _report(name, result, bool(id), args.json)
    if args.json:
        emit({"imported": imported, "skipped": skipped, "graded": graded})
    if len(names) > 1 and failed:
        for message in failed:
            note((message, "yellow"))
        raise LorebookError(
            f"{len(failed)} of {len(names)} could not be read. Mend those and run this again."
        )
    if failed:
        raise LorebookError(failed[0])


def _grade(book: Lorebook, id: str, args: Args) -> Captured:
    if not args.grade:
        raise BadFile("it names a capture; give --grade to grade it")
    return book.grade(id, args.grade)


def _capture(book: Lorebook, name: str, args: Args) -> Captured:
    if name.startswith(("http://", "https://")):
        raise BadFile(
            "Lorebook fetches no address; save the page or pipe it in, and give the address as --url"
        )
    content = sys.stdin.buffer.read(MAX_RAW_BYTES + 1) if name == _STDIN else Path(name)
    return book.capture(content, args.title, args.url, args.source, args.grade or "")


def _report(name: str, result: Captured, only_graded: bool, quietly: bool) -> None:
    for warning in result.warnings:
        note((f"{name}: {warning}", "yellow"))
    if not quietly:
        verb = "Graded" if only_graded else "Captured" if result.is_new else "Already captured as"
        grade = f" ({result.grade}: {GRADES[result.grade]})" if result.grade else ""
        say(f"{verb} ", (f"@{result.id}", "cyan"), grade)


@command(JSON)
def distill(book: Lorebook, args: Args) -> None:
    waiting = book.undistilled()
    if args.json:
        emit(waiting)
    else:
        say(waiting.text)
