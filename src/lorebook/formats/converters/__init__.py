"""Turns a source into Markdown. Its first bytes say what it is, since standard input has no name."""

import re
from importlib import import_module

from lorebook.errors import BadFile
from lorebook.formats.converters import note, transcript
from lorebook.formats.converters.model import Converted
from lorebook.library import files

_OPTIONAL = {"html": "HTML", "pdf": "PDF", "word": "Word"}
_BY_SUFFIX = {"html": "html", "htm": "html", "xhtml": "html", "pdf": "pdf", "docx": "word"}
_BY_OPENING = {
    "pdf": re.compile(rb"\s*%PDF-\d"),
    "word": re.compile(rb"PK\x03\x04"),
    "html": re.compile(
        rb"(?is)(?:\xef\xbb\xbf)?(?>\s+|<\?xml.*?>|<!--.*?-->)*+<(?:!doctype\s+html|html[\s>])"
    ),
}
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "it is an old or password-protected Office file; save it as .docx with no password",
    b"{\\rtf": "it is an RTF file; save it as .docx or as text",
    b"\x89PNG": "it is an image, and Lorebook does no OCR",
    b"\xff\xd8\xff": "it is an image, and Lorebook does no OCR",
}


def convert(content: str | bytes, name: str = "") -> Converted:
    if not content.strip():
        raise BadFile("there is no text in it")
    opening = content[:4096].encode(errors="replace") if isinstance(content, str) else content[:4096]
    if cause := next((cause for mark, cause in _REFUSED.items() if opening.startswith(mark)), ""):
        raise BadFile(cause)
    by_suffix = _BY_SUFFIX.get(name.rpartition(".")[2].lower() if "." in name else "", "")
    kind = next((kind for kind, mark in _BY_OPENING.items() if mark.match(opening)), by_suffix)
    if kind == "html" or (kind and isinstance(content, bytes)):
        return _with_extra(kind, content)
    text = (content if isinstance(content, str) else files.decode(content)).removeprefix("\ufeff")
    return transcript.convert(text) or note.convert(text)


def _with_extra(kind: str, content: str | bytes) -> Converted:
    try:
        module = import_module(f"{__name__}.{kind}")
    except ImportError:
        raise BadFile(
            f"reading {_OPTIONAL[kind]} needs the `convert` extra; "
            'install it with `pip install "/path/to/lorebook/clone[convert]"`'
        ) from None
    converted: Converted = module.convert(content)
    return converted
