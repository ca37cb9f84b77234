"""Makes a guard that is ready to run from its specification."""

import re
from typing import Any, NamedTuple

from lorebook.code import globs, languages
from lorebook.entry.model import Entry
from lorebook.entry.values import split_list
from lorebook.guard import callees, patterns, proving, rewriting, search, specs
from lorebook.guard.model import Guard
from lorebook.guard.specs import BadGuard, Spec, examples

_TEXT_FILES = """
sql toml vue svelte astro xml proto graphql ini cfg env txt rst scss less r pl m mm gradle ps1
dockerfile makefile
"""


class Compiled(NamedTuple):
    guard: Guard | None
    fault: str = ""
    """Why the guard cannot run or, if it can, why its fix was dropped."""


def compile_guard(spec: Spec, entry: Entry) -> Compiled:
    try:
        guard = _build(spec, entry)
    except BadGuard as error:
        return Compiled(None, str(error))
    fault = proving.fix_fault(guard, examples(spec, "bad")) if guard.fix is not None else ""
    return Compiled(guard._replace(fix=None) if fault else guard, fault)


def _build(spec: Spec, entry: Entry) -> Guard:
    specs.check_shape(spec)
    severity = specs.severity(spec)
    paths = specs.items(spec, "paths") or entry.items("paths")
    fix = None if spec.get("fix") is None else specs.text(spec, "fix").rstrip("\n")
    # In YAML's double quotes, `\b` is a backspace.
    regex = specs.text(spec, "regex").rstrip("\n").replace("\b", "\\b")
    reach = globs.translate(paths), globs.translate(specs.items(spec, "except"))
    guard = Guard(entry.id, severity, specs.text(spec, "message"), [], {}, [[]], regex, fix, *reach)
    named = [
        languages.canonical(name)
        for name in specs.items(spec, "language") or split_list(entry.text("language"))
    ]
    if guard.regex:
        if unknown := [
            name for name in named if name not in (*languages.EXTENSIONS, *_TEXT_FILES.split(), "text")
        ]:
            raise BadGuard(f"the language {unknown[0]} is not known; give `paths` instead")
        return _regex_guard(guard._replace(languages=[] if "text" in named else _with_dialects(named)), spec)
    return _syntax_guard(guard, spec, named or _implied(paths))


def _implied(paths: list[str]) -> list[str]:
    endings = (ending for path in paths for ending in re.split(r"[{},]", path.rpartition(".")[2]))
    return [*dict.fromkeys(filter(None, (languages.of_path(f"x.{ending}") for ending in endings)))]


def _with_dialects(named: list[str]) -> list[str]:
    return [*dict.fromkeys([*named, *(["tsx"] if "typescript" in named else [])])]


def _regex_guard(guard: Guard, spec: Spec) -> Guard:
    try:
        search.regex(guard.regex)
    except ValueError as error:
        raise BadGuard(
            f"the regex is not valid in RE2, which has no lookaround or backreferences: {error}"
        ) from None
    proving.on_examples(lambda code: bool(search.regex_matches(guard, code)), spec)
    return guard


def _syntax_guard(guard: Guard, spec: Spec, named: list[str]) -> Guard:
    if not named:
        raise BadGuard("it needs a `language`")
    if unknown := [name for name in named if name not in languages.EXTENSIONS]:
        raise BadGuard(f"the language {unknown[0]} cannot be parsed; use a `regex`")
    configs, faults = {}, []
    for language in _with_dialects(named):
        try:
            configs[language] = _config(spec, language)
        except BadGuard as error:
            faults += [error] if language in named else []
    # A pattern with JSX in it is TypeScript to its writer, though only .tsx files can hold it.
    if faults and not (named == ["typescript"] and configs):
        raise faults[0]
    pattern = spec.get("pattern")
    rule = {"pattern": pattern} if pattern else specs.ast_grep_parts(spec)["rule"]
    first = next(iter(configs))
    return guard._replace(
        languages=list(configs),
        configs=configs,
        words=patterns.needed_words(rule),
        pattern=patterns.natural(pattern, first) if isinstance(pattern, str) else "",
        whole=specs.is_whole(spec),
        needs=specs.items(spec, "needs"),
        shapes=["".join(each.split()) for each in examples(spec, "arguments")],
        wrappers=_wrappers(spec),
        fix_is_loose=bool(guard.fix and re.search(rewriting.LOOSE, str(patterns.kind_of(guard.fix, first)))),
    )


def _wrappers(spec: Spec) -> list[str]:
    """What a pattern's fix calls in its place or, failing that, what a `good` example of one line does."""
    if not isinstance(pattern := spec.get("pattern"), str):
        return []
    if fix := specs.text(spec, "fix"):
        return callees.introduced(pattern, fix)
    bad, good = ("".join(examples(spec, key)[:1]) for key in ("bad", "good"))
    return callees.introduced(f"{pattern} {bad}", good)[:1] if "\n" not in good else []


def _config(spec: Spec, language: str) -> dict[str, Any]:
    parts = specs.ast_grep_parts(spec)
    if isinstance(spec.get("pattern"), dict):
        parts["rule"] = {"pattern": spec["pattern"]}
    try:
        config: dict[str, Any] = patterns.adapt(parts, language)
    except TypeError:
        raise BadGuard("the rule is not valid: `all` must be a list") from None
    if "rule" not in config:
        config["rule"] = proving.best_reading(
            patterns.natural(specs.text(spec, "pattern"), language), config, examples(spec, "bad"), language
        )
    if spec.get("where"):
        config["rule"] = {"all": [config["rule"], patterns.adapt(spec["where"], language)]}
    whole = specs.text(spec, "pattern") if specs.is_whole(spec) else ""
    proving.on_examples(lambda code: proving.finds(config, code, language, whole), spec)
    proving.finds(config, "", language)  # so that a rule with no example is at least valid
    return config
