"""A .docx file, by way of HTML."""

import io
import zipfile

import mammoth

from lorebook.errors import BadFile
from lorebook.formats.converters import html
from lorebook.formats.converters.model import Converted

_MAX_UNPACKED = 100_000_000
_CODE_STYLES = ("Code", "Source Code", "HTML Preformatted")
_STYLES = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        *(f"p[style-name='{name}'] => pre:separator('\\n')" for name in _CODE_STYLES),
    ]
)


def convert(content: bytes) -> Converted:
    file = io.BytesIO(content)
    try:
        _check_archive(file)
        page = mammoth.convert_to_html(
            file,
            style_map=_STYLES,
            include_embedded_style_map=False,
            external_file_access=False,
            convert_image=mammoth.images.img_element(lambda image: {}),
        ).value
    except BadFile:
        raise
    except Exception:  # mammoth has no error family, and passes on those of zipfile and the XML parser
        raise BadFile("it is damaged, or is not a Word document") from None
    return Converted(html.as_markdown(html.parse(page)), "documents")


def _check_archive(file: io.BytesIO) -> None:
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
    if not any(part.filename.startswith("word/") for part in parts):
        raise BadFile("it is an archive, but not a Word document; save it as .docx, PDF or text")
    if sum(part.file_size for part in parts) > _MAX_UNPACKED:
        raise BadFile("it unpacks to more than the limit of 100 MB")
