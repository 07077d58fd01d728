"""Draw the count behind each cell, and add counts up by block.

A count depends only on the stream's key and the cell, so both ends of an edge draw the same one.
"""

import math
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.runtime.jit import inline, kernel, leaf
from tightknit.runtime.prefetch import prefetch
from tightknit.runtime.streams import uniform


class Lists(NamedTuple):
    """Some vertices of one side, each with its neighbours from `starts` to `stops`, and their counts.

    A loop is listed once, with twice its count. An empty `counts` means that every count is 1.
    """

    vertices: Ints
    starts: Ints
    stops: Ints
    neighbours: Ints
    counts: Ints


@inline
def ahead(lists: Lists, entry: int) -> int:
    """A neighbour that comes soon, for prefetching. It is far enough ahead for main memory to answer."""
    return int(lists.neighbours[np.uint64(min(int(np.int64(entry)) + 128, len(lists.neighbours) - 1))])


@kernel
def compact(lists: Lists) -> Lists:
    """The same lists end to end, so that `ahead` holds. Their counts are all 1."""
    size = len(lists.vertices)
    bounds = np.zeros(size + 1, np.int64)
    for row in range(size):
        bounds[row + 1] = bounds[row] + lists.stops[row] - lists.starts[row]
    neighbours = np.empty(bounds[size], np.int32)
    for row in range(size):
        soon = lists.starts[min(row + 8, size - 1)]
        prefetch(lists.neighbours, soon)
        prefetch(lists.neighbours, soon + 16)
        to, start = np.uint64(bounds[row]), np.uint64(lists.starts[row])
        for step in range(np.uint64(bounds[row + 1] - bounds[row])):
            neighbours[to + step] = lists.neighbours[start + step]
    return Lists(lists.vertices, bounds[:-1], bounds[1:], neighbours, lists.counts)


@kernel
def draw_counts(
    edges: Lists,
    missing: Lists,
    diagonal: Ints,
    groups: Ints,
    weights: Floats,
    rates: Floats,
    key: np.uint64,
) -> tuple[Lists, float]:
    """The cells with a count above 0, and what the listed cells add to the log-likelihood of no edges.

    `diagonal` has each vertex's twin, or nothing. Without `weights` a count is a Bernoulli variable.
    """
    poisson, size = len(weights) > 0, len(edges.vertices)
    room = len(diagonal)
    for row in range(size):
        room += edges.stops[row] - edges.starts[row] + missing.stops[row] - missing.starts[row]
    neighbours, counts = np.empty(room + 1, np.int32), np.empty(room + 1, np.int32)
    bounds = np.zeros(size + 1, np.int64)
    filled, fit, product = 0, 0.0, 1.0
    for row in range(size):
        i = edges.vertices[row]
        own, weight = groups[i], np.float64(weights[i]) if poisson else 1.0
        for entry in range(np.uint64(edges.starts[row]), np.uint64(edges.stops[row])):
            j, soon = edges.neighbours[entry], ahead(edges, entry)
            prefetch(groups, soon)
            rate, count = rates[own, groups[np.uint32(j)]], 1
            if poisson:
                prefetch(weights, soon)
                rate *= weight * weights[np.uint32(j)]
                odds = _expm1(min(rate, 30.0))
                chance = uniform(key, _cell(i, j))
                if rate > 30.0:
                    count, fit = max(1, _poisson(rate, chance)), fit + rate - 30.0
                elif chance * odds > rate:
                    count = _search_up(rate, chance * odds, 1, rate)
                product *= odds
            else:
                product *= rate / (1.0 - rate)
            if not 1e-150 < product < 1e150:
                fit, product = fit + math.log(product), 1.0
            neighbours[np.uint64(filled)], counts[np.uint64(filled)] = j, count
            filled += 1
        stop = missing.stops[row]
        for entry in range(missing.starts[row], stop + (len(diagonal) > 0)):
            j = missing.neighbours[entry] if entry < stop else diagonal[row]
            rate, chance = rates[own, groups[j]], uniform(key, _cell(i, j))
            if poisson:
                rate *= weight * weights[j]
                fit += rate
                count = 2 * _poisson(rate / 2, chance) if i == j else _poisson(rate, chance)
            else:
                count, product = int(chance < rate), product / (1.0 - rate)
                if product > 1e150:
                    fit, product = fit + math.log(product), 1.0
            neighbours[filled], counts[filled] = j, count
            filled += count > 0
        bounds[row + 1] = filled
    return Lists(edges.vertices, bounds[:-1], bounds[1:], neighbours, counts), fit + math.log(product)


@kernel
def tally(lists: Lists, groups: Ints, table: Floats) -> None:
    """Add each count to `table`, in the row of the vertex's group and the column of its neighbour's."""
    counted = len(lists.counts) > 0
    for row in range(len(lists.vertices)):
        own = groups[lists.vertices[row]]
        for entry in range(np.uint64(lists.starts[row]), np.uint64(lists.stops[row])):
            prefetch(groups, ahead(lists, entry))
            table[own, groups[np.uint32(lists.neighbours[entry])]] += lists.counts[entry] if counted else 1


@inline
def _cell(i: int, j: int) -> int:
    return np.int64(min(i, j)) << 32 | max(i, j)  # type: ignore[return-value]


@inline
def _expm1(x: float) -> float:
    if x > 0.5:
        return math.exp(x) - 1.0
    square = x * x
    tail = 1 / 120 + x * (1 / 720) + square * (1 / 5040 + x * (1 / 40320))
    return x + square * (1 / 2 + x * (1 / 6) + square * (1 / 24 + x * tail))


@inline
def _poisson(rate: float, chance: float) -> int:
    if chance < 1.0 - rate:
        return 0
    return _search_up(rate, chance * math.exp(rate), 0, 1.0) if rate <= 30.0 else _search_out(rate, chance)


@leaf
def _search_up(rate: float, mass: float, count: int, term: float) -> int:
    """Invert a Poisson law from `count` upwards. `mass` and `term` lack the factor exp(−rate)."""
    while mass > term and term > 0.0:
        mass -= term
        count += 1
        term *= rate / count
    return count


@leaf
def _search_out(rate: float, mass: float) -> int:
    """Invert a Poisson law outwards from its mode, in about √rate steps."""
    low = high = int(rate)
    below = above = math.exp(low * math.log(rate) - rate - math.lgamma(low + 1.0))
    mass -= above
    while mass > 0.0 and above > 1e-18:
        high += 1
        above *= rate / high
        mass -= above
        if mass > 0.0 and low > 0:
            below *= low / rate
            low -= 1
            mass -= below
            if mass <= 0.0:
                return low
    return high
