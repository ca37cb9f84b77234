"""Alembic's guards as Lorebook's: regexes, and its three queries on the syntax tree."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from lorebook.code import languages
from lorebook.entry import secrets
from lorebook.entry.model import Entry
from lorebook.formats.libraries import js_regex
from lorebook.formats.libraries.model import snake_case, take_text, without_blanks
from lorebook.guard.compiler import compile_guard
from lorebook.guard.model import SEVERITIES
from lorebook.guard.specs import MAX_LENGTH, BadGuard

Rule = dict[str, Any]


class Grammar(NamedTuple):
    """A language's kinds of node, each a list of names."""

    calls: str
    classes: str
    functions: str
    bases: str


_SCRIPT = Grammar(
    "call_expression new_expression",
    "class_declaration",
    "function_declaration method_definition variable_declarator",
    "class_heritage",
)
_TYPESCRIPT = _SCRIPT._replace(classes="class_declaration abstract_class_declaration")
_GRAMMARS = {
    "python": Grammar("call", "class_definition", "function_definition", "argument_list"),
    "javascript": _SCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "swift": Grammar(
        "call_expression",
        "class_declaration",
        "function_declaration init_declaration deinit_declaration",
        "inheritance_specifier",
    ),
    "java": Grammar(
        "method_invocation object_creation_expression",
        "class_declaration enum_declaration record_declaration",
        "method_declaration constructor_declaration",
        "superclass super_interfaces",
    ),
    "kotlin": Grammar(
        "call_expression",
        "class_declaration object_declaration",
        "function_declaration",
        "delegation_specifier",
    ),
    "csharp": Grammar(
        "invocation_expression object_creation_expression",
        "class_declaration struct_declaration",
        "method_declaration constructor_declaration",
        "base_list",
    ),
    "dart": Grammar(
        "call_expression",
        "class_declaration",
        "method_declaration function_declaration",
        "superclass interfaces",
    ),
    "go": Grammar("call_expression", "method_declaration", "function_declaration method_declaration", ""),
    "rust": Grammar("call_expression macro_invocation", "impl_item", "function_item", ""),
}


class Guards(NamedTuple):
    working: list[dict[str, Any]]
    originals: list[Any]
    """Each guard that its translation does not wholly repeat, or that has none."""
    faults: list[str]


def translate(given: Any, language: str, lifecycle: Any) -> Guards:
    guards = Guards([], [], [])
    for number, original in enumerate(without_blanks(given if isinstance(given, list) else [given]), 1):
        rest = {snake_case(key): original[key] for key in original} if isinstance(original, dict) else {}
        try:
            guards.working.append(_guard(rest, language, lifecycle == "decaying"))
        except BadGuard as error:
            guards.faults.append(f"guard {number} is kept as data and will not run, because {error}")
            guards.originals.append(original)
        else:
            guards.originals.extend([original] if rest else [])
    return guards


def _guard(rest: dict[str, Any], language: str, decaying: bool) -> dict[str, Any]:
    """Takes out of `rest` what the result repeats exactly."""
    is_query = (take_text(rest, "type") or ("ast" if "ast_query" in rest else "regex")) == "ast"
    spec = (
        _query(rest.get("ast_query"), languages.canonical(language)) if is_query else _regex(rest, language)
    )
    if secrets.redact_all(spec) != spec:
        raise BadGuard("it holds what looks like a secret")
    severity = str(rest.get("severity")).lower()
    # Alembic reports the errors of a decaying entry as warnings.
    spec["severity"] = severity if severity in SEVERITIES[decaying:] else "warning"
    if rest.get("severity") == spec["severity"]:
        del rest["severity"]
    # The suggestion is prose, so it must never become a `fix`, which replaces code.
    if message := " — ".join(filter(None, (take_text(rest, "message"), take_text(rest, "fix_suggestion")))):
        spec["message"] = message
    guard, fault = compile_guard(spec, Entry("", "", "principle", {}, ""))
    if not guard:
        raise BadGuard(fault)
    return spec


