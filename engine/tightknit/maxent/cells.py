"""The background as kernels see it, and the probability of one cell under it.

    logit p(u, v) = a[u] + a[v] + gamma[block u, block v] + omega d[u] d[v] + sum of t over groups with both

a: `multiplier`, d: `degree`, t: `term`.
"""

import math
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.runtime.jit import inline, kernel

FIXED = 100.0
"""A fitted logit beyond this, either way, marks a cell that the beliefs fix at 0 or 1."""


class Fitted(NamedTuple):
    """The fitted beliefs. Vertices of one class share a side and all their parameters.

    Every number is finite. An infinite multiplier stands here as one so large that each cell which it
    fixes gets a logit beyond `fixed`, while the other cells keep theirs.
    """

    vertex_class: Ints  # int32, for each vertex
    multiplier: Floats  # float64, for each class
    block: Ints  # int32, for each class; the columns' blocks are numbered after the rows'
    degree: Floats  # float64, for each class
    gamma: Floats  # float64, symmetric, over blocks; a single zero without that belief
    omega: float
    rows: int  # the first column vertex; 0 in an undirected graph
    directed: bool  # whether (u, rows + u) is a loop, and so no cell
    fixed: float = FIXED  # larger where an edge of the graph is less likely than that


class Absorbed(NamedTuple):
    """The absorbed groups, as memberships sorted by vertex and then by group."""

    vertex: Ints  # int32
    group: Ints  # int32
    term: Floats  # float64, for each group; may be infinite


NOTHING_ABSORBED = Absorbed(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))


@inline
def is_cell(fitted: Fitted, u: int, v: int) -> bool:
    if fitted.rows == 0:
        return u != v
    return (u < fitted.rows) != (v < fitted.rows) and not (fitted.directed and abs(u - v) == fitted.rows)


@inline
def class_logit(fitted: Fitted, one: int, other: int) -> float:
    """The fitted logit between two classes: infinite where the cell is fixed."""
    logit: float = (
        fitted.multiplier[one]
        + fitted.multiplier[other]
        + fitted.gamma[fitted.block[one], fitted.block[other]]
        + fitted.omega * (fitted.degree[one] * fitted.degree[other])
    )
    return logit if abs(logit) < fitted.fixed else math.copysign(math.inf, logit)


@inline
def sigmoid(logit: float) -> float:
    return 1.0 / (1.0 + math.exp(-logit))


@inline
def surprisal(logit: float) -> float:
    """-ln sigmoid(logit)."""
    return max(-logit, 0.0) + math.log1p(math.exp(-abs(logit)))


def probabilities(logits: Floats) -> Floats:
    """`sigmoid`, for Python."""
    with np.errstate(over="ignore"):
        return 1.0 / (1.0 + np.exp(-logits))


def surprisals(logits: Floats) -> Floats:
    """`surprisal`, for Python."""
    return np.logaddexp(0.0, -logits)


@inline
def memberships(absorbed: Absorbed, vertex: int) -> tuple[int, int]:
    """The span of `absorbed` that lists this vertex's groups."""
    start, high = 0, len(absorbed.vertex)
    while start < high:
        middle = (start + high) >> 1
        if absorbed.vertex[middle] < vertex:
            start = middle + 1
        else:
            high = middle
    stop = start
    while stop < len(absorbed.vertex) and absorbed.vertex[stop] == vertex:
        stop += 1
    return start, stop


@inline
def with_terms(logit: float, absorbed: Absorbed, one: tuple[int, int], other: tuple[int, int]) -> float:
    """Add the terms of the groups in both spans of memberships. A cell fixed at 0 stays so."""
    if logit == -math.inf:
        return logit
    i, j = one[0], other[0]
    while i < one[1] and j < other[1]:
        left, right = absorbed.group[i], absorbed.group[j]
        if left == right:
            logit += absorbed.term[left]
        i += left <= right
        j += right <= left
    return logit


@kernel
def pair_logits(fitted: Fitted, absorbed: Absorbed, one: Ints, other: Ints) -> Floats:
    """The logit of each pair of vertices; minus infinity for a pair that is no cell."""
    logits = np.empty(len(one))
    for pair in range(len(one)):
        u, v = one[pair], other[pair]
        logits[pair] = -math.inf
        if is_cell(fitted, u, v):
            logit = class_logit(fitted, fitted.vertex_class[u], fitted.vertex_class[v])
            logits[pair] = with_terms(logit, absorbed, memberships(absorbed, u), memberships(absorbed, v))
    return logits
