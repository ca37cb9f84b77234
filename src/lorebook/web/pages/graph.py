"""Graph: how experience was distilled, and what supersedes or challenges what."""

from starlette.responses import Response

from lorebook.entry.types import RELATIONS
from lorebook.web import panels
from lorebook.web.pages.visit import Visit

PANELS = 12
VIEWS = {
    "Lineage": ("distilled_from", "supersedes", "challenges", "conflicts", "enriches", "confirms", "solves"),
    "Distilled": ("distilled_from",),
    "Superseded": ("supersedes", "deprecated_by"),
    "Challenged": ("challenges", "conflicts"),
    "All relations": (*RELATIONS, "mentions"),
}


def show(visit: Visit) -> Response:
    view = visit.choice("view", "", *VIEWS) or "Lineage"
    graph, words = visit.book.graph(VIEWS[view]), visit["query"].strip().lstrip("@").lower()
    wanted = [id for id, node in graph.nodes.items() if words in f"{id} {node.title}".lower()]
    pieces, start = panels.cut(graph, wanted), (visit.page_number - 1) * PANELS
    drawn = [panels.draw(graph, piece) for piece in pieces[start : start + PANELS]]
    return visit.show(
        "graph", graph=graph, views=VIEWS, view=view, panels=drawn, more=start + PANELS < len(pieces)
    )
