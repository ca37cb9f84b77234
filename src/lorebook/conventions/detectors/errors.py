"""How errors are wrapped or raised, outside tests."""

import builtins
import re

from lorebook.conventions.model import Shares, Sighting, Source, leader

_CLEAR = 0.7
"""Lower than elsewhere: code that has a way of its own still uses the language's at times."""
_CUSTOM, _BUILT_IN = "custom error classes", "built-in error classes"
_THROW = r"(?:throw|raise)(?: new)? \\?(?:\w+(?:\.|::|\\))*?([A-Z]\w{0,50})\b(?!::|\\)"
_STANDARD = (
    r"(?:Type|Range|Syntax|Reference|Argument(?:Null|OutOfRange)?|Standard|Runtime|Assertion|IO|Logic|NS"
    r"|Illegal\w+|Invalid(?:Argument|Operation|Cast)|Unsupported\w+|Not(?:Supported|Implemented)|NullPointer"
    r"|IndexOutOf\w+|NoSuch\w+|NoMethod|Format|EOF|ObjectDisposed|UnexpectedValue|BadMethodCall)?"
    r"(?:Error|Exception)"
)
_CRATES = ("anyhow", "thiserror", "eyre", "snafu", "miette", "error_stack")
_WRAPS = r"\.(?:Wrap|Annotate|WithMessage|WithStack)\w*\("


def look(source: Source) -> list[Sighting]:
    if source.is_test:
        return []
    if source.language == "go":
        return _go(source)
    if source.language == "rust":
        return _rust(source)
    platform = re.findall(r"(?m)^import javax?\.[\w.]+\.(\w+)", source.text)
    return [_thrown(source, name, platform) for name in re.findall(_THROW, source.code)]


def decide(shares: Shares) -> list[str]:
    """One class or family of classes says more than that there are some."""
    return leader({name: shares[name] for name in shares if name != _CUSTOM}, _CLEAR) or leader(
        shares, _CLEAR
    )


def _go(source: Source) -> list[Sighting]:
    found: list[Sighting] = [
        "fmt.Errorf %w" if "%w" in message else "fmt.Errorf %v"
        for message, rest in re.findall(r'fmt\.Errorf\(\s*("(?:[^"\\\n]|\\.)*+")(.*)', source.text)
        if "%w" in message or re.search(r"\berr\b", rest)
    ]
    if re.search(_WRAPS, source.code):
        for alias, path in re.findall(
            r'(?m)^(?:import |[ \t]+)(?:(\w+) )?"([\w./-]{1,100})" *$', source.text
        ):
            parts = re.sub(r"/v\d+$", "", path).split("/")
            is_own = any(f"{path}/".startswith(f"{module}/") for module in source.modules)
            name = f"in-house {parts[-1]}.Wrap" if is_own else f"{'/'.join(parts[-2:])} Wrap"
            found += [name] * len(re.findall(rf"{re.escape(alias or parts[-1])}{_WRAPS}", source.code))
    return found


def _rust(source: Source) -> list[Sighting]:
    uses = rf"({'|'.join(_CRATES)})(?:::|!)|(Box<dyn (?:std::error::)?Error)|impl (?:\w+::)*Error for"
    return [
        crate or ("Box<dyn Error>" if boxed else "custom error types")
        for crate, boxed in re.findall(uses, source.code)
    ]


def _thrown(source: Source, name: str, platform: list[str]) -> Sighting:
    is_python = source.language == "python" and hasattr(builtins, name)
    if is_python or name in platform or re.fullmatch(_STANDARD, name):
        return _BUILT_IN
    if family := re.match(r"(?:[A-Z]+_)?(?:ERR|ERROR|E)_", name):
        return _CUSTOM, f"coded error classes ({family[0]}*)"
    return (_CUSTOM, name) if name.endswith(("Error", "Exception")) else _CUSTOM
