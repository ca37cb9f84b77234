"""The relations between published entries, and to the raw material that they came from."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from lorebook.entry.types import TYPES
from lorebook.recall.catalog import Catalog


class Node(NamedTuple):
    id: str
    title: str
    family: str
    """Or `raw`."""
    superseded: bool


class Edge(NamedTuple):
    source: str
    kind: str
    target: str


class Graph(NamedTuple):
    nodes: dict[str, Node]
    edges: list[Edge]


def read(catalog: Catalog, kinds: Sequence[str]) -> Graph:
    def query(db: sqlite3.Connection) -> Graph:
        shown = "shelf = 'published' AND problem IS NULL AND coalesce(hidden, 'superseded') = 'superseded'"
        rows = db.execute(f"SELECT id, title, type, hidden FROM files WHERE {shown}")
        known = {
            id.lower(): Node(id, title, TYPES[type].family, bool(hidden)) for id, title, type, hidden in rows
        }
        graph = Graph({}, [])
        stated = f"SELECT DISTINCT id, kind, target FROM links JOIN files USING (key) WHERE {shown}"
        wanted = f"kind IN ({','.join('?' * len(kinds))})"
        for id, kind, target in db.execute(f"{stated} AND {wanted} ORDER BY 1, 3", kinds):
            other = _raw(target) if target.startswith("raw/") else known.get(target.lower())
            if other and other.id != id:
                graph.nodes.update({id: known[id.lower()], other.id: other})
                graph.edges.append(Edge(id, kind, other.id))
        return graph

    return catalog.published.read(query)


def _raw(target: str) -> Node:
    id = target.partition("#")[0]
    name = id.rpartition("/")[2]
    return Node(id, (name.rpartition("-")[0] or name).replace("-", " "), "raw", False)
