"""Notices an agent that is about to publish, which only a person may do."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from lorebook.delivery.events import Event
from lorebook.library.layout import PUBLISHED
from lorebook.library.project import Project

_PROTECTED = re.compile(r"(?i)(?:^|/)\.lorebook(?:/?$|/(?:base|roles|profiles|config\.toml|\*)(?:/|$))")
_PUBLISHING = re.compile(
    r"init|uninstall|edit|comment|approve|reject|retire|restore|confirm|learn|share|model|move|serve"
)
# These change what agents are told only when one of these words follows.
_PUBLISHING_WITH = {
    "add": "--publish",
    "corrections": "--forget",
    "dream": "--fix|--dismiss",
    "role": "create|split|merge|use",
    "profile": "team|project|user|goal",
    "question": "open|close|reopen",
    "mount": "(?!--json$).*",
}
_WRAPPERS = re.compile(
    r"sudo|env|command|exec|time|nohup|xargs|timeout|uvx?|pipx|poetry|pdm|conda|mamba|hatch|pixi|find|git"
    r"|python[\d.]*|if|elif|while|until|then|do|else|!|\{|\w+=.*"
)
_HERE_DOCUMENT = re.compile(r"""<<-?\s*+['"\\]?(\w++)['"]?""")
_REMOVING = frozenset(
    [
        "mv",
        "rm",
        "rmdir",
        "tee",
        "touch",
        "truncate",
        "ln",
        "dd",
        "patch",
        "unlink",
        "chmod",
        "sponge",
        "ed",
        "ex",
    ]
)
_COPYING = frozenset(["cp", "install", "rsync"])
_OUTPUT_OPTIONS = {"curl": "-o --output", "wget": "-O -P", "sort": "-o", "tar": "-C", "unzip": "-d"}
_SHELLS = re.compile(r"(?:ba|z|da)?sh|eval|pwsh|powershell")
_LANGUAGES = re.compile(r"python[\d.]*|py|node|deno|bun|ruby|perl|php")
# What a script in one of those does cannot be followed, so it is judged by its words.
_SCRIPT_WRITES = (
    r"""(?i)(?<!stdout\.)write|rename|unlink|\b(?:remove|rmtree|copy\w*|move|rm(?:Sync)?|appendFile\w*)\("""
    r"""|file_put|[(,=] ?['"](?:[wax]b?|r\+|>>?)['"]"""
)
_SCRIPT_PUBLISHES = (
    r"\.(?:approve(?:_all)?|decide|edit|rewrite|retire|restore|prefer|mount)\(|publish ?= ?True"
)


def objection(project: Project, event: Event) -> str:
    """What the call would do that needs a person, if anything."""
    for edit in event.edits:
        for path in filter(None, (edit.path, edit.moved_from)):
            if _is_protected(project, event.cwd, path):
                return f"change {project.relative(os.path.join(event.cwd, path))}"
    if "lorebook" in f"{event.command} {event.cwd}".lower() or str(project.home) in event.command:
        return next(_in_shell(project, event.cwd, event.command[:100_000], 3), "")
    return ""


def _is_protected(project: Project, cwd: str, path: str) -> bool:
    real = os.path.realpath(os.path.join(cwd, os.path.expanduser(os.path.expandvars(path))))
    kept = [project.home / "config.toml", project.home / "mounts", project.own_settings]
    kept += [project.personal.folder]
    kept += [mount.library.folder / name for mount in project.mounts for name in PUBLISHED]
    return real.startswith(tuple(map(str, kept))) or bool(
        _PROTECTED.search(project.display(real).replace(os.sep, "/"))
    )


def simple_commands(command: str) -> Iterator[list[str]]:
    """The words of each command in a shell line. A redirection or a bracket is a word of its own."""
    command = _here_documents(command)[0].replace("\\\n", " ")
    command = re.sub(r"(?<=\s)[\d&](?=>)|(?<=>)\|", "", re.sub(r"\d?>&[\d-]", " ", command))
    words: list[str] = []
    for token in re.findall(
        r"""(?:'[^']*'|"(?:\\.|[^"\\])*+"|\\.|[^\s;&|()<>`'"])+|>+|[;&|()`\n]""", command
    ):
        if token in ";&|()`\n":
            yield words
            yield from [[token]] if token in "()" else []
            words = []
        else:
            words.append(re.sub(r"""'([^']*)'|"([^"]*)\"""", r"\1\2", token))
    yield words


def _here_documents(command: str) -> tuple[str, list[str]]:
    """The command without them, since they are data, and the text of each."""
    lines = command.split("\n")
    last = {line.strip(): at for at, line in enumerate(lines)}
    kept, documents, rest = [], [], enumerate(lines)
    for at, line in rest:
        if (opening := _HERE_DOCUMENT.search(line)) and last.get(opening[1], 0) > at:
            documents.append(_until(opening[1], rest))
            line = line.replace(opening[0], "", 1)
        kept.append(line)
    return "\n".join(kept), documents


