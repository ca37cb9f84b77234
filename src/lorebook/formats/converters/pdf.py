"""The text layer of a PDF."""

import io
import logging
import re
import unicodedata

from pypdf import PageObject, PdfReader
from pypdf.errors import FileNotDecryptedError

from lorebook.errors import BadFile
from lorebook.formats.converters.model import Converted
from lorebook.recall.reading import MAX_RAW_BYTES

# With no handler, Python would print every repair that pypdf makes.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_NOT_A_TITLE = re.compile(r"(?i)untitled|^microsoft word|\.(?:docx?|dvi|tex|pdf|indd)$")
_MAX_NAMED = 10


def convert(content: bytes) -> Converted:
    try:
        reader = PdfReader(io.BytesIO(content))
        pages, title = list(reader.pages), str((reader.metadata and reader.metadata.title) or "").strip()
    except FileNotDecryptedError:
        raise BadFile("the PDF is encrypted; save a copy with no password") from None
    except Exception:  # a damaged file raises Python's own errors as well as pypdf's
        raise BadFile("it is damaged, or is not a PDF") from None
    texts, size = [], 0
    for page in pages:
        texts.append(text := _text(page))
        if (size := size + len(text or "")) > MAX_RAW_BYTES:
            raise BadFile("its text is larger than the limit of 20 MB")
    if not size:
        scanned = "the PDF has no text, so it is probably a scan; put it through OCR first"
        raise BadFile("the PDF's pages are damaged" if None in texts else scanned)
    whole = "\n\n".join(text or f"[No text could be read on page {n}.]" for n, text in enumerate(texts, 1))
    if not title or _NOT_A_TITLE.search(title):
        title = next(filter(None, texts)).partition("\n")[0]
    return Converted(whole, "papers", title, warnings=_gaps(texts))


def _text(page: PageObject) -> str | None:
    try:
        return page.extract_text().translate(_LIGATURES).replace("\0", "").strip()
    except Exception:  # one damaged page must not cost the others
        return None


def _gaps(texts: list[str | None]) -> tuple[str, ...]:
    numbers = [str(number) for number, text in enumerate(texts, 1) if not text]
    named = ", ".join(numbers[:_MAX_NAMED]) + ("…" if len(numbers) > _MAX_NAMED else "")
    return (f"No text could be read on {len(numbers)} of {len(texts)} pages: {named}",) if numbers else ()
