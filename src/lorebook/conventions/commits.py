"""How the subjects of recent commits are written."""

import re

from lorebook.code import git
from lorebook.conventions.checkout import Checkout
from lorebook.conventions.model import Convention, leader
from lorebook.conventions.tally import EXAMPLES

_READ, _COUNTED, _NEEDS = 300, 100, 5
_CLEAR, _CLEAR_IF_STATED = 0.75, 0.45
_TYPES = "feat|fix|docs?|style|refactor|perf|tests?|build|ci|chore|revert|deps|release"
_STYLES = {
    "conventional": rf"(?:{_TYPES})(?:\([^)]*\))?!?: |[a-z]+\([^)]*\)!?: ",
    "area prefix": r"[a-z][\w./, -]{0,30}: |\[[^\]]+\] ",
    "capitalized": r"[A-Z]",
    "lowercase": r"[a-z]",
}
_AUTOMATIC = r'(?i:[^\t]*(?:\bbot\b|dependabot|renovate|github.actions))|.*\t(?:Merge |Revert "|fixup! |v?\d)'
_GUIDES = re.compile(
    r"(?i)(?:\.github/|docs/)?(?:contributing|pull_request_template|\.?commitlint|\.cz\b)[\w.]*"
)


def detect(checkout: Checkout) -> list[Convention]:
    styled = [(style, subject) for subject in _subjects(checkout) if (style := _style(subject))][:_COUNTED]
    if len(styled) < _NEEDS:
        return []
    styles = [style for style, _ in styled]
    shares = {style: styles.count(style) / len(styles) for style in _STYLES}
    guide = _guide(checkout) if leader(shares, _CLEAR_IF_STATED) == ["conventional"] else ""
    return [
        Convention(
            None,
            "commit_style",
            value,
            round(shares[value], 2),
            len(styled),
            [subject for style, subject in styled if style == value][:EXAMPLES],
            "",
            guide or "code",
        )
        for value in leader(shares, _CLEAR_IF_STATED if guide else _CLEAR)
    ]


def _subjects(checkout: Checkout) -> list[str]:
    options = "--no-merges", "--no-show-signature", f"-n{_READ}", "--format=%an%x09%<(200,trunc)%s"
    try:
        lines = git.run(checkout.project.root, "log", *options).decode(errors="replace").split("\n")
    except git.GitError:
        return []
    return [line.partition("\t")[2].strip() for line in lines if not re.match(_AUTOMATIC, line)]


def _style(subject: str) -> str:
    return next((style for style, pattern in _STYLES.items() if re.match(pattern, subject)), "")


def _guide(checkout: Checkout) -> str:
    """The file that asks for conventional commits. Such a rule is followed loosely, but is still the rule."""
    asks = r"(?i)conventional[ -]?commit|config-conventional"
    guides = filter(_GUIDES.fullmatch, checkout.listed)
    return next((path for path in guides if re.search(asks, checkout.text(path))), "")
