"""What every request handler, or every test, does first."""

import re
from collections.abc import Iterator

from lorebook.conventions.model import Shares, Sighting, Source, every

_PARAMETERS = r"\((?:[^()]|\([^()]*+\)){0,400}+\)"
_MARKS = r"(?:[ \t]*+(?:@|#?\[)[\w.]++(?:" + _PARAMETERS + r")?\]?[ \t]*+\n){0,8}+"
_SIGNATURES = {
    "python": rf"[ \t]*+(?:async )?def \w+{_PARAMETERS}[^:\n]*+:",
    "ruby": r"[ \t]*+def .*",
}
_BRACED = (
    r"[ \t]*+(?!(?:if|for|while|switch|else|catch|foreach|match|when|guard|using|try)\b|\})"
    r"[^\n(;]{0,200}+\([^\n;{]{0,400}+(?:\n[^;{}]{0,400}+)?\{(?= *\n)"
)
_HANDLER = (
    r"http\.ResponseWriter|(?:gin|echo)\.Context|fiber\.Ctx|HttpServletRequest|HttpRequest\b|ApplicationCall"
    r"|[( ]_?req(?:uest)?\b[^,()]*, _?(?:res|reply|response)\b|def \w+\((?:self, )?request\b"
    r"|@\w+\.(?:route|get|post|put|patch|delete)\(|@(?:Get|Post|Put|Patch|Delete|Request)(?:Mapping)?\b"
    r"|\[(?:Http(?:Get|Post|Put|Patch|Delete)|Route\(|(?:get|post|put|patch|delete)\()"
    r"|(?:def|func|function|fn|fun) (?:handle_\w+|handle[A-Z]\w*|\w+(?:_h|H)andler)\("
)
_MAY_HANDLE = ("andle", "http.", "Http", "req", "Context", "Ctx", "Call", "@", "#[")
_ROUTING = r"(?i)(?:\w+\.|http)?(?:route|get|post|put|patch|delete|request|override)(?:mapping)?"
_AUTH = r"(?i)auth(?!or(?:s|_|$))|permi|login|access|current_?user|require_?(?:user|role|admin)|verify_?token"
_CALL = r"(?<![\w.>])(?!(?:if|for|func|function|return|not|while|switch)\b)([A-Za-z_$][\w.:>$-]{0,50})!?\("


def handlers(source: Source) -> Iterator[Sighting]:
    is_controller = re.search(r"(?i)controller\.(?:rb|php)$", source.path)
    if source.is_test or not (is_controller or _may_handle(source.code)):
        return
    code = source.code.partition("\n  private\n")[0]
    for found in re.finditer(rf"\n({_MARKS})({_SIGNATURES.get(source.language, _BRACED)})", code):
        marks, signature = found[1], found[2]
        is_action = is_controller and re.search(r"(?:def|public function) (?!_|initialize)", signature)
        if (is_action or re.search(_HANDLER, marks + signature)) and not _is_check(signature):
            yield (*_first_call(source, code[found.end() : found.end() + 400]), *_marks(marks))


def tests(source: Source) -> Iterator[Sighting]:
    if source.language == "go":
        for line in re.findall(r"\nfunc Test\w*\(t \*testing\.T\) \{\s*+(.*)", source.code):
            call = re.match(r"(?:defer )?([\w.]{1,50})\(.*\)$", line)
            yield f"tests start by calling {call[1]}" if call else ()


def decide(shares: Shares) -> list[str]:
    """The general wording is for handlers that check in several ways."""
    clear = every(shares)
    return [value for value in clear if not any(other.startswith(f"{value} (") for other in clear)]


def _may_handle(code: str) -> bool:
    return any(word in code for word in _MAY_HANDLE)


def _is_check(signature: str) -> bool:
    """The check takes a request too, but cannot be expected to call itself."""
    name = re.search(r"(\w+) ?(?:= (?:async )?)?\((?!\w+ \*?\w+\) \w+\()", signature)
    return bool(name and re.search(_AUTH, name[1]))


def _first_call(source: Source, body: str) -> list[str]:
    line = re.sub(r'\A\s*(?:r?""\s*|try ?[:{]\s*)*', "", body).partition("\n")[0]
    found = re.search(_CALL, line)
    if not found and source.language == "ruby":
        found = re.match(r"(?!end\b)([a-z_]{1,50}[!?]?)(?: [:@\w]|$)", line)
    if not found or line.startswith("return"):
        return []
    if re.search(_AUTH, found[1]) or _reads_credentials(source, line):
        general = "handlers start by checking authorization"
        return [general, f"{general} ({found[1]})"]
    return [f"handlers start by calling {found[1]}"]


def _reads_credentials(source: Source, line: str) -> bool:
    """The name of the header is in a string, which `line` no longer holds."""
    before, string, _ = line.partition('""')
    pattern = rf"""{re.escape(before)}['"](?i:authorization)['"]"""
    return bool(string and re.search(pattern, source.text))


def _marks(marks: str) -> set[str]:
    names = re.findall(r"(?m)^[ \t]*(@|#?\[)([\w.]{1,50})", marks)
    return {
        f"handlers are marked {sign}{name}{']' * (sign != '@')}"
        for sign, name in names
        if not re.fullmatch(_ROUTING, name)
    }
