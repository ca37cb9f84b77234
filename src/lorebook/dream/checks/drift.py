"""Where the code has moved on: cited sources, and the paths, symbols and commands that prose names."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from lorebook.code import globs, sources
from lorebook.code.sources import Verdict
from lorebook.dream.checks import links as link_checks
from lorebook.dream.codebase import Codebase
from lorebook.dream.finding import Found, lorebook
from lorebook.dream.inventory import Inventory, said
from lorebook.entry import document, markdown
from lorebook.library import files, lifecycle
from lorebook.organise import links
from lorebook.recall.analyzer import is_identifier
from lorebook.recall.records import Record

_SHELLS = ("", "sh", "bash", "shell", "zsh", "console")
_RUNS = re.compile(r"(?m)(?:^|&& |; )(?:\$ )?(?:(npm|pnpm|yarn|bun) run|(make|just)) +(\w[\w:.-]*)(?![\w=/])")
_RUNS_FILE = re.compile(
    r"(?m)(?:^|&& |; )(?:\$ )?(?:(?:python3?|node|bash|sh|ruby) +(?:\./)?|\./)([\w./-]+\.\w+)"
)
_TASK_FILES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile", ".justfile")}


def _doubts(inventory: Inventory) -> list[tuple[Record, str, Verdict]]:
    return [each for each in _verdicts(inventory) if each[2].state != "same"]


def _verdicts(inventory: Inventory) -> Iterator[tuple[Record, str, Verdict]]:
    for record in inventory.live:
        for cited in sources.in_repository(record.entry.items("sources")):
            path = sources.parse(cited).path
            # Without a fingerprint a verdict needs git's history, which is read only if the file has one.
            if cited in record.entry.fields.get("evidence", ()) or path in inventory.code.past.changed:
                yield record, cited, inventory.standing.verifier.verdicts(record)[cited]
            elif fault := inventory.standing.verifier.sources(record).fault(cited):
                yield record, cited, Verdict("gone", fault)


def moved_sources(inventory: Inventory) -> Iterator[Found]:
    for record, cited, verdict in inventory.once(_doubts):
        if verdict.state == "moved":
            mend = partial(_recite, record, cited, verdict.now)
            yield Found(
                [record], f"The source {cited} {verdict.detail}.", [cited, verdict.now], "", cited, mend
            )


def _recite(record: Record, old: str, new: str) -> None:
    """The code is the same, so its fingerprint goes along. Other sources stay as they were confirmed."""
    entry = document.parse(files.read_text(record.file), record.id)
    evidence = {new if key == old else key: value for key, value in entry.fields.get("evidence", {}).items()}
    cited = [new if each == old else each for each in entry.items("sources")]
    lifecycle.change(Path(record.file), {"sources": cited, "evidence": evidence or None})


def stale_sources(inventory: Inventory) -> Iterator[Found]:
    for record, cited, verdict in inventory.once(_doubts):
        if not verdict.holds:
            # Not `--sources`, which would replace the sound ones too.
            command = lorebook("confirm" if verdict.state == "changed" else "edit", record.id)
            confirmed = record.entry.fields.get("evidence", {}).get(cited, "")
            yield Found(
                [record],
                f"The source {cited} {verdict.detail}.",
                [cited],
                command,
                f"{cited} {confirmed}",
            )


def vanished_paths(inventory: Inventory) -> Iterator[Found]:
    fate, reaches = cache(partial(_fate, inventory.code)), cache(partial(_reaches, inventory.code))
    for record, reference in inventory.references:
        if reference.kind != "code" or link_checks.is_library_path(reference):
            continue
        path = links.written_path(reference).removeprefix("./")
        fault = fate(path) if "/" in path or "." in path else ""
        beside = posixpath.join(posixpath.dirname(inventory.path(record)), path)
        if fault and not inventory.code.exists(beside) and not link_checks.is_example(record, reference.text):
            now = inventory.code.renamed(path)
            mend = (
                partial(link_checks.replace, record, reference, reference.text.replace(path, now))
                if now
                else None
            )
            line = link_checks.line_of(record, reference.text)
            yield Found([record], f"{path} {fault}.", [line], lorebook("edit", record.id), path, mend)
    for record in inventory.live if inventory.code.has_code else ():
        if (paths := record.entry.items("paths")) and not any(map(reaches, paths)):
            command = lorebook("edit", record.id, "--paths", "GLOB")
            yield Found(
                [record],
                "No file matches its `paths`, so it reaches no edit.",
                paths,
                command,
                " ".join(paths),
            )


def _fate(code: Codebase, path: str) -> str:
    path = path.rstrip("/")
    if not path or link_checks.PLACEHOLDER.search(path) or code.exists(path) or code.ending_in(path):
        return ""
    if code.once_had(path) and not code.is_ignored(path):
        return f"is now {now}" if (now := code.renamed(path)) else "has been deleted"
    # With no history to go by, it must at least look like one of this repository's files.
    top, slash, _ = path.partition("/")
    is_likely = slash and re.search(r"\.[a-zA-Z]\w{0,5}$", path) and top != ".." and code.exists(top)
    return "does not exist" if is_likely and not top.startswith(".") and not code.is_ignored(path) else ""


def _reaches(code: Codebase, pattern: str) -> bool:
    return any(
        globs.search(glob.regex, path)
        for glob in globs.translate([pattern])
        if not glob.negated
        for path in code.holding(glob.fixed)
    )


def vanished_symbols(inventory: Inventory) -> Iterator[Found]:
    named = [
        (record, reference.text, symbol)
        for record, reference in inventory.references
        if reference.kind == "code" and (symbol := _symbol(reference.target))
    ]
    lost = inventory.code.lost({symbol for *_, symbol in named})
    for record, text, symbol in {(each[0].file, each[2]): each for each in named if each[2] in lost}.values():
        # A rule against something is doing its job when that thing has gone.
        if symbol not in f"{record.entry.text('dont')} {record.entry.fields.get('guards', '')}":
            evidence = [link_checks.line_of(record, text), f"It was removed from {lost[symbol]}"]
            yield Found(
                [record], f"{symbol} is no longer in the code.", evidence, lorebook("edit", record.id), symbol
            )


def _symbol(code: str) -> str:
    found = re.fullmatch(r"(?:\w+(?:\.|::|#))*(\w+)(\(.*\))?", code)
    return found[1] if found and (found[2] or is_identifier(found[1]) or found[1].istitle()) else ""


def vanished_commands(inventory: Inventory) -> Iterator[Found]:
    tasks, fate = cache(partial(_tasks, inventory.code)), cache(partial(_fate, inventory.code))
    inline: dict[str, list[str]] = {}
    for record, reference in inventory.references:
        inline.setdefault(record.file, []).extend([reference.target] if " " in reference.target else [])
    for record in inventory.in_force:
        fenced = [each.code for each in markdown.fences(said(record)) if each.language in _SHELLS]
        text = "\n".join([*inline.get(record.file, ()), *record.entry.items("commands"), *fenced])
        gone = {
            found[0]: f"{found[1]} {fault}"
            for found in _RUNS_FILE.finditer(text)
            if (fault := fate(found[1]))
        }
        for found in _RUNS.finditer(text):
            if (known := tasks(found[2] or "npm")) and found[3] not in known:
                gone[found[0]] = f"No {_TASK_FILES.get(found[2], ['package.json'])[0]} defines {found[3]}"
        for command, cause in gone.items():
            shown = command.lstrip("&;$ ")
            yield Found([record], f"`{shown}` no longer runs.", [cause], lorebook("edit", record.id), shown)


def _tasks(code: Codebase, runner: str) -> set[str]:
    """Empty where there is no telling what can be run."""
    names: set[str] = set()
    for path in (path for name in _TASK_FILES.get(runner, ["package.json"]) for path in code.ending_in(name)):
        text = code.text(path)
        if runner == "npm":
            with suppress(ValueError, AttributeError, TypeError, RecursionError):
                names |= {"", *json.loads(text).get("scripts", ())}
        elif re.search(r"(?m)^(?:-?include |import |mod |%:|\$\(\w+\):)", text):
            return set()
        else:
            names |= {
                word for targets in re.findall(r"(?m)^@?(\w[^:\n]*):(?!=)", text) for word in targets.split()
            }
            names.update(re.findall(r"(?m)^alias +([\w-]+) *:=", text))
    return names
