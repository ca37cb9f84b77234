"""Fingerprints of code that formatting, comments and position do not change."""

import hashlib
import re
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from ast_grep_py import SgNode

from lorebook.code import languages, symbols, syntax
from lorebook.code.sources import Source

_OPEN, _CLOSE = "\1", "\2"
_PUNCTUATION = {"(", ")", ",", ";", "\n", "\\"}
_HASH_COMMENTS = (".toml", ".ini", ".cfg", ".conf", ".env", "Dockerfile", "Makefile")
_BLOCKS = ("block", "statement_block", "compound_statement")
# Their children leave out some of their text.
_PARTLY_COVERED = ("block_scalar", "integer_value", "float_value", "color_value", "string_value")
_ANCHOR = 3


class Token(NamedTuple):
    text: str
    line: int
    last_line: int


class Outline:
    """One file, parsed once however many sources cite it."""

    def __init__(self, path: str, text: str) -> None:
        self.text, self.language = text.removeprefix("\ufeff").replace("\r\n", "\n"), languages.of_path(path)
        parsed = self.language not in ("", "markdown", "html") and "\0" not in text
        self._root = syntax.parse(self.text, self.language) if parsed else None
        self._plain = (
            re.sub(r"(?m)(?:^|[ \t])#.*", "", self.text) if path.endswith(_HASH_COMMENTS) else self.text
        )
        self._all: list[Token] | None = None

    def tokens(self) -> list[Token]:
        if self._all is None:
            self._all = _tokens([self._root], self.language) if self._root else _words(self._plain, 1)
        return self._all

    def has(self, source: Source) -> bool:
        if source.symbol and self._root and self.language in symbols.LANGUAGES:
            return bool(symbols.find(self._root, source.symbol))  # a twentieth of the cost of its tokens
        return self.cited(source) is not None

    def cited(self, source: Source) -> list[Token] | None:
        """None if the file has no such symbol or lines."""
        if source.symbol:
            return self._symbol(source.symbol)
        if not source.lines:
            return self.tokens()
        first, last = source.lines
        if not 1 <= first <= last <= self.text.count("\n") + (not self.text.endswith("\n")):
            return None
        places = [
            at for at, t in enumerate(self.tokens()) if t.line and t.last_line >= first and t.line <= last
        ]
        return self.tokens()[places[0] : places[-1] + 1] if places else []

    def fingerprint(self, source: Source) -> str | None:
        """For lines, it also holds their length, their start and how many twins they have."""
        tokens = self.cited(source)
        if tokens is None:
            return None
        texts = [token.text for token in tokens]
        if not source.lines:
            return _digest(texts)
        shape = _digest(texts), len(texts), _anchor(texts)
        return "-".join(map(str, (*shape, len(self._places(*shape)))))

    def locate(self, source: Source, fingerprint: str) -> Source | None:
        """Where in this file the fingerprinted code is, if it is here."""
        if (self.fingerprint(source) or "").partition("-")[0] == fingerprint.partition("-")[0]:
            return source
        parts = re.fullmatch(r"(\w+)-(\d{1,9})-(\w+)-(\d{1,9})", fingerprint)
        if not source.lines or not parts:
            return None
        found, was = self._places(parts[1], int(parts[2]), parts[3]), source.lines[0]
        # With fewer copies than there were, the one that was cited may be the one that changed.
        if not found or len(found) < int(parts[4]):
            return None
        return source._replace(lines=min(found, key=lambda lines: abs(lines[0] - was)))

    def _places(self, digest: str, size: int, anchor: str) -> list[tuple[int, int]]:
        tokens = self.tokens()
        texts = [token.text for token in tokens]
        starts = (
            at
            for at in range(len(texts) - size + 1)
            if size and _anchor(texts[at : at + min(size, _ANCHOR)]) == anchor
        )
        return [
            (tokens[at].line, tokens[at + size - 1].last_line)
            for at in starts
            if _digest(texts[at : at + size]) == digest
        ]

    def _symbol(self, symbol: str) -> list[Token] | None:
        if self._root and self.language in symbols.LANGUAGES:
            nodes = [part for node in symbols.find(self._root, symbol) for part in symbols.body_parts(node)]
            # So that a method cannot stand in for a deleted function of its name.
            nested = [Token(_OPEN, 0, 0)] if nodes and symbols.is_nested(nodes[-1]) else []
            return nested + _tokens(nodes, self.language) if nodes else None
        if self.language == "markdown":
            heading = r"\W+".join(re.findall(r"[^\W_]+", symbol))
            found = re.search(rf"(?im)^(#+) \W*{heading}\W*?$(?s:.*?)(?=^(?!\1#)#+ |\Z)", self.text)
        else:
            found = re.search(rf"(?<!\w){re.escape(symbol.rpartition('.')[2])}(?!\w).*", self.text)
            if found:  # with the lines that are indented under it
                indent = re.findall(
                    r"^[ \t]*", self.text[self.text.rfind("\n", 0, found.start()) + 1 : found.start()]
                )[0]
                found = re.compile(rf".*(?:\n+{indent}[ \t].*)*").match(self.text, found.start())
        return _words(found[0], self.text.count("\n", 0, found.start()) + 1) if found else None


