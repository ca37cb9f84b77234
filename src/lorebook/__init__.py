"""Lorebook: reviewed team knowledge in git, handed to coding agents when it matters."""

from typing import TYPE_CHECKING, Any

from lorebook.errors import LorebookError

if TYPE_CHECKING:
    from lorebook.book import Lorebook

__version__ = "0.1.0"
__all__ = ["Lorebook", "LorebookError", "__version__"]


def __getattr__(name: str) -> Any:
    # Importing any submodule runs this file, so the facade is loaded only when asked for.
    if name == "Lorebook":
        from lorebook.book import Lorebook

        return Lorebook
    raise AttributeError(f"module 'lorebook' has no attribute {name!r}")
