"""`conventions`."""

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, command
from lorebook.cli.output import emit, note, say
from lorebook.conventions.model import Convention


@command(JSON)
def conventions(book: Lorebook, args: Args) -> int:
    found = book.conventions()
    if args.json:
        emit({"conventions": found})
        return 0
    scopes: dict[str, list[Convention]] = {}
    for each in found:
        scope = (each.language or "repository") + (f" in {each.subtree}/" if each.subtree else "")
        scopes.setdefault(scope, []).append(each)
    for scope, within in scopes.items():
        say((scope, "bold"))
        for each in within:
            say(f"  {each.key:<16}", (f"{each.value:<27}", "cyan"), (f" {_grounds(each)}", "dim"))
    if not found:
        note("No conventions were found: there is too little code, or its style is mixed.")
    return 0


def _grounds(convention: Convention) -> str:
    counted = f"{convention.share:>4.0%} of {convention.samples:<4}"
    if convention.basis != "code":
        return f"{counted} set in {convention.basis}"
    return f"{counted} as in {convention.examples[0]}"
