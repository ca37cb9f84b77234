"""The checks that need only the entry itself: its fields, then its content.

Each message says how to mend the entry, because an agent acts on it with nothing else to go by.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from lorebook.entry import markdown
from lorebook.entry.model import Entry
from lorebook.entry.spec import FIELDS, Writer

SUBSTANTIAL_BODY = 120
"""In bytes of UTF-8, which gives a Chinese character the weight of three letters."""
MAX_TITLE = 200

_VAGUE_WORDS = """
a an the and of for on about some my our new misc miscellaneous general generic common important useful note
notes tip tips rule rules guideline guidelines best good practice practices pattern patterns lesson lessons
learned convention conventions code coding style standard standards fix bug bugs error errors handling issue
problem update todo untitled test tests testing overview introduction summary design singleton factory
observer mvc mvvm
"""
_VAGUE_CHINESE = "最佳实践|注意事项|规范|规则|笔记|总结|模式|经验|问题|代码|通用|单例|工厂|观察者"
_STRING_OR_COMMENT = r"""(?<!\\)(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')|(?:^|\s)(?://|# ).*"""


class Issue(NamedTuple):
    severity: Literal["error", "warning"]
    check: str
    message: str


def issue(writer: Writer, check: str, message: str) -> Issue:
    """What stops an agent only advises a person, who may know better."""
    return Issue("error" if writer == "agent" else "warning", check, message)


def check_fields(entry: Entry, writer: Writer) -> Iterator[Issue]:
    for fault in entry.faults:
        yield Issue("error", "field", fault)
    given = entry.fields | {"title": entry.title.strip(), "body": entry.body, "type": entry.type}
    # Where there is no code to cite, the experience or source that a lesson came from is its evidence.
    given.setdefault("sources", entry.relations.get("distilled_from"))
    for name, field in FIELDS.items():
        level = field.level(writer, entry.kind)
        unread = any(fault.startswith(f"`{name}`") for fault in entry.faults)
        if level != "optional" and not given.get(name) and not unread:
            yield Issue(
                "error" if level == "required" else "warning", "missing", f"Add `{name}`: {field.rule}"
            )
    if len(entry.title) > MAX_TITLE:
        yield Issue(
            "error", "field", f"Shorten the title to {MAX_TITLE} characters; put the rest in the body."
        )


def check_content(entry: Entry, writer: Writer) -> Iterator[Issue]:
    if entry.title and is_generic(entry.title):
        advice = 'Say the lesson itself, as in "Send HTTP through net.client".'
        yield issue(writer, "generic-title", f'The title "{entry.title}" would fit any project. {advice}')
    is_shown = writer == "person" and "guards" in entry.fields  # a guard says exactly what is meant
    if entry.body and is_thin(entry.body) and entry.family != "question" and not is_shown:
        advice = "The body is thin. Say what happens and why it matters here, and add an example."
        yield issue(writer if entry.kind != "fact" else "person", "thin-body", advice)
    for fence in markdown.fences(entry.body):
        if cause := _cut(fence):
            yield issue(writer, "cut-code", f"A code block {cause}. Quote a whole statement or function.")


def is_generic(title: str) -> bool:
    words = re.findall(r"\w+", re.sub(_VAGUE_CHINESE, " ", title.lower()))
    return set(words) <= set(_VAGUE_WORDS.split())


def is_thin(body: str) -> bool:
    # Distinct words only, so that padding by repetition gains nothing.
    return len(" ".join(set(body.split())).encode()) < SUBSTANTIAL_BODY


def _cut(fence: markdown.Fence) -> str:
    if not fence.closed:
        return f"has no closing {fence.marker}"
    if fence.language.lower() in ("", "text", "txt", "console", "diff", "log", "output", "markdown", "md"):
        return ""
    code = re.sub(_STRING_OR_COMMENT, '""', fence.code[:20_000]).strip()
    if code.startswith(("}", ")", "]")):
        return "starts with a closing bracket"
    if len(fence.code) <= 20_000 and sum(map(code.count, "{([")) > sum(map(code.count, "})]")):
        return "ends before its brackets close"
    return ""
