"""A web page without its furniture. Nothing that the page refers to is loaded."""

import re
import warnings
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag, UnicodeDammit, UnusualUsageWarning
from markdownify import ATX, MarkdownConverter

from lorebook.entry import markdown
from lorebook.entry.prose import one_line
from lorebook.errors import BadFile
from lorebook.formats.converters.model import Converted

_MAX_DEPTH = 250
_LIST_RUN = 200
_NEVER_TEXT = {"title", "script", "style", "noscript", "template", "svg", "iframe", "object", "nav", "dialog"}
_CONTROLS = {"button", "select", "textarea"}
_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "menu", "menubar"}
_PERMALINKS = {"headerlink", "hash-link", "linenos", "lineno", "mw-editsection"}
_AROUND = re.compile(
    r"(?i)(?:site-|page-|main-|top-)?(?:nav|navbar|navigation|menu|sidebar|footer|breadcrumbs?|cookie[\w-]*)"
)
_UNSEEN = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight-source|highlight)-([\w+#]+)")


def convert(content: str | bytes) -> Converted:
    page = parse(content)
    title = _first_text(page, "title")
    stated = (
        str(link.get("href")) for link in page.find_all("link") if "canonical" in (link.get("rel") or ())
    )
    address = next((each for each in stated if each.startswith(("http://", "https://"))), "")
    _remove([tag for tag in page.find_all(True) if _is_not_text(tag)])
    main = _main(page)
    if main is page:  # within what is marked as content, a header or an aside belongs to the text
        _remove([tag for tag in page.find_all(True) if _is_furniture(tag)])
    for link in main.find_all("a") if address else ():
        with suppress(KeyError, ValueError):
            link["href"] = urljoin(address, str(link["href"]))
    if not (text := as_markdown(main)):
        raise BadFile("the page has no text; if scripts write it, save it from a browser once it has loaded")
    return Converted(text, "articles", _first_text(main, "h1") or title, address)


def _first_text(root: Tag, name: str) -> str:
    # Beautiful Soup has a quick search for all tags of one name, and a slow one for anything else.
    return next((one_line(tag.get_text()) for tag in root.find_all(name)), "")


def parse(content: str | bytes) -> BeautifulSoup:
    # A page that was saved again as UTF-8 often still declares its old encoding.
    text = UnicodeDammit(content, user_encodings=["utf-8"], is_html=True).unicode_markup  # type: ignore[arg-type]
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        try:
            return _Page(text or "", "lxml", element_classes={Tag: _Element})
        except ParserRejectedMarkup:
            raise BadFile("it cannot be read as HTML") from None


class _Element(Tag):
    def find_parent(self, name: Any = None, *args: Any, **options: Any) -> Any:
        """markdownify asks this of every element, and the general search is slow to set up."""
        if args or options or not isinstance(name, str):
            return super().find_parent(name, *args, **options)
        parent = self.parent
        while parent is not None and parent.name != name:
            parent = parent.parent
        return parent


class _Page(BeautifulSoup):
    def pushTag(self, tag: Tag) -> None:
        """Parsing and converting both slow down with the square of the depth, so it is bounded here."""
        if len(self.tagStack) > _MAX_DEPTH:
            raise BadFile(f"its elements are nested more than {_MAX_DEPTH} deep")
        super().pushTag(tag)


def as_markdown(element: Tag) -> str:
    _undo_layout_tables(element)
    _split_long_lists(element)
    # An escaped underscore would hide a token from redaction, and a name from search.
    writer = _Writer(heading_style=ATX, bullets="-", escape_underscores=False, escape_asterisks=False)
    return str(writer.convert_soup(element)).strip()


def _undo_layout_tables(element: Tag) -> None:
    """A Markdown cell is one line, which would ruin the code or the whole page that a table only frames."""
    tables = element.find_all("table")
    framing = {id(table) for table in tables if table.find(["pre", "table", "h1", "h2", "h3"])}
    parts = element.find_all(["thead", "tbody", "tr", "th", "td"]) if framing else []
    for tag in [*(part for part in parts if id(part.find_parent("table")) in framing), *tables]:
        if tag.name != "table" or id(tag) in framing:
            tag.name = "div"


def _split_long_lists(element: Tag) -> None:
    """markdownify numbers an item by counting all those before it."""
    for whole in element.find_all("ol"):
        items, start = whole.find_all("li", recursive=False), str(whole.get("start"))
        if len(items) > _LIST_RUN:
            whole.name, first = "div", int(start) if re.fullmatch("[0-9]{1,9}", start) else 1
            for at in range(0, len(items), _LIST_RUN):
                run = items[at].wrap(_Element(name="ol", attrs={"start": str(first + at)}))
                run.extend(items[at + 1 : at + _LIST_RUN])


class _Writer(MarkdownConverter):
    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        for line_break in el.find_all("br"):
            line_break.string = "\n"
        near = [*el.find_all("code")[:1], el, el.parent, el.parent and el.parent.parent]
        language = _LANGUAGE.search(" ".join(name for tag in near if tag for name in _classes(tag)))
        code = el.get_text()
        return f"\n\n{markdown.fenced(code, language[1] if language else '')}\n\n" if code.strip() else ""

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Only its description: a viewer would load the address, and inline data is not text."""
        return f"[image: {alt}]" if (alt := one_line(str(el.get("alt") or ""))) else ""

    def convert_video(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return ""


def _main(page: BeautifulSoup) -> Tag:
    """The part that the page marks as its content, if that has a fair share of the text."""
    enough = len(one_line(page.get_text())) / 4
    by_role = [tag for tag in page.find_all(True) if tag.get("role") == "main"]
    for marked in (page.find_all("main"), by_role, page.find_all("article")):
        if len(marked) == 1 and len(one_line(marked[0].get_text())) >= enough:
            return marked[0]
    return page


def _is_not_text(tag: Tag) -> bool:
    if tag.name in ("html", "body", "main") or tag.find_parent("pre"):
        return tag.name in ("script", "style", "button") or not _PERMALINKS.isdisjoint(_classes(tag))
    if tag.name in _NEVER_TEXT or tag.get("role") in _ROLES or not _PERMALINKS.isdisjoint(_classes(tag)):
        return not (tag.get("role") == "banner" and tag.find("h1"))
    if tag.name in _CONTROLS:
        return not tag.find_parent(re.compile(r"^h\d$"))  # the heading of a folded section
    # Hidden prose is how a page speaks to an agent behind the reader's back. Hidden code is another tab.
    is_hidden = tag.has_attr("hidden") or _UNSEEN.search(str(tag.get("style") or ""))
    return bool(is_hidden) and tag.name != "pre" and not tag.find("pre")


def _is_furniture(tag: Tag) -> bool:
    is_named = tag.name in ("div", "ul") and any(map(_AROUND.fullmatch, [*_classes(tag), str(tag.get("id"))]))
    if not is_named and tag.name not in ("header", "footer", "aside"):
        return False
    return not tag.find(["h1", "pre", "article"]) and not tag.find_parent(["article", "main", "section"])


def _classes(tag: Tag) -> list[str]:
    return list(tag.get("class") or ())


def _remove(tags: list[Tag]) -> None:
    """Each parent is filled anew, since taking out one child costs a search of them all."""
    unwanted = set(map(id, tags))
    for parent in {id(tag.parent): tag.parent for tag in tags if tag.parent}.values():
        kept = [child for child in parent.contents if id(child) not in unwanted]
        parent.clear()
        parent.extend(kept)
