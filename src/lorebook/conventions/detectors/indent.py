"""The step into a block. Continuation lines are indented by other rules, so they are not looked at."""

import re
from collections import Counter

from lorebook.conventions.model import Source

_OPENERS = {
    "python": r"(?:def|class|if|for|while|with|try|else|elif|async)\b.*: *",
    "ruby": r"(?:(?:def|class|module|if|unless)\b.*(?<![,(&|])|.* do(?: \|.*)?)",
}


def look(source: Source) -> list[str]:
    opener = _OPENERS.get(source.language, r".*\{ *")
    blocks = re.findall(
        rf"\n([ \t]*+){opener}(?=\n+\1([ \t]++)(?!\n|(?:public|private|protected):))", source.code
    )
    steps = Counter("tab" if "\t" in step else f"{len(step)} spaces" for _, step in blocks)
    return [step.replace("1 spaces", "1 space") for step, _ in steps.most_common(1)]
