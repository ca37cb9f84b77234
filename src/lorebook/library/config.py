"""Settings: the project's config.toml, with the user's own laid over it."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from lorebook.entry.types import TYPES
from lorebook.errors import BadFile, LorebookError
from lorebook.library import files

FORMAT = 1
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "none"
BUDGETS = {"start": 1200, "prompt": 600, "tool": 400, "failure": 400, "edit": 400, "stop": 150}
DECAY = {name: each.decay for name, each in TYPES.items()}
_LONG_KEY = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+){40}"""

TEMPLATE = f"""\
format = {FORMAT}

# Roles whose entries are in play beside base. With none named, all are.
# roles = ["backend"]

# Files and folders of Markdown to search where they are.
# docs = ["docs", "CONTRIBUTING.md"]

# Tokens that an agent may be given at each moment.
# [budgets]
# start = {BUDGETS["start"]}
"""


class Config(NamedTuple):
    format: int = FORMAT
    roles: tuple[str, ...] = ()
    model: str = DEFAULT_MODEL
    agents: tuple[str, ...] = ()
    docs: tuple[str, ...] = ()
    budgets: dict[str, int] = BUDGETS
    decay: dict[str, float] = DECAY
    unknown: tuple[str, ...] = ()
    """Keys that mean nothing to this version; `status` names them, since most are slips."""


def load(path: Path) -> Config:
    return parse((path, read(path)))


def read(path: Path) -> str:
    """Empty if there is no such file."""
    try:
        if path.parent.name == ".lorebook" and (path.is_symlink() or path.parent.is_symlink()):
            raise BadFile("it is a link, and links in a repository are not followed")
        return files.read_text(path).removeprefix("\ufeff")
    except files.Gone:
        return ""
    except BadFile as error:
        raise LorebookError(f"{path}: {error}.") from None


@lru_cache(maxsize=32)
def parse(*texts: tuple[Path, str]) -> Config:
    """Each file with its text. A later one overrides an earlier."""
    config = Config()
    for path, text in texts:
        try:
            config = _overlay(config, toml(text))
        except ValueError as error:
            raise LorebookError(f"{path}: {error}.") from None
    return config


def toml(text: str) -> dict[str, Any]:
    """Raises `ValueError` for whatever cannot be read."""
    import re
    import tomllib

    # The parser's memory grows with the square of a dotted key's length.
    if text.count(".") < 100 or not re.search(_LONG_KEY, text):
        with suppress(RecursionError):
            return tomllib.loads(text.removeprefix("\ufeff"))
    raise ValueError("it is nested too deeply")


def store(path: Path, key: str, value: Any) -> None:
    files.write(path, edited(read(path), key, value))


def edited(text: str, key: str, value: Any) -> str:
    """With one key set, or for None removed, and the comments and layout kept."""
    import tomlkit

    settings = tomlkit.parse(text)
    if value is None:
        settings.pop(key, None)
    else:
        settings[key] = value
    return tomlkit.dumps(settings)


def _overlay(config: Config, settings: dict[str, Any]) -> Config:
    changes: dict[str, Any] = {}
    unknown = list(config.unknown)
    for key, value in settings.items():
        name = key.lower()
        default = getattr(config, name) if name in Config._fields[:-1] else None
        if default is None:
            unknown.append(key)
        elif isinstance(default, dict):
            changes[name] = default | _numbers(name, value)
            unknown += [f"{key}.{each}" for each in changes[name] if each not in default]
        else:
            changes[name] = _like(default, name, value)
    if changes.get("format", FORMAT) > FORMAT:
        raise ValueError(f"format {changes['format']} needs a newer Lorebook; this one reads format {FORMAT}")
    return config._replace(**changes, unknown=tuple(unknown))


def _numbers(name: str, table: Any) -> dict[str, float]:
    if not isinstance(table, dict):
        raise ValueError(f"`{name}` must be a table, as in [{name}]")
    for key, value in table.items():
        if type(value) not in (int, float) or not 0 <= value < 1e9:
            raise ValueError(f"`{name}.{key}` must be a number, zero or more")
    return {key.lower(): value for key, value in table.items()}


def _like(default: Any, name: str, value: Any) -> Any:
    if isinstance(default, tuple):
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise ValueError(f"`{name}` must be a list of texts")
        return tuple(items)
    if type(value) is not type(default):
        raise ValueError(f"`{name}` must be {'text' if isinstance(default, str) else 'a whole number'}")
    return value
