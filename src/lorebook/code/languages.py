"""The languages that can be parsed, by name and by file."""

# ast-grep panics on a name that it does not know, so names are checked against this table first.
EXTENSIONS = {
    "bash": "sh bash bats zsh ksh",
    "c": "c h",
    "cpp": "cc cpp cxx c++ hh hpp hxx cu ino",
    "csharp": "cs",
    "css": "css",
    "dart": "dart",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "hcl": "hcl tf tfvars",
    "html": "html htm xhtml",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "json": "json",
    "kotlin": "kt kts",
    "lua": "lua",
    "markdown": "md markdown",
    "nix": "nix",
    "php": "php",
    "python": "py pyi",
    "ruby": "rb rake gemspec",
    "rust": "rs",
    "scala": "scala sc sbt",
    "solidity": "sol",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "ts mts cts",
    "yaml": "yaml yml",
    "zig": "zig",
}
_BY_EXTENSION = {each: name for name, extensions in EXTENSIONS.items() for each in extensions.split()}
_OTHER_NAMES = {"c#": "csharp", "golang": "go", "shell": "bash", "terraform": "hcl", "python3": "python"}
SCRIPTS = ("javascript", "typescript", "tsx")


def canonical(name: str) -> str:
    """`JS`, `C++` and `golang` as this table spells them. An unknown name is only put in lower case."""
    name = name.strip().lower()
    return _OTHER_NAMES.get(name) or _BY_EXTENSION.get(name, name)


def of_path(path: str) -> str:
    return _BY_EXTENSION.get(suffix(path), "")


def suffix(path: str) -> str:
    """In lower case, without the dot. `splitext` is several times slower, which shows in a monorepo."""
    stem, _, ending = path.rpartition("/")[2].rpartition(".")
    return ending.lower() if stem.strip(".") else ""
