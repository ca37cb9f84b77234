"""What formatters and linters are set to. Their files are searched as text: many are programs."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from lorebook.conventions import editorconfig
from lorebook.conventions.checkout import Checkout
from lorebook.conventions.model import SCRIPTS


class Setting(NamedTuple):
    value: str
    path: str


class _Tool(NamedTuple):
    files: str
    languages: tuple[str, ...]
    section: str
    """Finds the tool's part of the file."""
    options: dict[str, dict[str, str]]
    """For each key, patterns and the values that they mean. The first to match wins; `""` is the default."""


_ALL = r"(?s).+"
_PRETTIER = {
    "indent": {"useTabs=true": "tab", r"tabWidth=(\d)": r"\1 spaces"},
    "quotes": {"singleQuote=true": "single", "": "double"},
    "semicolons": {"semi=false": "no", "": "yes"},
}
_BIOME = {
    "indent": {"indentStyle=tab": "tab", r"indentWidth=(\d)": r"\1 spaces"},
    "quotes": {r"\bquoteStyle=(single|double)": r"\1"},
    "semicolons": {"semicolons=asNeeded": "no", "semicolons=always": "yes"},
}
_LEVEL = r"=\[\s*\w+,\s*"
_ESLINT = {
    "indent": {rf"indent{_LEVEL}tab": "tab", rf"indent{_LEVEL}(\d)": r"\1 spaces"},
    "quotes": {rf"(?<!-)quotes{_LEVEL}(single|double)": r"\1"},
    "semicolons": {rf"semi{_LEVEL}never": "no", rf"semi{_LEVEL}always": "yes"},
}
_RUFF = {
    "indent": {"indent-style=tab": "tab", r"indent-width=(\d)": r"\1 spaces"},
    "quotes": {"(?:quote-style|inline-quotes)=(single|double)": r"\1"},
}
_BLACK = {"quotes": {"skip.string.normalization=true": "", "": "double"}}
_RUSTFMT = {"indent": {"hard_tabs=true": "tab", r"tab_spaces=(\d)": r"\1 spaces", "": "4 spaces"}}
_CLANG = {"indent": {"UseTab=(?:Always|For|true)": "tab", r"\bIndentWidth=(\d)": r"\1 spaces"}}
_RUBOCOP = {
    "indent": {r"IndentationWidth=(?:Enabled=true\s+)?Width=(\d)": r"\1 spaces"},
    "quotes": {r"StringLiterals=(?:Enabled=true\s+)?EnforcedStyle=(single|double)": r"\1"},
}
_SWIFT = {"indent": {r"--indent tab|tabs=\d": "tab", r"(?:--indent |spaces=)(\d)": r"\1 spaces"}}
_PHPCS = {"indent": {"DisallowSpaceIndent": "tab", r"(?:ref|preset)=(?i:psr-?1?2)\b": "4 spaces"}}
_TOOLS = (
    _Tool(
        r"\.prettierrc[.\w]*|prettier\.config\.\w+", SCRIPTS, r"(?s)\A(?=.*=).+?(?=overrides|\Z)", _PRETTIER
    ),
    _Tool(r"package\.json", SCRIPTS, r"\bprettier=\{[^}]*", _PRETTIER),
    _Tool(r"biome\.jsonc?", SCRIPTS, _ALL, _BIOME),
    _Tool(r"\.eslintrc[.\w]*|eslint\.config\.\w+", SCRIPTS, _ALL, _ESLINT),
    _Tool(r"\.?ruff\.toml|pyproject\.toml|\.flake8|setup\.cfg", ("python",), _ALL, _RUFF),
    _Tool(r"pyproject\.toml", ("python",), r"(?s)\[tool\.black\].*?(?=\n\[|\Z)", _BLACK),
    _Tool(r"\.?rustfmt\.toml", ("rust",), _ALL, _RUSTFMT),
    _Tool(r"[._]clang-format", ("c", "cpp"), _ALL, _CLANG),
    _Tool(r"\.rubocop\.yml", ("ruby",), _ALL, _RUBOCOP),
    _Tool(r"\.swift-?format", ("swift",), _ALL, _SWIFT),
    _Tool(r"\.?phpcs\.xml(?:\.dist)?|pint\.json", ("php",), _ALL, _PHPCS),
)
_FILES = re.compile("|".join([*(tool.files for tool in _TOOLS), re.escape(editorconfig.NAME)]))
_KEYS = {key for tool in _TOOLS for key in tool.options}


class Settings:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self.paths = [path for path in checkout.paths if _FILES.fullmatch(path, path.rfind("/") + 1)]
        self._folders: dict[str, list[str]] = {}
        for path in self.paths:
            self._folders.setdefault(os.path.dirname(path), []).append(path)

    def stated(self, language: str, key: str, subtree: str, example: str) -> Setting | None:
        """What the subtree's own files say. A formatter overrides `.editorconfig`."""
        paths = self._folders.get(subtree, []) if key in _KEYS else []
        return next((each for each in self._statements(language, key, paths, example) if each.value), None)

    def _statements(self, language: str, key: str, paths: list[str], example: str) -> Iterator[Setting]:
        for tool in _TOOLS:
            if language in tool.languages and key in tool.options:
                for path in paths:
                    if re.fullmatch(tool.files, os.path.basename(path)):
                        yield Setting(_option(tool, key, self._checkout.text(path)), path)
        for path in paths:
            if key == "indent" and os.path.basename(path) == editorconfig.NAME:
                relative = example.removeprefix(path.removesuffix(editorconfig.NAME))
                yield Setting(editorconfig.indent(self._checkout.text(path), relative), path)


def _option(tool: _Tool, key: str, text: str) -> str:
    if section := re.search(tool.section, _flatten(text)):
        for pattern, value in tool.options[key].items():
            if found := re.search(pattern, section[0]):
                return found.expand(value)
    return ""


def _flatten(text: str) -> str:
    """JSON, YAML, TOML and JavaScript alike, as `name=value` with no quotes or comments."""
    bare = re.sub(r"""(?m)(?:^|[ \t])(?:#|//).*|["']""", "", text)
    return re.sub(r" ?[:=]\s*", "=", bare)
