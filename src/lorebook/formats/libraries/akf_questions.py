"""A questions.md: one-line questions with a checkbox, and long ones under a heading."""

import re
from collections.abc import Iterator

from lorebook.entry import markdown
from lorebook.formats.libraries.model import Item, Link, Retired, fields_of

_BULLET = r"(?:[-*+]|\d+[.)]) +"
# An item goes on in indented lines, and in a wrapped line that starts nothing else.
_CHECKBOX = re.compile(
    rf"(?m)^ ?{_BULLET}\[([ xX]?)\] *(.*(?:\n+(?:\t|  )\s*\S.*|\n(?! ?{_BULLET}|[#>]|---) ?\S.*)*)"
)
_UNBOXED = re.compile(rf"(?m)^{_BULLET}(?![ ])(?!\[[ xX]?\])(?=.*[?？])")
_DATED = re.compile(r"(?s)(?:\[([ xX])\] *)?(?:(\d{4}-\d\d?-\d\d?) *[:：]? *)?(.*)")
_ANSWER = re.compile(r"(?:→|->)(.*)")
_PATH = re.compile(r"\]\(([^)\s]+)\)|`([^`]+)`|([\w./-]+\.md)")
_TAIL = re.compile(r"(?i)\s*(?:[—–-]+\s*(?:来源|source)\s*[:：]|(?:→|->)\s*(?:[`\[]|[\w./-]+\.md)).*")


def read(file: str, body: str, role: str) -> Iterator[Item]:
    body = re.sub(r"(?s)<!--.*?-->", "", body).replace("\xa0", " ")
    headings = [each for each in markdown.headings(body) if each.level == 2]
    starts = [each.start for each in headings]
    yield from _listed(file, role, body[: starts[0]] if starts else body)
    for heading, end in zip(headings, [*starts[1:], None], strict=False):
        text = body[heading.end : end]
        mark, day, _ = _parts(heading.text)
        asks = mark or day or heading.text.endswith(("?", "？"))
        # A heading may only group questions, as "Open" and "Solved" do.
        if not asks and not re.search(r"(?m)^(?!>|---)\S", _CHECKBOX.sub("", _with_boxes(text))):
            yield from _listed(file, role, text)
            continue
        # A new one-line question is often added at the end of the file, under whatever heading is last.
        own = _CHECKBOX.sub(lambda box: "" if _stands_alone(box[2]) else box[0], text)
        solved = mark.lower() == "x" or bool(
            re.search(r"(?m)^(?:[-*] \[[xX]\] *|已解决\W*)?(?:→|->) *\S+\.md", own)
        )
        yield _question(file, role, heading.text, own, solved)
        yield from (_boxed(file, role, box) for box in _CHECKBOX.finditer(text) if _stands_alone(box[2]))


def _stands_alone(text: str) -> bool:
    """Whether a checkbox under a long question is another question, and not one of its steps."""
    return bool(_parts(text)[1] or re.search(r"[?？]|\S.*→", text))


def _parts(text: str) -> tuple[str, ...]:
    found = _DATED.fullmatch(text.strip())
    return found.groups("") if found else ("", "", text)


def _with_boxes(text: str) -> str:
    """A bullet that asks something is a question, even if its checkbox was left out."""
    return _UNBOXED.sub("- [ ] ", text)


def _listed(file: str, role: str, text: str) -> Iterator[Item]:
    return (_boxed(file, role, box) for box in _CHECKBOX.finditer(_with_boxes(text)) if box[2].strip())


def _boxed(file: str, role: str, box: re.Match[str]) -> Item:
    line, _, rest = box[2].partition("\n")
    return _question(file, role, line, re.sub(r"(?m)^[ \t]{1,2}", "", rest), box[1].lower() == "x")


def _question(file: str, role: str, line: str, rest: str, solved: bool) -> Item:
    _, day, text = _parts(line)
    asked = _TAIL.sub("", text) or text
    first = re.match(r".+?(?:？|\?(?= |$))", asked)
    title = first[0] if first else asked
    body = rest if title == text and rest.strip() else f"{text}\n\n{rest.strip()}"
    fields = fields_of("akf", {"type": "question", "role": role, "created": day}, {})
    item = Item(file, " ".join(title.split()[:8]), title, body, fields, anchor=title)
    if solved:
        answers = [found for tail in _ANSWER.findall(f"{text}\n{rest}") for found in _PATH.findall(tail)]
        item.links = [Link("solves", "".join(path), "solved_by", backwards=True) for path in answers]
        item.retired = Retired("Solved in agent-knowledge-framework", unless_solved=True)
    return item