def token_texts(node: SgNode, language: str) -> tuple[str, ...]:
    return tuple(token.text for token in _tokens([node], language))


def _digest(texts: list[str]) -> str:
    return hashlib.blake2b(syntax.encode("\0".join(texts)), digest_size=6).hexdigest()


def _anchor(texts: list[str]) -> str:
    return f"{zlib.crc32(syntax.encode(''.join(texts[:_ANCHOR]))) & 0xFFFF:04x}"


def _words(text: str, first_line: int) -> list[Token]:
    lines = enumerate(text.split("\n"), first_line)
    return [Token(word, number, number) for number, line in lines for word in re.findall(r"\w+|\S", line)]


def _tokens(nodes: Iterable[SgNode], language: str) -> list[Token]:
    """Leaves in order, with marks for the tree's shape in place of the punctuation that formatters move."""
    tokens: list[Token] = []
    waiting: list[SgNode | Token] = [*nodes]
    waiting.reverse()
    while waiting:
        node = waiting.pop()
        if isinstance(node, Token):
            tokens.append(node)
        elif (text := _leaf_text(node, language)) is not None:
            extent = node.range()
            tokens.append(Token(text, extent.start.line + 1, extent.end.line + (extent.end.column > 0)))
        else:
            children = _significant(node, language)
            waiting += (
                [Token(_CLOSE, 0, 0), *children[::-1], Token(_OPEN, 0, 0)] if len(children) > 1 else children
            )
    return tokens


def _leaf_text(node: SgNode, language: str) -> str | None:
    kind = node.kind()
    if kind == "concatenated_string":
        parts = [
            _string(child.text()).partition('"')
            for child in node.named_children()
            if child.kind() == "string"
        ]
        return (
            "".join(sorted({letter for part in parts for letter in part[0]}))
            + '"'
            + "".join(part[2] for part in parts)
        )
    if kind in ("string", "encapsed_string", "single_quote_scalar", "double_quote_scalar"):
        return _string(node.text())
    if "string_literal" in kind:
        return node.text()
    if kind in _PARTLY_COVERED:
        return " ".join(node.text().split())
    if kind in ("integer", "float", "number"):
        # In JavaScript, whose `number` this is, 1.0 and 1 are the same.
        return re.sub(
            r"^0(?=\.)|\.0*$" if kind == "number" else r"^0(?=\.)|(?<=\.)0*$", "", node.text().lower()
        )
    if node.is_leaf():
        return " ".join(node.text().split())
    return "()" if _is_empty_brackets(node) else None


def _is_empty_brackets(node: SgNode) -> bool:
    first = node.child(0)
    return bool(
        first
        and first.kind() in ("(", "{")
        and all(syntax.is_comment(c.kind()) for c in node.named_children())
    )


def _string(text: str) -> str:
    """The same whichever quotes it is written in."""
    parts = re.fullmatch(r"""(?s)(\w*)("{3}|'{3}|["'])(.*)\2""", text)
    if not parts:
        return f'"{text}'
    content = re.sub(r"""\\(["'])""", r"\1", parts[3])
    if "f" in parts[1].lower():  # formatters also space and quote the code inside an f-string
        content = re.sub(
            r"\{(?:[^{}]|\{[^{}]*\})*\}", lambda code: "".join(code[0].split()).replace("'", '"'), content
        )
    has_escape = bool(re.search(r"""\\[\\\n'"abfnrtv0-7xNuU]""", parts[3]))
    matters = {"b": True, "f": "{" in content, "r": has_escape}
    return "".join(sorted(each for each in parts[1].lower() if matters.get(each))) + f'"{content}'


def _significant(node: SgNode, language: str) -> list[SgNode]:
    kind = node.kind()
    kept: list[SgNode] = []
    for child in node.children():
        own = child.kind()
        if own in _PUNCTUATION or syntax.is_comment(own) or own == "line_continuation" or not child.text():
            continue
        if (
            own == "empty_statement"
            or (own == "|" and not kept)
            or (own.startswith("jsx") and not child.text().strip("{}'\" \n"))
        ):
            continue
        if kind in _BLOCKS and own in ("{", "}"):
            continue
        if language == "python" and own == "expression_statement" and _is_docstring(child):
            continue
        if kind in ("class_definition", "new_expression") and "argument" in own and _is_empty_brackets(child):
            continue
        kept.append(child)
    return kept + node.children()[-2:-1] if kind == "tuple" and len(kept) == 1 else kept


def _is_docstring(statement: SgNode) -> bool:
    return [child.kind() for child in statement.named_children()] in (["string"], ["concatenated_string"])