def _regex(rest: dict[str, Any], language: str) -> dict[str, Any]:
    pattern = rest.get("pattern")
    if not isinstance(pattern, str) or len(pattern) > MAX_LENGTH // 10:
        raise BadGuard(f"it needs a pattern of at most {MAX_LENGTH // 10:,} characters")
    regex = js_regex.to_re2(pattern)
    if regex == pattern:
        del rest["pattern"]
    if re.fullmatch(r"(?i)obj(?:ective)?[-_ ]?c", language):
        return {"language": "text", "paths": ["*.{m,mm,h}"], "regex": regex}
    return {"language": languages.canonical(language) or "text", "regex": regex}


def _query(query: Any, language: str) -> dict[str, Any]:
    name = query.get("queryType") if isinstance(query, dict) else None
    if not isinstance(name, str) or name not in _QUERIES:
        raise BadGuard(f"its query is none of {', '.join(_QUERIES)}")
    build, *names = _QUERIES[name]
    given = query.get("params")
    first, second = (take_text(dict(given), each) if isinstance(given, dict) else "" for each in names)
    if not first or not second:
        raise BadGuard(f"{name} needs {' and '.join(names)}")
    if language not in _GRAMMARS:
        raise BadGuard(f"{name} cannot be run on {language or 'an entry that has no language'}")
    return {"language": language, "rule": build(language, first, second)}


def _kinds(names: str) -> Rule:
    kinds = [{"kind": name} for name in dict.fromkeys(names.split())]
    return kinds[0] if len(kinds) == 1 else {"any": kinds}


def _whole_word(text: str) -> str:
    return (
        r"\b" * bool(re.match(r"(?a)\w", text)) + _literal(text) + r"\b" * bool(re.search(r"(?a)\w$", text))
    )


def _literal(text: str) -> str:
    return re.sub(r"[][\\.+*?(){}|^$]", r"\\\g<0>", text)


def _within(language: str, kinds: str, name: str) -> Rule:
    """Inside a declaration that has this name."""
    word = _literal(name)
    # Go names a method's type in its receiver, and Dart a function in its signature.
    regex = {"go": rf"^{word}$|^\(\w* ?\*?{word}\)$", "dart": rf"^(?:[\w<>?, ]+ )?{word}(?:\([^;]*\))?$"}
    return _kinds(kinds) | {"has": {"regex": regex.get(language, rf"^{word}(?:<.*>)?$")}, "stopBy": "end"}


def _call_through(language: str, api: str, wrapper: str) -> Rule:
    grammar = _GRAMMARS[language]
    # The name must be in what is called, not in an argument. Of a chain, only the first such call counts.
    call = _kinds(grammar.calls) | {"regex": rf"""^(?:[^("'{{]|\([^()]*\))*{_whole_word(api)}"""}
    excused = [{"has": call | {"stopBy": "end"}}, {"inside": _within(language, grammar.classes, wrapper)}]
    return call | {"not": {"any": excused}}


def _not_in_context(language: str, text: str, context: str) -> Rule:
    """The context is the name of a function or a class, or a keyword of its declaration, such as `async`."""
    grammar, regex = _GRAMMARS[language], _whole_word(text)
    comment = "^#" if language == "python" else r"^/[/*]"
    return {
        "regex": regex,
        "not": {"any": [{"has": {"regex": regex}}, {"regex": comment}]},
        "inside": _within(language, f"{grammar.classes} {grammar.functions}", context),
    }


def _conform(language: str, name: str, protocol: str) -> Rule:
    grammar, named = _GRAMMARS[language], {"regex": f"^{_literal(name)}$"}
    if not grammar.bases:
        raise BadGuard(f"a type in {language} does not list what it conforms to")
    conforms = {"has": _kinds(grammar.bases) | {"regex": _whole_word(protocol)}}
    if language != "swift":
        return _kinds(grammar.classes) | {"has": named, "not": conforms}
    extension = {"all": [{"has": named}, conforms], "stopBy": "end"}
    return _kinds(grammar.classes) | {
        "has": named | {"kind": "type_identifier"},
        "not": {"any": [conforms, {"precedes": extension}, {"follows": extension}]},
    }


_QUERIES: dict[str, tuple[Callable[[str, str, str], Rule], str, str]] = {
    "mustCallThrough": (_call_through, "targetAPI", "wrapperClass"),
    "mustNotUseInContext": (_not_in_context, "pattern", "forbiddenContext"),
    "mustConformToProtocol": (_conform, "className", "protocolName"),
}
