"""The score that orders the review queue."""

from lorebook.entry import markdown
from lorebook.entry.model import Entry
from lorebook.entry.validate import is_generic, is_thin


def quality(entry: Entry, sources_found: int) -> float:
    """From 0 to 1. Evidence and a usable remedy earn most of it; length past a short body earns nothing."""
    has = entry.fields.get
    earned = (
        (0.22, sources_found >= 1),
        (0.05, sources_found >= 2),
        (0.08, has("guards")),
        (0.14, has("do")),
        (0.08, has("when")),
        (0.06, has("dont")),
        (0.08, has("why")),
        (0.06, any(fence.closed for fence in markdown.fences(entry.body))),
        (0.08, has("triggers") or has("paths") or has("commands")),
        (0.04, has("description")),
        (0.05, not is_generic(entry.title)),
        (0.06, not is_thin(entry.body)),
    )
    return round(sum(points for points, met in earned if met), 2)
