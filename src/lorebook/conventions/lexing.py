"""Tells code from comments and strings. A parser would cost ten times as much, and style needs no tree."""

import re

from lorebook.conventions.model import SCRIPTS, Source
from lorebook.conventions.selection import is_test

_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_HASH = r"#[^\n]*"
_DOUBLE, _SINGLE = r'"(?:[^"\\\n]++|\\.)*+"', r"'(?:[^'\\\n]++|\\.)*+'"
_LONG_DOUBLE, _LONG_SINGLE = r'"(?:[^"\\]++|\\.)*+"', r"'(?:[^'\\]++|\\.)*+'"
_CHARACTER = r"'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"
_TRIPLE = r'""".*?(?:"""|\Z)'
_REGEX = r"/(?:(?<=[(,=:!]/)|(?<=[,=:~&|n] /))(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/"
_HEREDOC = r"""<<[<~-]['"]?(?P<tag>[A-Z_]+)\b.*?(?:\n[ \t]*(?P=tag)\b|\Z)"""
_USUAL = (_SLASHES, _TRIPLE, _DOUBLE, _CHARACTER)
_TOKENS = {
    "python": (_HASH, _TRIPLE, r"'''.*?(?:'''|\Z)", _DOUBLE, _SINGLE),
    **dict.fromkeys(SCRIPTS, (_SLASHES, _DOUBLE, _SINGLE, r"`(?:[^`\\]++|\\.)*+(?:`|\Z)", _REGEX)),
    "go": (*_USUAL, r"`[^`]*+(?:`|\Z)"),
    "rust": (_SLASHES, r'#(?<=r#)".*?(?:"#|\Z)', _LONG_DOUBLE, _CHARACTER),
    "csharp": (*_USUAL, r'@"(?:[^"]++|"")*+"'),
    "ruby": (_HASH, r"=(?<![^\n]=)begin.*?(?:\n=end|\Z)", _HEREDOC, _DOUBLE, _SINGLE, _REGEX),
    "php": (_SLASHES, r"#(?!\[)[^\n]*", _HEREDOC, _LONG_DOUBLE, _LONG_SINGLE),
}
_GAP = "\0"


def read(path: str, language: str, text: str, modules: tuple[str, ...]) -> Source:
    plain: list[str] = []
    code: list[str] = []
    strings: list[str] = []
    comments: list[str] = []
    done = 0
    for found in re.finditer("|".join(_TOKENS.get(language, _USUAL)), text, re.DOTALL):
        token, before, done = found[0], text[done : found.start()], found.end()
        is_comment = token.startswith(("//", "/*", "#", "=")) and not (language == "rust" and token[0] == "#")
        plain += before, _GAP if is_comment else token
        code += before, _GAP if is_comment else '""'
        if not (language in SCRIPTS and before.endswith("=") and not is_comment):  # a JSX attribute
            (comments if is_comment else strings).append(token)
    rest = text[done:]
    return Source(
        path, language, is_test(path), _join(plain, rest), _join(code, rest), strings, comments, modules
    )


def _join(parts: list[str], rest: str) -> str:
    """A line that held only a comment goes altogether, since blank lines part groups of imports."""
    return re.sub(rf"\n[ \t]*+{_GAP}(?=\n)", "", "".join(["\n", *parts, rest, "\n"])).replace(_GAP, "")
