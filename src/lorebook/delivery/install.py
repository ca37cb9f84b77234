"""Wires hosts to Lorebook, and takes that out again."""

import json
import operator
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from pathlib import Path
from typing import Any, NamedTuple

from lorebook.delivery import hosts, json_edit, owned, wiring
from lorebook.delivery.wiring import WIRING, Setting
from lorebook.errors import BadFile
from lorebook.library import config, files
from lorebook.library.project import Project
from lorebook.recall.catalog import Problem

_OWN_COMMAND = r"lorebook hook [\w -]+(?:; | \|\| )exit 0"
_PLUGIN_MARK = "// Written by `lorebook init`."
_EMPTY = "{}\n"


class Wired(NamedTuple):
    agents: list[str]
    changed: list[str]
    problems: list[Problem]


class _File(NamedTuple):
    name: str
    wired: Callable[[str], str]
    unwired: Callable[[str], str]
    """Gives no text if nothing else is left in the file."""


def detect(project: Project) -> list[str]:
    """The hosts that the team has chosen; failing that, those with files here or a program on PATH."""
    found = (
        n
        for n, w in WIRING.items()
        if any((project.root / sign).exists() for sign in w.signs) or shutil.which(w.program)
    )
    return list(project.team_config.agents or found)


def install(project: Project, agents: Sequence[str]) -> Wired:
    result = Wired([*dict.fromkeys(map(hosts.check_host, agents))], [], [])
    # Gemini would load AGENTS.md twice.
    needless = wiring.GEMINI_CONTEXT if hosts.leads_to_agents_file(project.root, "GEMINI.md") else None
    for file in _files(result.agents, needless):
        with _reporting(file.name, result):
            _wire(project, file, result)
    _record(project, [*dict.fromkeys([*project.team_config.agents, *result.agents])])
    return result


def uninstall(project: Project) -> Wired:
    result = Wired(list(project.team_config.agents), [], [])
    for file in _files(WIRING):
        with _reporting(file.name, result):
            _unwire(project, file, result)
    synced = owned.Owned(project.root).apply("", {}, check=False)
    _record(project, [])
    return Wired(
        result.agents, result.changed + synced.written + synced.removed, result.problems + synced.problems
    )


def _files(agents: Collection[str], needless: object = None) -> Iterator[_File]:
    settings = [each for name in agents for each in WIRING[name].settings if each.value != needless]
    for name in dict.fromkeys(each.file for each in settings):
        own = [each for each in settings if each.file == name]
        yield _File(name, partial(_with_settings, own), partial(_without_settings, own))
    if "codex" in agents:
        yield _File(wiring.CODEX_CONFIG, _with_codex_server, _without_codex_server)
    if "opencode" in agents:
        yield _File(wiring.OPENCODE_PLUGIN, partial(_as_plugin, wiring.plugin()), partial(_as_plugin, ""))


def _wire(project: Project, file: _File, result: Wired) -> None:
    path, old = owned.read(project.root, file.name)
    if (new := file.wired(old)) == old:
        return
    if not path.exists():
        _blank(project, file).unlink(missing_ok=True)
    elif "lorebook" not in old and not file.unwired(new):
        files.write(_blank(project, file), old)
    files.write(path, new)
    result.changed.append(file.name)


def _unwire(project: Project, file: _File, result: Wired) -> None:
    (path, old), blank = owned.read(project.root, file.name), _blank(project, file)
    if (new := file.unwired(old)) == old:
        return
    if new or blank.exists():
        files.write(path, new or files.read_text(blank))
    else:
        owned.remove(project.root, path)
    result.changed.append(file.name)


def _blank(project: Project, file: _File) -> Path:
    """A copy of a file that set nothing before it was wired, and so would pass for Lorebook's own."""
    return project.clone_state / "blank" / file.name


@contextmanager
def _reporting(name: str, result: Wired) -> Iterator[None]:
    """A file that cannot be understood is named and left as it is."""
    try:
        yield
    except BadFile as error:
        result.problems.append(Problem(name, f"{error}, so it was not changed"))


def _record(project: Project, agents: list[str]) -> None:
    if agents != list(project.team_config.agents):
        config.store(project.library.path("config.toml"), "agents", agents or None)


def _is_hook(value: Any) -> bool:
    """One of ours, of any version, unless someone has put a hook of their own in its group."""
    handlers = value.get("hooks", [value]) if isinstance(value, dict) else None
    handlers = handlers if isinstance(handlers, list) else []
    return bool(handlers) and all(re.search(_OWN_COMMAND, json.dumps(each)) for each in handlers)


def _with_settings(settings: list[Setting], text: str) -> str:
    return reduce(_with_one, settings, text if text.strip("\ufeff \r\n") else _EMPTY)


def _with_one(text: str, setting: Setting) -> str:
    _, keys, value, as_item = setting
    if as_item:  # Codex trusts a hook by its text and position, so only one that is out of date is replaced.
        text = json_edit.remove(text, keys, lambda old: _is_hook(old) and old != value, True)
    return json_edit.add(text, keys, value, as_item)


def _without_settings(settings: list[Setting], text: str) -> str:
    if "lorebook" not in text:
        return text
    for _, keys, value, as_item in (each for each in settings if each.keys != ("version",)):
        text = json_edit.remove(text, keys, _is_hook if as_item else partial(operator.eq, value), as_item)
    return "" if json_edit.load(text) in ({}, {"version": 1}) and "/" not in text else text


def _with_codex_server(text: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    added = (text and text + newline) + wiring.CODEX_SERVER.replace("\n", newline)
    try:
        if "lorebook" in config.toml(text).get("mcp_servers", {}):
            return text
        config.toml(added)
    except (ValueError, TypeError) as error:
        raise BadFile(f"the server cannot be added to it ({error})") from None
    return added


def _without_codex_server(text: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    before, found, after = text.partition(wiring.CODEX_SERVER.replace("\n", newline))
    # Keys that someone has added to the table would fall into the one above.
    if not found or (not after.lstrip().startswith("[") and after.strip()):
        return text
    return before.removesuffix(newline) + after


def _as_plugin(new: str, old: str) -> str:
    return new if not old or old.startswith(_PLUGIN_MARK) else old
