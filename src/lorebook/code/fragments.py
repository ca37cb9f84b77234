"""Gives a fragment of code the surroundings that its language needs to parse it as it was meant.

Alone, `fmt.Errorf("x")` is a type conversion in Go and `free(p)` is an error in C.
"""

from collections.abc import Iterator

from lorebook.code import syntax

_HOLE = "§"
_C = ("void f() { §; }", "void f() {\n§\n}", "§\n", "§;", "void f(§) {}", "struct S { § };")
_SCRIPT = ("§", "class C {\n§\n}", "x = {§}", "function f(§) {}", "try {} §", "switch (x) { § }")
_TYPED = (*_SCRIPT, "interface I { § }", "let x: §")
_JVM = ("class C { void f() { §; } }", "class C { void f() {\n§\n} }", "class C {\n§\n}", "§\n", "§;")
_MEMBER = (
    "class C { § void f() {} }",
    "class C { void f() { x = §; } }",
    "class C { void f() { try {} § } }",
)

# The likeliest place comes first.
_SCAFFOLDS = {
    "python": ("§", "f(§)", "try:\n    pass\n§", "§\ndef f(): pass", "def f(§): pass", "x = {§}", "x: §"),
    "go": ("package p\nfunc f() {\n§\n}", "package p\n§\n", "§\n", "package p\ntype T struct {\n§\n}"),
    "c": _C,
    "cpp": (*_C, "class C {\n§\n};", "void f() { try {} § }"),
    "java": (*_JVM, *_MEMBER),
    "csharp": (*_JVM, *_MEMBER),
    "dart": ("void f() { §; }", "void f() {\n§\n}", "§\n", "class C {\n§\n}"),
    "solidity": (
        "contract C { function f() public { §; } }",
        "contract C { function f() public { § } }",
        "contract C { § }",
        "§",
    ),
    "zig": ("fn f() void { §; }", "fn f() void {\n§\n}", "§\n"),
    "rust": (
        "fn f() {\n§\n}",
        "§\n",
        "fn f() { §; }",
        "§\nfn f() {}",
        "type T = §;",
        "fn f() { match x { § } }",
    ),
    "javascript": _SCRIPT,
    "typescript": _TYPED,
    "tsx": (*_TYPED, "<a § />"),
    "php": ("§;", "§", "class C {\n§\n}", "try {} §"),
    "kotlin": ("§\n", "fun f() {\n§\n}", "class C {\n§\n}"),
    "swift": ("§\n", "func f() {\n§\n}", "class C {\n§\n}"),
    "scala": ("§\n", "object O {\n§\n}"),
    "ruby": ("§", "begin\n§\nend", "f(§)"),
    "lua": ("§", "x = §"),
    "css": ("a { §; }", "a { § }", "§"),
    "json": ("§", "{§}"),
    "hcl": ("§\n", "x = §\n"),
    "markdown": ("§\n",),
    "haskell": ("x = §\n", "§\n"),
}


def scaffolds(language: str) -> Iterator[tuple[str, str]]:
    """What may go before and after a fragment."""
    for scaffold in _SCAFFOLDS.get(language, ("§", "§\n")):
        before, _, after = scaffold.partition(_HOLE)
        yield before, after


def surround(fragment: str, language: str) -> tuple[str, str]:
    """The first scaffold in which the fragment parses best."""
    return min(scaffolds(language), key=lambda pair: syntax.faults(fragment.join(pair), language))


def in_place(fragment: str, language: str) -> str:
    return fragment.join(surround(fragment, language))
