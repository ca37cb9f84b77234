"""Which names in a file are its own, and so say nothing about other code."""

import builtins
import re
import sys
from collections.abc import Callable
from functools import cached_property

from lorebook.code.languages import SCRIPTS
from lorebook.learn.trees import Node

_BINDS = re.compile(
    "parameter|assignment|declarat|definition|^for_|_pattern|pattern_|_spec$|range_clause|catch|as_pattern"
)
_GLOBALS = ("console", "window", "document", "process", "std", "os", "io", "re", "fs", "np", "pd")
_TRIED = ("python", "go", *SCRIPTS)
_BINDING_FIELDS = ("name", "left", "pattern", "declarator", "alias")
_SCRIPT_MODULES = """
assert browser chrome crypto global globalThis history http https jest localStorage location module navigator
path performance sessionStorage util
"""
_GO_MODULES = """
atomic base64 binary bufio bytes cmp context errors exec filepath flag fmt hex http ioutil json log maps math
net path rand reflect regexp runtime slices slog sort sql strconv strings sync syscall testing time unicode
utf8
"""
_BUILT_IN = {
    "go": """
any append bool byte cap clear close complex copy delete error float32 float64 int int8 int16 int32 int64 len
make max min new panic print println recover rune string uint uint8 uint16 uint32 uint64
""",
    "javascript": """
Array BigInt Boolean Buffer Date Error Intl JSON Map Math Number Object Promise Record Reflect RegExp Set
String Symbol TypeError URL URLSearchParams console decodeURIComponent document encodeURIComponent fetch
globalThis parseFloat parseInt process queueMicrotask require setTimeout structuredClone window
""",
    "java": """
Boolean Byte Character Double Exception Float IllegalArgumentException IllegalStateException Integer Long Math
Object RuntimeException Short String StringBuilder System Thread java
""",
    "rust": """
Box Default Err None Ok Option Result Self Some String Vec assert assert_eq assert_ne core crate debug_assert
eprintln format matches panic println std todo unreachable vec write writeln
""",
    "ruby": "Array Dir File Float Hash IO Integer Kernel Process String Time format puts raise warn",
    "kotlin": "check checkNotNull emptyList emptyMap error listOf mapOf println require requireNotNull setOf",
    "cpp": "std",
    "csharp": "System nameof",
}

ImportTest = Callable[[str, str], bool]
"""Whether the code around a fragment imports this name, in this language."""


def is_standard(name: str, language: str) -> bool:
    """A module or a global that comes with the language."""
    if language == "python":
        return name in sys.stdlib_module_names or name in ("dict", "str", "bytes", "int", "float", "object")
    return name in (_GO_MODULES if language == "go" else _SCRIPT_MODULES).split()


def is_built_in(name: str, language: str) -> bool:
    """In scope in every file, with no import."""
    if language == "python":
        return hasattr(builtins, name)
    if language == "php":
        return name.islower()
    return name in _BUILT_IN.get("javascript" if language in SCRIPTS else language, "").split()


class Names:
    def __init__(self, root: Node, is_imported: ImportTest | None = None) -> None:
        self.root, self._is_imported = root, is_imported
        self._local: dict[str, bool] = {}

    @cached_property
    def imports(self) -> list[str]:
        tops = [
            each for top in self.root.children for each in (top, *top.children[: 20 * (not top.has_block)])
        ]
        return [
            node.text
            for node in tops
            if node.parent and node.is_import and not node.parent.is_import and "package" not in node.kind
        ]

    def import_of(self, name: str) -> str:
        return next(
            (text for text in self.imports if re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text)), ""
        )

    def has_from_outside(self, name: str) -> bool:
        return bool(
            self.import_of(name) or re.search(rf"\b{re.escape(name)}\s*=\s*require\(", self.root.text)
        )

    def is_module(self, name: str) -> bool:
        """Or a class. A fragment imports nothing, so the language and the repository speak for it."""
        if self.is_local(name):
            return False
        if name[:1].isupper() or name[:1] == "$" or name in _GLOBALS or self.import_of(name):
            return True
        language = self.root.language
        if self.imports or not self._is_imported or language not in _TRIED:
            return not self.imports
        return is_standard(name, language) or self._is_imported(name, language)

    def is_undeclared(self, name: str) -> bool:
        return not self.imports and not self.is_local(name)

    def is_local(self, name: str) -> bool:
        """Bound in this file. In a fragment, which binds nothing, a very short name is taken to be."""
        if name not in self._local:
            known = (
                name in ("self", "this", "cls")
                or (self.root.language == "php" and name.startswith("$") and name != "$this")
                or self.is_bound(name)
                or (len(name) < 3 and name not in _GLOBALS)
            )
            self._local[name] = known and not self.import_of(name)
        return self._local[name]

    def is_bound(self, name: str) -> bool:
        for leaf in self.root.raw.find_all(regex=f"^{re.escape(name)}$") if name.isidentifier() else ():
            for parent in leaf.ancestors()[:2]:
                fields = [each for field in _BINDING_FIELDS for each in parent.field_children(field)]
                is_target = any(name in re.split(r"[\s,()*&]+", each.text()) for each in fields)
                is_parameter = parent.kind() in (
                    "parameters",
                    "formal_parameters",
                    "lambda_parameters",
                    "as_pattern_target",
                )
                if (is_target and _BINDS.search(parent.kind())) or (is_parameter and parent == leaf.parent()):
                    return True
        return False


def is_another_error(old: str, new: str) -> bool:
    """Raising another error says nothing of what to catch or inherit from, unless the two are one class."""
    is_error = re.fullmatch(r"\w*(?:Error|Exception|Throwable)", old)
    return bool(is_error) and getattr(builtins, old, old) != getattr(builtins, new, new)
