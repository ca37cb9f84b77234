"""Finds each text's nearest others, in time that grows with the number of texts and not with its square.

Texts are weighted sets of terms. Two are compared only if they share some of their most telling terms.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy

WINDOW = 6
"""Of the texts that hold a term, each is paired with this many of those after it."""
_AT_ONCE = 2000
"""Texts or pairs. It bounds the memory that the work needs."""


class _Rows(NamedTuple):
    """A sparse matrix with unit rows, sorted by row and then by term."""

    starts: Any
    rows: Any
    terms: Any
    weights: Any
    holders: Any
    """For each term, the number of texts that have it."""


class Near(NamedTuple):
    first: int
    second: int
    cosine: float
    covered: float
    """How much of the shorter text the longer one holds. A summary has much, and a low cosine."""
    shorter: int
    """Its number of distinct terms."""


def nearest(texts: Iterable[Iterable[str]], probes: int, keep: int, least: float) -> Iterator[Near]:
    """Pairs of places, the earlier first. A text is looked up by `probes` of its terms."""
    matrix = _weigh(texts)
    first, second = _candidates(matrix, probes, keep)
    codes = matrix.rows.astype(numpy.int64) * len(matrix.holders) + matrix.terms
    for at in range(0, len(first), _AT_ONCE):
        ones, others = first[at : at + _AT_ONCE], second[at : at + _AT_ONCE]
        cosines, covered, sizes = _compare(matrix, codes, ones, others)
        close = cosines >= least
        yield from map(Near, *(each[close].tolist() for each in (ones, others, cosines, covered, sizes)))


def _weigh(texts: Iterable[Iterable[str]]) -> _Rows:
    numbers: dict[str, int] = defaultdict(count().__next__)
    listed, times, sizes = array("i"), array("f"), array("i")
    for text in texts:
        counted = Counter(map(numbers.__getitem__, text))
        in_order = sorted(counted)
        listed.extend(in_order)
        times.extend(map(counted.__getitem__, in_order))
        sizes.append(len(counted))
    rows = numpy.repeat(numpy.arange(len(sizes), dtype=numpy.int32), sizes)
    terms = numpy.asarray(listed)
    holders = numpy.bincount(terms, minlength=len(numbers))
    # The added texts keep a term that two of three texts share from counting for nothing.
    rarity = numpy.log((len(sizes) + 20) / numpy.maximum(holders, 2), dtype=numpy.float32)
    weights = (1 + numpy.log(numpy.asarray(times))) * rarity[terms]
    weights /= numpy.sqrt(numpy.bincount(rows, weights**2), dtype=numpy.float32)[rows]
    return _Rows(
        numpy.concatenate([[0], numpy.cumsum(sizes, dtype=numpy.int64)]), rows, terms, weights, holders
    )


def _candidates(matrix: _Rows, probes: int, keep: int) -> tuple[Any, Any]:
    size = len(matrix.starts) - 1
    parts = [numpy.zeros(0, numpy.int64)]
    for start, end in pairwise([*matrix.starts[::_AT_ONCE], matrix.starts[-1]]):
        shared = start + numpy.flatnonzero(matrix.holders[matrix.terms[start:end]] > 1)
        parts.append(shared[_best(matrix.rows[shared], matrix.weights[shared], probes)])
    chosen = numpy.concatenate(parts)
    # Sorted by weight within a term, texts that are alike stand together even under a common one.
    chosen = chosen[numpy.lexsort((matrix.weights[chosen], matrix.terms[chosen]))]
    rows, terms = matrix.rows[chosen].astype(numpy.int64), matrix.terms[chosen]
    codes = []
    for gap in range(1, WINDOW + 1):
        same = terms[gap:] == terms[:-gap]
        ones, others = rows[:-gap][same], rows[gap:][same]
        codes.append(numpy.minimum(ones, others) * size + numpy.maximum(ones, others))
    pairs, met = numpy.unique(numpy.concatenate(codes), return_counts=True)
    first, second = numpy.divmod(pairs, max(size, 1))
    kept = numpy.union1d(_best(first, met, keep), _best(second, met, keep))
    return first[kept], second[kept]


def _best(groups: Any, scores: Any, most: int) -> Any:
    """The places of each group's highest scores."""
    order = numpy.argsort(
        groups - scores / (scores.max(initial=0) + 1.0).astype(numpy.float64), kind="stable"
    )
    ranked = groups[order]
    return order[
        numpy.concatenate([numpy.ones(min(most, len(order)), bool), ranked[most:] != ranked[:-most]])
    ]


def _compare(matrix: _Rows, codes: Any, ones: Any, others: Any) -> tuple[Any, Any, Any]:
    """Each term of the shorter text is looked up in the longer."""
    lengths = numpy.diff(matrix.starts)
    swap = lengths[ones] < lengths[others]
    ones, others = numpy.where(swap, others, ones), numpy.where(swap, ones, others)
    sizes = lengths[others]
    pair = numpy.repeat(numpy.arange(len(ones)), sizes)
    cells = numpy.arange(len(pair)) + numpy.repeat(
        matrix.starts[others] - (numpy.cumsum(sizes) - sizes), sizes
    )
    wanted = ones[pair] * len(matrix.holders) + matrix.terms[cells]
    places = numpy.minimum(numpy.searchsorted(codes, wanted), len(codes) - 1)
    held = (codes[places] == wanted) * matrix.weights[cells]
    cosines = numpy.bincount(pair, held * matrix.weights[places], len(ones))
    return cosines, numpy.bincount(pair, held) / numpy.bincount(pair, matrix.weights[cells]), sizes
