"""Wires hosts to Lorebook, and takes that out again."""

import json
import operator
import shutil
import tomllib
from collections.abc import Callable, Sequence
from functools import partial, reduce
from pathlib import Path
from typing import Any, NamedTuple

from lorebook.code.worktree import inside
from lorebook.delivery import hosts, json_edit, owned, wiring
from lorebook.delivery.wiring import WIRING, Setting
from lorebook.errors import BadFile
from lorebook.library import config, files
from lorebook.library.project import Project
from lorebook.recall.catalog import Problem

_MAX_BYTES = 5_000_000
_PLUGIN_MARK = "// Written by `lorebook init`."
_EMPTY = "{}\n"


class Wired(NamedTuple):
    agents: list[str]
    changed: list[str]
    problems: list[Problem]


def detect(project: Project) -> list[str]:
    """The hosts that the team has chosen; failing that, those with files here or a program on PATH."""
    found = (
        n
        for n, w in WIRING.items()
        if any((project.root / sign).exists() for sign in w.signs) or shutil.which(w.program)
    )
    return list(project.team_config.agents or found)


def install(project: Project, agents: Sequence[str]) -> Wired:
    root, result = project.root, Wired([*dict.fromkeys(map(hosts.check_host, agents))], [], [])
    settings = [setting for name in result.agents for setting in WIRING[name].settings]
    if hosts.leads_to_agents_file(root, "GEMINI.md"):  # then Gemini would load it twice
        settings = [each for each in settings if each.value != wiring.GEMINI_CONTEXT]
    for file in dict.fromkeys(setting.file for setting in settings):
        _change(root, file, result, _with([each for each in settings if each.file == file]))
    if "codex" in result.agents:
        _change(root, wiring.CODEX_CONFIG, result, _with_codex_server)
    if "opencode" in result.agents:
        _change(root, wiring.OPENCODE_PLUGIN, result, lambda old: wiring.plugin() if _is_plugin(old) else old)
    _record(project, [*dict.fromkeys([*project.team_config.agents, *result.agents])])
    return result


def uninstall(project: Project) -> Wired:
    root, result = project.root, Wired(list(project.team_config.agents), [], [])
    settings = [setting for each in WIRING.values() for setting in each.settings]
    for file in dict.fromkeys(setting.file for setting in settings):
        _change(root, file, result, _without([each for each in settings if each.file == file]))
    _change(root, wiring.CODEX_CONFIG, result, _without_codex_server)
    _change(root, wiring.OPENCODE_PLUGIN, result, lambda old: "" if _is_plugin(old) else old)
    synced = owned.Owned(root).apply("", {}, check=False)
    _record(project, [])
    return Wired(
        result.agents, result.changed + synced.written + synced.removed, result.problems + synced.problems
    )


def _record(project: Project, agents: list[str]) -> None:
    if agents != list(project.team_config.agents):
        config.store(project.library.path("config.toml"), "agents", agents or None)


def _change(root: Path, name: str, result: Wired, edit: Callable[[str], str]) -> None:
    """A file that cannot be understood is named and left as it is."""
    try:
        path = inside(root, name)
        if path is None:
            raise BadFile("it leads outside the repository")
        old = files.read_text(path, _MAX_BYTES) if path.exists() else ""
        new = edit(old)
    except BadFile as error:
        result.problems.append(Problem(name, f"{error}, so it was not changed"))
        return
    if new != old:
        files.write(path, new) if new else owned.remove(root, path)
        result.changed.append(name)


def _is_hook(value: Any) -> bool:
    """One of ours, of any version, unless someone has put a hook of their own in its group."""
    handlers = value.get("hooks", [value]) if isinstance(value, dict) else None
    return bool(handlers) and all("&& lorebook hook " in json.dumps(handler) for handler in handlers or ())


def _with(settings: list[Setting]) -> Callable[[str], str]:
    return lambda text: reduce(_with_one, settings, text if text.strip("\ufeff \r\n") else _EMPTY)


def _with_one(text: str, setting: Setting) -> str:
    _, keys, value, as_item = setting
    if as_item:  # Codex trusts a hook by its text and position, so only one that is out of date is replaced.
        text = json_edit.remove(text, keys, lambda old: _is_hook(old) and old != value, True)
    return json_edit.add(text, keys, value, as_item)


def _without(settings: list[Setting]) -> Callable[[str], str]:
    def edit(text: str) -> str:
        if "lorebook" not in text:
            return text
        for _, keys, value, as_item in (each for each in settings if each.keys != ("version",)):
            text = json_edit.remove(text, keys, _is_hook if as_item else partial(operator.eq, value), as_item)
        return "" if json_edit.load(text) in ({}, {"version": 1}) and "/" not in text else text

    return edit


def _with_codex_server(text: str) -> str:
    server = wiring.CODEX_SERVER.replace("\n", "\r\n") if "\r\n" in text else wiring.CODEX_SERVER
    added = f"{text}{server[-2:] if chr(13) in server else chr(10)}{server}" if text else server
    try:
        if "lorebook" in tomllib.loads(text.removeprefix("\ufeff")).get("mcp_servers", {}):
            return text
        tomllib.loads(added.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise BadFile(f"the server cannot be added to it ({error})") from None
    return added


def _without_codex_server(text: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    before, found, after = text.partition(wiring.CODEX_SERVER.replace("\n", newline))
    # Keys that someone has added to the table would fall into the one above.
    if not found or (not after.lstrip().startswith("[") and after.strip()):
        return text
    return before.removesuffix(newline) + after


def _is_plugin(text: str) -> bool:
    return not text or text.startswith(_PLUGIN_MARK)
