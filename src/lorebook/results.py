"""The facade's results, which are named tuples, as JSON's own types."""

from typing import Any

_CONTAINERS = (dict, list, tuple)


def plain(value: Any) -> Any:
    if not isinstance(value, _CONTAINERS):
        return value
    names = value if isinstance(value, dict) else getattr(value, "_fields", None)
    items = value.values() if isinstance(value, dict) else value
    converted = [plain(item) if isinstance(item, _CONTAINERS) else item for item in items]
    return converted if names is None else dict(zip(names, converted, strict=True))
