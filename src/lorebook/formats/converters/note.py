"""Markdown and plain text, which need no converting."""

from lorebook.entry import frontmatter, markdown
from lorebook.errors import BadFile
from lorebook.formats.converters.model import Converted


def convert(text: str) -> Converted:
    """Front matter, as a web clipper writes it, gives the title and address, and is kept as a quotation."""
    try:
        document = frontmatter.read(text)
    except BadFile:
        return Converted(text)
    if not document.keys:
        return Converted(text)
    said = {name.lower(): value for name, value in document.values.items() if isinstance(value, str)}
    addresses = (said.get(name, "") for name in ("url", "source", "origin", "link"))
    address = next((each for each in addresses if each.startswith(("http://", "https://"))), "")
    header = "\n".join(frontmatter.unix_lines(text).split("\n")[document.start : document.end])
    quoted = f"{document.body.rstrip()}\n\n{markdown.fenced(header, 'yaml')}"
    return Converted(quoted, title=said.get("title", ""), address=address)
