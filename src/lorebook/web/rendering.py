"""Fills the templates, in the reader's language."""

import json
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.requests import Request
from starlette.responses import HTMLResponse

from lorebook.entry import frontmatter, hidden
from lorebook.entry.types import TYPES
from lorebook.web import markup

FOLDER = Path(__file__).parent
CHOICES = {"lang": ("en", "zh"), "theme": ("auto", "light", "dark")}
_ENGLISH = {"staging": "fast lane"}


def page(request: Request, name: str, status: int = 200, **values: Any) -> HTMLResponse:
    wanted = request.headers.get("accept-language", "").lower()
    lang = _chosen(request, "lang") or ("zh" if wanted.startswith("zh") else "en")
    template = _environment(lang).get_template(f"{name}.html")
    text = template.render(lang=lang, theme=_chosen(request, "theme") or "auto", **values)
    return HTMLResponse(text.encode(errors="replace"), status)


def _chosen(request: Request, name: str) -> str:
    value = request.cookies.get(f"lorebook-{name}")
    return value if value in CHOICES[name] else ""


@cache
def _environment(lang: str) -> Environment:
    words = json.loads((FOLDER / f"{lang}.json").read_bytes()) if lang != "en" else _ENGLISH

    def translate(text: str, /, **values: Any) -> str:
        said: str = words.get(text) or (text.replace("_", " ") if text.isidentifier() else text)
        return said.format(**values) if values else said

    environment = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.globals["_"] = translate
    environment.filters |= {
        "markdown": markup.render,
        "line": markup.line,
        "summary": markup.summary,
        "field": markup.field,
        "leaves_out": markup.leaves_out,
        "hidden": hidden.find,
        "family": lambda word: TYPES[word].family if word in TYPES else word,
        "yaml": frontmatter.dump,
        "segment": lambda text: quote(text, errors="replace"),
        # For a form's values, which must come back as they were.
        "exact": escape,
    }
    return environment


def _visible(value: Any) -> Any:
    """No text reaches a page with characters that cannot be seen."""
    return hidden.reveal(value) if isinstance(value, str) and not isinstance(value, Markup) else value
