"""An entry's Markdown as HTML in which nothing runs, loads or hides."""

import html
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from lorebook.entry import frontmatter
from lorebook.entry.hidden import reveal

MAX_RENDERED = 30_000
"""Past this many characters, rendering would hold up the page, so the text is shown as it is."""


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://", "mailto:"))


def _link_open(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    env["address"] = "" if tokens[at].markup == "autolink" else str(tokens[at].attrs["href"])
    return f'<a rel="noreferrer nofollow" href="{html.escape(str(tokens[at].attrs["href"]))}">'


def _link_close(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """An agent reads the address too, so a reviewer has to see it."""
    return "</a>" + (f' <span class="address">{html.escape(env["address"])}</span>' if env["address"] else "")


def _parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False}).enable("table").disable(["image", "reference", "entity"])
    parser.add_render_rule("link_open", _link_open)
    parser.add_render_rule("link_close", _link_close)
    return parser


_PARSER = _parser()


def render(text: str) -> Markup:
    text = reveal(text)
    if len(text) > MAX_RENDERED:
        return Markup('<pre class="wrapped">{}</pre>').format(text)
    made = _PARSER.render(text)
    # The page has its own first two levels of heading, and its policy allows no style attribute.
    made = re.sub(r"<(/?)h([1-6])>", lambda found: f"<{found[1]}h{min(6, max(3, int(found[2]) + 1))}>", made)
    made = re.sub(r'<(t[hd]) style="[^"]*">', r"<\1>", made)
    return Markup(made.replace("<pre>", '<pre tabindex="0">'))


def leaves_out(text: str, rendered: str) -> bool:
    """Whether the source has words that the page lacks, such as a link's title or a surplus table cell."""
    seen = html.unescape(re.sub(r'<code class="language-(\w{1,12})">|<[^>]*>', r" \1 ", rendered))
    return not set(re.findall(r"[^\W\d_]+", reveal(text))) <= set(re.findall(r"[^\W\d_]+", seen))


def line(text: str) -> Markup:
    """A title or a clause, in which only code spans mean anything."""
    return Markup(re.sub("`([^`\n]+)`", r"<code>\1</code>", html.escape(reveal(text))))


def summary(text: str) -> Markup:
    """Markdown that was run into one line, without the marks of bold text and of lists."""
    marks = r"(`[^`]*`)|(?<![/*])\*\*([^\s/*.].*?)(?<![\s/])\*\*|(?:^|(?<=[.:;。：；] ))[-*+>] "
    return line(re.sub(marks, lambda found: found[1] or found[2] or "", text))


def field(name: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ("\n" if any("," in each for each in value) else ", ").join(value)
    return textwrap.dedent(frontmatter.dump({name: value})[len(name) + 1 :]).strip()