def _until(mark: str, lines: Iterator[tuple[int, str]]) -> str:
    return "\n".join(takewhile(lambda line: line.strip() != mark, (line for _, line in lines)))


def _in_script(project: Project, cwd: str, script: str) -> Iterator[str]:
    if "Lorebook" in script and re.search(_SCRIPT_PUBLISHES, script):
        yield "publish through the Python API"
    if re.search(_SCRIPT_WRITES, script):
        joined = re.sub(r"""['"]\)? ?[/,] ?['"](?=base|roles|profiles|config)""", "/", script)
        paths = dict.fromkeys(re.findall(r"""(?<=['"`])[^'"`\n]{1,300}+(?=['"`])""", joined))
        yield from (f"change {path}" for path in paths if _is_protected(project, cwd, path))


def _in_shell(project: Project, cwd: str, command: str, depth: int) -> Iterator[str]:
    previous, documents = cwd, _here_documents(command)[1]
    unjudged = documents
    outer: list[str] = []
    listed: list[str] = []
    for words in simple_commands(command):
        written = [words[at + 1] for at, word in enumerate(words[:-1]) if word in (">", ">>")]
        words = [
            word
            for last, word in zip(["", *words], words, strict=False)
            if {last, word}.isdisjoint((">", ">>"))
        ]
        program, arguments = _program(words)
        if program == "(":
            outer.append(cwd)
        elif program == ")" and outer:
            cwd = outer.pop()
        elif program == "cd" and arguments:
            previous, cwd = (
                cwd,
                previous if arguments[0] == "-" else _entered(cwd, arguments[0]),
            )
        elif program == "lorebook" and _publishes(arguments):
            yield f"run `lorebook {arguments[0]}`"
        if _SHELLS.fullmatch(program):
            scripts, documents = [*words[1:], *documents], []
        else:
            scripts = [word.partition("$(")[2].rpartition(")")[0] for word in words]
        for script in filter(None, scripts) if depth else ():
            yield from _in_shell(project, cwd, script, depth - 1)
        if _runs_a_script(words):
            yield from _in_script(project, cwd, "\n".join([*map(repr, words[1:]), *words[1:], *unjudged]))
            unjudged = []
        if program in ("for", "find", "grep", "rg", "ls") or "find" in words[:1]:
            listed = [word for word in words[1:] if ".lorebook" in word]
        targets = _targets(program, arguments)
        is_fed = "xargs" in words or any(re.fullmatch(r"\$\{?\w+\}?|\{\}", word) for word in targets)
        if (is_fed and _targets(program, [*arguments, "x"])) or "-delete" in words:
            targets += listed
        yield from (f"change {path}" for path in written + targets if _is_protected(project, cwd, path))


def _entered(cwd: str, folder: str) -> str:
    """The command may have just made the folder, so one step into the unknown is followed."""
    path = os.path.normpath(os.path.join(cwd, folder))
    return path if os.path.isabs(folder) or os.path.isdir(cwd) or os.path.isdir(path) else cwd


def _program(words: list[str]) -> tuple[str, list[str]]:
    """What is really run. A wrapper's own options cannot be known, so the first name that matters counts."""
    names = [os.path.basename(word).removesuffix(".exe").partition("@")[0] for word in words]
    at = 0
    if words and (_WRAPPERS.fullmatch(words[0]) or _WRAPPERS.fullmatch(names[0])):
        known = {"lorebook", "cd", "sed", "perl", *_REMOVING, *_COPYING, *_OUTPUT_OPTIONS}
        at = next((at for at, name in enumerate(names) if name in known or _SHELLS.fullmatch(name)), 0)
    return (names[at], words[at + 1 :]) if words else ("", [])


def _runs_a_script(words: list[str]) -> bool:
    candidates = words if words and _WRAPPERS.fullmatch(words[0]) else words[:1]
    is_ours = "lorebook" in words
    return not is_ours and any(_LANGUAGES.fullmatch(os.path.basename(word)) for word in candidates)


def _publishes(arguments: list[str]) -> bool:
    if not arguments or {"-h", "--help"} & set(arguments):
        return False
    pattern = _PUBLISHING_WITH.get(arguments[0], "(?!)")
    words = (word.partition("=")[0] for word in arguments[1:])
    return bool(_PUBLISHING.fullmatch(arguments[0])) or any(re.fullmatch(pattern, word) for word in words)


def _targets(program: str, arguments: list[str]) -> list[str]:
    paths = [word.removeprefix("of=") for word in arguments if not word.startswith("-")]
    if options := _OUTPUT_OPTIONS.get(program, "").split():
        return [word for option, word in pairwise(arguments) if option in options]
    in_place = program in ("sed", "perl", "ruby", "awk") and any(
        re.match(r"-\w*i|--in-place", word) for word in arguments
    )
    if program in _REMOVING or in_place or (program in _COPYING and "-t" in arguments):
        return paths
    return paths[-1:] if program in _COPYING else []
