"""The case of the names of functions, types and files. One word in lower case fits most, so it is no sign."""

import os
import re
from collections.abc import Iterable

from lorebook.conventions.model import OTHER, SCRIPTS, Source

_CASES = {
    "snake_case": r"[a-z][a-z0-9]*(?:_+[a-z0-9]+)+",
    "kebab-case": r"[a-z][a-z0-9]*(?:-[a-z0-9]+)+",
    "camelCase": r"[a-z][a-z0-9]*[A-Z][a-zA-Z0-9]*",
    "PascalCase": r"[A-Z][A-Z0-9]*[a-z][a-zA-Z0-9]*",
}
_NO_SIGN = r"[a-z0-9]*|[A-Z0-9_]*|\d.*|.*[^\w-].*|.*[^ -~].*"
_METHOD = r"\n[ \t]*+(?:public|private|protected|internal|static)\b[^\n=(]* (\w++)(?:<[\w, ]+>)?\("
_FUNCTIONS = {
    **dict.fromkeys(("python", "ruby"), r"def (?:self\.)?(\w+)"),
    **dict.fromkeys(
        SCRIPTS,
        r"function\*? (\w+)|const (\w+) = (?:async )?(?:\([^()]*+\)(?::[^=\n]*+)?|\w+) ?=>"
        r"|\n[ \t]++(?:(?:async|static|public|private|protected) )*+#?(\w++) ?\([^()\n]*+\)[^\n(=]*\{\n",
    ),
    "go": r"\nfunc (?:\([^)]*\) )?(\w+)",
    "rust": r"fn (\w+)",
    "kotlin": r"fun (?:<[^>\n]*> )?(?:[\w<>?]+\.)*(\w+)\(",
    "swift": r"func (\w+)",
    "php": r"function &?(\w+) ?\(",
    **dict.fromkeys(("java", "csharp"), _METHOD),
    **dict.fromkeys(("c", "cpp"), r"\n[ \t]{0,4}\w[^\n=(;]*[ *&:](\w++)\([^(){};]*+\)[\w\s]*+\{"),
}
_DECLARED = r"\n[ \t]*+(?:[a-z()]++ ){0,4}?(?:class|struct|interface|enum|trait|protocol|record|type)"
_TYPES = _DECLARED + r" (?:class )?(\w++)(?! ?[*&,;)])"
_FORCED = r"^test_|(?:[_-](?:test|spec|unittest|linux|windows|darwin|unix|amd64|arm64))+$"
"""Parts of a file's name that a tool dictates."""


def functions(source: Source) -> list[str]:
    if source.is_test:
        return []
    names = [found[found.lastindex or 0] for found in re.finditer(_FUNCTIONS[source.language], source.code)]
    constructors = {*re.findall(_TYPES, source.code), _stem(source)}
    cases = _cases(source, (name for name in names if name not in constructors or name[0].islower()))
    return [case for case in cases if case != "PascalCase" or not _has_components(source)]


def types(source: Source) -> list[str]:
    return _cases(source, re.findall(_TYPES, source.code))


def file(source: Source) -> list[str]:
    case = _case(re.sub(_FORCED, "", _stem(source)))
    is_component = case == "PascalCase" and source.language in SCRIPTS and _has_components(source)
    return [case] if case and not is_component else []


def _stem(source: Source) -> str:
    return os.path.basename(source.path).partition(".")[0]


def _has_components(source: Source) -> bool:
    """React and Compose demand a capital, whatever other functions are called."""
    is_jsx = source.language in SCRIPTS and (source.path.endswith("x") or "/>" in source.code)
    return is_jsx or "@Composable" in source.code


def _cases(source: Source, names: Iterable[str]) -> list[str]:
    cases = filter(None, map(_case, dict.fromkeys(names)))
    is_go = source.language == "go"
    return ["MixedCaps" if is_go and case in ("camelCase", "PascalCase") else case for case in cases]


def _case(name: str) -> str:
    name = name.strip("_")
    if re.fullmatch(_NO_SIGN, name):
        return ""
    return next((case for case, pattern in _CASES.items() if re.fullmatch(pattern, name)), OTHER)
