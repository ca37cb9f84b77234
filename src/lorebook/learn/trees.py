"""A syntax node, with the roles that it may play in any language."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from ast_grep_py import SgNode

from lorebook.code import syntax
from lorebook.code.fingerprints import token_texts
from lorebook.guard.callees import IMPORT

_BLOCK = re.compile(
    r"block$|body$|^module$|^program$|source_file|statement_list|^statements$|_unit$|compound_statement|declaration_list"
)
_CALL = re.compile(r"call|invocation|object_creation|new_expression")
_LIST = re.compile(
    r"argument|^list$|^tuple$|^set$|^array$|^dictionary$|^object$|parameters$|literal_value|token_tree"
)
_WRAPPING = r",?\s*\n\s*(?=[)\]}])|(?<=[(\[{])\s*\n\s*|\s*\n\s*(?=\.)|\\(?=\n)"
_LITERAL = re.compile(r"string|integer|float|number|_literal$|^(?:true|false|none|null|nil|undefined)$")
STATEMENTS = ("expression_statement", "defer_statement", "go_statement")
"""Those that drop the result of a call. The last two are Go's."""

Hole = tuple[int, int, str]
"""Its start, its end and its name."""


class Node:
    def __init__(self, raw: SgNode, language: str, parent: Node | None = None) -> None:
        self.raw, self.language, self.parent = raw, language, parent
        self.kind, self.text = raw.kind(), raw.text()
        self.start, self.end = syntax.span(raw)

    @cached_property
    def children(self) -> list[Node]:
        if "string" in self.kind or self.kind == "variable_name":
            return []
        found = (
            each for each in self.raw.children() if each.text().strip() and not syntax.is_comment(each.kind())
        )
        return [Node(each, self.language, self) for each in found]

    @cached_property
    def named(self) -> list[Node]:
        if self.kind == "token_tree":  # a macro's arguments, where a sign is as much a part as a name
            return self.children[1:-1]
        return [child for child in self.children if child.raw.is_named()]

    @cached_property
    def key(self) -> tuple[str, ...]:
        """The same for code that differs only in layout and comments."""
        return token_texts(self.raw, self.language)

    def walk(self) -> Iterator[Node]:
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    @property
    def root(self) -> Node:
        return self.parent.root if self.parent else self

    @property
    def is_block(self) -> bool:
        return bool(_BLOCK.search(self.kind))

    @property
    def has_block(self) -> bool:
        return any(child.is_block for child in self.children)

    @property
    def is_call(self) -> bool:
        return bool(_CALL.search(self.kind)) and "suffix" not in self.kind

    @property
    def is_list(self) -> bool:
        return bool(_LIST.search(self.kind)) and self.text[:1] in "([{" and bool(self.children)

    @property
    def is_name(self) -> bool:
        return (
            self.raw.is_named()
            and not self.children
            and bool(re.search("identifier|name|constant", self.kind))
        )

    @property
    def is_literal(self) -> bool:
        """A text, a number, a truth value or nothing at all."""
        return self.raw.is_named() and not self.children and bool(_LITERAL.search(self.kind))

    def wraps(self, other: Node) -> bool:
        """Whether this is the other with a word such as `await` or `defer` before it."""
        return (
            len(self.children) == 2 and self.children[0].text.isalpha() and self.children[1].key == other.key
        )

    @property
    def is_import(self) -> bool:
        return any(re.search(f"{IMPORT}|^package_[cd]", node.kind) for node in (self, *self.ancestors()))

    @property
    def previous(self) -> Node | None:
        siblings = self.parent.children if self.parent else [self]
        return siblings[at - 1] if (at := siblings.index(self)) else None

    @property
    def is_member(self) -> bool:
        """The name after a dot."""
        return self.text[:1] == "." or (
            self.previous is not None and self.previous.text in (".", "?.", "->", "::")
        )

    @property
    def is_callee(self) -> bool:
        return bool(
            self.parent
            and self.parent.is_call
            and self is not self.parent.children[-1]
            and self.raw.is_named()
        )

    @property
    def callee(self) -> str:
        return "".join(child.text for child in self.children[:-1]) if self.is_call else ""

    @property
    def is_qualifier(self) -> bool:
        """What stands before a dot."""
        siblings = self.parent.children if self.parent else []
        return siblings[:1] == [self] and any(each.is_member for each in siblings)

    @property
    def is_keyword(self) -> bool:
        return self.kind in ("keyword_argument", "named_argument", "pair")

    @property
    def is_label(self) -> bool:
        """The name of a keyword argument."""
        return bool(
            self.parent and self.parent.is_keyword and self.parent.kind != "pair" and not self.previous
        )

    @property
    def is_being_defined(self) -> bool:
        return bool(self.parent and self.parent.has_block and self.parent.raw.field("name") == self.raw)

    @property
    def is_value(self) -> bool:
        """Brackets leave no trace in a key, so `(a)` must not pass for `a`."""
        only_wraps = len(self.named) == 1 and self.key == self.named[0].key and not self.is_block
        is_arguments = self.is_list and re.search("argument|token_tree", self.kind)
        return self.raw.is_named() and not (self.is_member or self.is_label or only_wraps or is_arguments)

    @property
    def is_free_name(self) -> bool:
        """One that the file's scope must supply, unlike a member, a key or part of a full path."""
        is_in_path = self.parent is not None and re.search("qualified_name|namespace", self.parent.kind)
        return (
            self.is_name and self.is_value and not is_in_path and not re.search("property|field", self.kind)
        )

    @property
    def is_bracketed(self) -> bool:
        """In brackets that only wrap it. In other languages, those of `if (a)` belong to the statement."""
        return (
            self.language == "python"
            and self.parent is not None
            and self.parent.kind == "parenthesized_expression"
        )

    @property
    def stands_alone(self) -> bool:
        return self.parent is not None and self.parent.kind in STATEMENTS

    @property
    def is_deferred(self) -> bool:
        """In the body of a lambda or a comprehension, which is run later or many times."""
        return any(
            each.parent
            and re.search("lambda|arrow|comprehension|generator", each.parent.kind)
            and each.raw == each.parent.raw.field("body")
            for each in (self, *self.ancestors())
        )

    @property
    def is_receiver(self) -> bool:
        """In these languages, a lower-case name before a dot is a value, even where nothing declares it."""
        is_dotted = self.parent is not None and not self.parent.text.startswith(f"{self.text}::")
        is_value = re.fullmatch(r"(?!(?:javax?|kotlin|org|com)$)[a-z]\w*", self.text)
        return self.language in ("java", "kotlin", "rust", "swift", "csharp") and is_dotted and bool(is_value)

    def spelt(self, holes: list[Hole]) -> str:
        """Its text with these holes, without comments, on one line unless it has a block."""
        comments = [
            (*syntax.span(each), "") for each in syntax.walk(self.raw) if syntax.is_comment(each.kind())
        ]
        text, done = "", self.start
        for start, end, name in sorted(holes + comments, key=lambda hole: (hole[0], -hole[1])):
            if done <= start < self.end:
                text, done = text + self.text[done - self.start : start - self.start] + name, end
        text += self.text[done - self.start :]
        if any(each.is_block for each in self.walk()):
            return self.dedent(re.sub(r"\n\s*\n", "\n", text))
        return re.sub(r"\s*\n\s*", " ", re.sub(_WRAPPING, "", text))

    def dedent(self, text: str) -> str:
        """Text that starts where this node does, as if that were the margin."""
        return re.sub(rf"\n[ \t]{{0,{self.raw.range().start.column}}}", "\n", text)

    @property
    def line(self) -> int:
        return self.raw.range().start.line + 1
