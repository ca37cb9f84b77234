"""Takes credentials out of text before it is stored.

The table holds shapes that are rarely anything else. RE2 keeps the search linear on any input.
"""

from functools import lru_cache
from typing import Any

import re2

_SECRET_NAME = (
    r"(?i:pass(?:word|wd|phrase)|_pass|secret(?:_key_base)?|token"
    r"|(?:api|access|private|secret|account)[ _-]?key|;pwd|密码|密钥|口令|令牌)"
)

# In JSON and in logs, a line break or a quote beside a secret is spelt with a backslash.
_START = r"(?:\b|_|\\[nrt])"
_QUOTE = r"""\\*["'`]"""
_ASSIGNED = r"[ \t]*(?::=|=>|: ?(?:str|[Ss]tring) ?=|[:=：是])"

# Each pattern's one group is the part to hide.
_SHAPES = {
    "private-key": r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
    r"(?:(?s:.*?)-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|(?:\s+[A-Za-z0-9+/=]{16,})+))",
    "github-token": r"(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,})",
    "gitlab-token": r"(gl(?:pat|rt|dt|ptt)-[\w-]{20,})",
    "api-key": _START
    + r"(sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|sk-[A-Za-z0-9]{20,}|(?:gsk_|xai-)\w{40,})",
    "aws-key": _START + r"((?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16})\b",
    "google-key": _START + r"(AIza[\w-]{30,}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{24,})",
    "slack-token": _START + r"(xox[abeprs]-[A-Za-z0-9-]{10,}|xapp-\d-[A-Za-z0-9-]{10,})",
    "webhook": r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
    "stripe-key": _START + r"([sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9]{24,})",
    "registry-token": _START
    + r"(npm_[A-Za-z0-9]{30,}|pypi-[\w-]{50,}|hf_[A-Za-z0-9]{30,}|dckr_pat_[\w-]{20,})",
    "service-token": _START
    + r"(SG\.[\w-]{16,}\.[\w-]{16,}|(?:shpat|dop_v1|lin_api)_\w{30,}|hvs\.[\w-]{24,})",
    "jwt": _START + r"(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})",
}

# These places also hold placeholders and code, so what is found there must look made up by no one.
_PLACES = {
    "password": r"[a-z][a-z0-9+]*://[^\s/:@]*:([^\s/]{3,})@",
    "quoted-password": rf"""(?i:password|passwd)(?:{_QUOTE})?{_ASSIGNED}[ \t]*\\*["']"""
    r"""([^\s"']{7,}[^\s"'\\])\\*["']""",
    "login": r"\b(?:mysql\w*|mariadb)\b[^\n|;&]*[ \t]-p[\"']?([^\s\"'`]{4,})",
    "cookie": r"(?i:cookie:[^\n]*?\b[\w.-]*(?:sess|sid|auth)[\w.-]*=)([\w%.+/:-]{12,}=*)",
    "setting": rf"<\w*{_SECRET_NAME}>([^\s<]{{8,}})</",
    "credential": r"(?:(?i:bearer|authorization:\s*(?:basic|token))\s+|\s(?:-u|--user) [\w.@-]+:)"
    r"([\w.~+/-]{8,}=*)",
    "secret": rf"(?:{_SECRET_NAME}(?:{_QUOTE}|\*)*{_ASSIGNED}[ \t*]*|--{_SECRET_NAME} )(?:{_QUOTE})?"
    r"""([^\s"'`,;=\p{Han}][^\s"'`,;，。\p{Han}]{6,}[^\s"'`,;，。\p{Han}\\])""",
}
_PLACEHOLDER = re2.compile(
    r"(?i)^[$%<{\[*]|[(\[{<]|\.\.\.|xxx|your|example|placeholder|changeme|^(?:pass(?:word)?|pwd|secret|postgres|root|guest|admin|test|dev)$"
    r"|^\[?redacted"
)
_CODE = re2.compile(
    r"^[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+[)!]*$|^[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|^(?:[a-z]+\d{0,3}[_-])+[a-z]+\d{0,3}$"
)
_PATTERNS = {name: re2.compile(pattern) for name, pattern in (_SHAPES | _PLACES).items()}
_ANY = re2.compile("|".join((_SHAPES | _PLACES).values()))


@lru_cache(maxsize=2000)
def _may_hold_one(short: str) -> bool:
    """The same keys and values come again in every file of a library."""
    return bool(_ANY.search(short))


def redact(text: str) -> str:
    # A lone surrogate, as in an argument that was not UTF-8, can be neither searched nor stored.
    text = text.encode(errors="replace").decode()
    if not (_may_hold_one(text) if len(text) < 100 else _ANY.search(text)):
        return text
    for name, pattern in _PATTERNS.items():
        kept, done = [], 0
        for match in pattern.finditer(text):
            if name in _SHAPES or _is_secret(name, match.group(1)):
                kept.append(text[done : match.start(1)])
                done = match.end(1)
        text = f"[REDACTED {name}]".join([*kept, text[done:]])
    return text


def redact_all(value: Any) -> Any:
    """`value` with every text in it redacted. Fields are cleaned before they become YAML."""
    if isinstance(value, dict):
        return {redact_all(key): _under(key, redact_all(item)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_all(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def _under(key: Any, item: Any) -> Any:
    """A value may be known for a secret only by its key."""
    is_secret = (
        isinstance(item, str)
        and not any(map(str.isspace, item))
        and redact(f"{key}: {item}") != f"{key}: {item}"
    )
    return "[REDACTED secret]" if is_secret else item


def _is_secret(name: str, value: str) -> bool:
    if _PLACEHOLDER.search(value):
        return False
    if name in ("password", "login") or (name == "quoted-password" and not value.isidentifier()):
        return True
    random = any(map(str.isdigit, value)) or (len(value) > 30 and "_" not in value and "-" not in value)
    return random and any(map(str.isalpha, value)) and not _CODE.search(value)
