"""Cuts a graph into panels that are small enough to read, and lays each out in columns.

One picture of hundreds of entries cannot be read. So each relation is drawn in exactly one panel, and an
entry may be in several. What came first is on the left.
"""

import textwrap
from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from lorebook.recall.graph import Edge, Graph, Node

COLUMNS, ROWS = 4, 8
WIDTH, HEIGHT, ACROSS, DOWN = 196, 52, 236, 64
_LINE = 26
"""In narrow characters."""


class Piece(NamedTuple):
    hub: str
    columns: dict[str, int]
    edges: list[Edge]


class Box(NamedTuple):
    node: Node
    x: float
    y: float
    lines: list[str]


class Panel(NamedTuple):
    hub: Node
    width: int
    height: int
    boxes: list[Box]
    curves: list[tuple[Edge, str]]


def cut(graph: Graph, wanted: Iterable[str]) -> list[Piece]:
    """Panels for all the relations of the wanted entries, the best connected first."""
    undrawn: dict[str, dict[Edge, None]] = defaultdict(dict)
    for edge in graph.edges:
        undrawn[edge.source][edge] = undrawn[edge.target][edge] = None
    pieces = []
    for hub in sorted(wanted, key=lambda id: -len(undrawn[id])):
        while undrawn[hub]:
            pieces.append(_grow(hub, undrawn))
    return pieces


def _grow(hub: str, undrawn: dict[str, dict[Edge, None]]) -> Piece:
    piece, waiting, sizes, pairs = Piece(hub, {hub: 0}, []), deque([hub]), {0: 1}, set()
    while waiting:
        id = waiting.popleft()
        for edge in list(islice(undrawn[id], 8 * ROWS)):
            other, step = (edge.target, -1) if edge.source == id else (edge.source, 1)
            column = piece.columns[id] + step
            has_room = sizes.get(column, 0) < ROWS and len({column, *sizes}) <= COLUMNS
            if other not in piece.columns and has_room:
                piece.columns[other], sizes[column] = column, sizes.get(column, 0) + 1
                waiting.append(other)
            # Two relations between the same entries would be drawn over each other.
            if piece.columns.get(other) == column and (edge.source, edge.target) not in pairs:
                pairs.add((edge.source, edge.target))
                piece.edges.append(edge)
                del undrawn[edge.source][edge], undrawn[edge.target][edge]
    return piece


def draw(graph: Graph, piece: Piece) -> Panel:
    columns = defaultdict(list)
    for id, column in piece.columns.items():
        columns[column].append(id)
    rows, left, tops = max(map(len, columns.values())), min(columns), dict[str, float]()

    def beside(id: str) -> float:
        others = (
            edge.target if edge.source == id else edge.source for edge in piece.edges if id in edge[::2]
        )
        return fmean([tops[each] for each in others if each in tops] or [rows * DOWN])

    # From the hub outwards, each entry goes level with those that it is joined to, so few lines cross.
    for column in sorted(columns, key=abs):
        for row, id in enumerate(sorted(columns[column], key=beside)):
            tops[id] = 2 + (row + (rows - len(columns[column])) / 2) * DOWN
    boxes = {
        id: Box(graph.nodes[id], 2 + (column - left) * ACROSS, tops[id], _lines(graph.nodes[id].title))
        for id, column in piece.columns.items()
    }
    curves = [(edge, _curve(boxes[edge.target], boxes[edge.source])) for edge in piece.edges]
    size = (len(columns) - 1) * ACROSS + WIDTH + 4, (rows - 1) * DOWN + HEIGHT + 4
    return Panel(graph.nodes[piece.hub], *size, list(boxes.values()), curves)


def _curve(start: Box, end: Box) -> str:
    x, middle = start.x + WIDTH, (start.x + WIDTH + end.x) / 2
    first, last = start.y + HEIGHT / 2, end.y + HEIGHT / 2
    return f"M{x:g} {first:g}C{middle:g} {first:g} {middle:g} {last:g} {end.x:g} {last:g}"


def _lines(title: str) -> list[str]:
    """SVG does not wrap text, and a Chinese character is as wide as two letters."""
    cells = "".join(each + "\0" * (each >= "\u2e80") for each in title[:200])
    if title.isascii():
        wrapped = textwrap.wrap(cells, _LINE)
    else:
        wrapped = [cells[at : at + _LINE] for at in range(0, len(cells), _LINE)]
    if len(wrapped) > 2:
        wrapped[1] += "…"
    return [line.replace("\0", "") for line in wrapped[:2]]
