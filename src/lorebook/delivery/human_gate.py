"""Notices an agent that is about to publish, which only a person may do."""

import os
import re
from collections.abc import Iterator

from lorebook.delivery.events import Event
from lorebook.library.project import Project

_PROTECTED = re.compile(r"(?i)(?:^|/)\.lorebook(?:/?$|/(?:base|roles|profiles|config\.toml|\*)(?:/|$))")
_HARMLESS = frozenset(
    [
        "status",
        "list",
        "show",
        "recall",
        "context",
        "check",
        "conventions",
        "brief",
        "eval",
        "import",
        "capture",
        "sync",
        "demo",
        "completion",
        "hook",
        "mcp",
        "help",
    ]
)
# These change what agents are told only when given one of the options.
_HARMLESS_WITHOUT = {
    "add": "--publish",
    "dream": "--fix --dismiss",
    "corrections": "--forget",
    "review": "",
    "role": "create split merge use",
}
_WRAPPERS = frozenset(
    [
        "sudo",
        "env",
        "command",
        "exec",
        "time",
        "nohup",
        "xargs",
        "timeout",
        "uv",
        "uvx",
        "pipx",
        "poetry",
        "pdm",
        "run",
        "tool",
        "then",
        "do",
        "else",
        "!",
        "yes",
    ]
)
_REMOVING = frozenset(
    ["mv", "rm", "rmdir", "tee", "touch", "truncate", "ln", "dd", "patch", "unlink", "chmod"]
)
_COPYING = frozenset(["cp", "install", "rsync"])
_INTERPRETERS = re.compile(r"(?:ba|z|da)?sh|eval|pwsh|powershell")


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
    real = os.path.realpath(os.path.join(cwd, os.path.expanduser(os.path.expandvars(path.replace("\0", "")))))
    own = real.startswith((str(project.personal.folder), str(project.home / "config.toml")))
    return own or bool(_PROTECTED.search(project.display(real).replace(os.sep, "/")))


def simple_commands(command: str) -> Iterator[list[str]]:
    """The words of each command in a shell line. A redirection's operator is a word of its own."""
    # A here-document is data, not commands.
    command = re.sub(r"""(?s)<<-?\s*['"]?(\w+)['"]?([^\n]*\n).*?(?:^|\n)\s*\1(?=\n|$)""", r"\2", command)
    words: list[str] = []
    for token in re.findall(
        r"""(?:'[^']*'|"(?:\\.|[^"\\])*+"|\\.|[^\s;&|()<>`'"])+|>+|[;&|()`\n]""", command.replace("\\\n", " ")
    ):
        if token in ";&|()`\n":
            yield words
            words = []
        else:
            words.append(re.sub(r"""'([^']*)'|"([^"]*)\"""", r"\1\2", token))
    yield words


def _in_shell(project: Project, cwd: str, command: str, depth: int) -> Iterator[str]:
    for words in simple_commands(command):
        written = [words[at + 1] for at, word in enumerate(words[:-1]) if word in (">", ">>")]
        while words and (words[0] in _WRAPPERS or re.match(r"\w+=|-|\d", words[0])):
            words = words[1:]
        program, arguments = (
            (os.path.basename(words[0]).removesuffix(".exe"), words[1:]) if words else ("", [])
        )
        if program == "git" or program.startswith("python"):
            named = [word for word in arguments if not word.startswith("-")]
            program, arguments = (named[0], arguments[arguments.index(named[0]) + 1 :]) if named else ("", [])
        if program == "cd" and arguments:
            cwd = os.path.join(cwd, arguments[0])
        elif program == "lorebook" and _publishes(arguments):
            yield f"run `lorebook {arguments[0]}`"
        elif _INTERPRETERS.fullmatch(program) and depth:
            yield from (found for word in arguments for found in _in_shell(project, cwd, word, depth - 1))
        written += _targets(program, arguments)
        yield from (f"change {path}" for path in written if _is_protected(project, cwd, path))


def _publishes(arguments: list[str]) -> bool:
    if not arguments or arguments[0].startswith("-") or arguments[0] in _HARMLESS or "--help" in arguments:
        return False
    options = _HARMLESS_WITHOUT.get(arguments[0])
    return options is None or any(word.partition("=")[0] in options.split() for word in arguments[1:])


def _targets(program: str, arguments: list[str]) -> list[str]:
    paths = [word.removeprefix("of=") for word in arguments if not word.startswith("-")]
    in_place = program in ("sed", "perl") and any(re.match(r"-\w*i|--in-place", word) for word in arguments)
    if program in _REMOVING or in_place or (program in _COPYING and "-t" in arguments):
        return paths
    return paths[-1:] if program in _COPYING else []
