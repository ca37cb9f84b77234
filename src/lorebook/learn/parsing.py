"""Parses two versions of some code, which may be whole files or fragments."""

import re
import textwrap

from lorebook.code import fragments, syntax
from lorebook.learn.model import NothingLearned
from lorebook.learn.trees import Node


def trees(before: str, after: str, language: str) -> tuple[Node, Node]:
    texts = [textwrap.dedent(each.removeprefix("\ufeff").replace("\r\n", "\n")) for each in (before, after)]
    if all(text.count("\n") < 40 for text in texts):  # a fragment may stop short, and needs its surroundings
        texts = [completed(text.strip("\n"), language) for text in texts]
        around = fragments.surround(texts[0], language)
        texts = [text.join(around) for text in texts]
    roots = [syntax.parse(text, language) for text in texts]
    old, new = (Node(root, language) for root in roots)
    errors = [{each.text() for each in root.find_all(kind="ERROR")} for root in roots]
    if errors[0] != errors[1] or any(len(each) > len(texts[0]) / 2 for each in errors[0]):
        raise NothingLearned(f"the code does not parse as {language}")
    return old, new


def completed(text: str, language: str) -> str:
    """A header without its body, as in `func F() {`, is given an empty one."""
    if language == "python" and re.fullmatch(r"(?:async )?(?:def|class) [^\n]*[^:\s]\s*", text):
        text = min(text, f"{text.rstrip()}: pass", key=lambda each: syntax.faults(each, language))
    if language == "python" and text.rstrip().endswith(":"):
        return f"{text} pass"
    return f"{text}\n}}" if text.rstrip().endswith("{") else text
