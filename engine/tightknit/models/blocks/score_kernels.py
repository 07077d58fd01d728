"""The log-probability of groups and counts, with the rates and relevances integrated out.

`a` and `b` are the parameters of a block rate's prior, `c` that of the relevances' Dirichlet prior,
and `alpha` that of the Chinese restaurant. A group's `ends` are the sum of its members' counts.

Every kernel that calls these leaves is a `vector_kernel`: a leaf is compiled with its first caller's
options, and results must not depend on which one that was.
"""

import math
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.runtime.jit import inline, leaf, vector_kernel

NOTHING_HIDDEN = np.empty((0, 0))


class Law(NamedTuple):
    """The model as one side sees it."""

    poisson: bool
    """R-IB's Gamma–Poisson blocks, or else IRM's Beta–Bernoulli ones."""
    undirected: bool
    a: float
    b: float
    c: float
    """0 where there are no relevances."""
    alpha: float


@leaf
def rising(x: float, m: float) -> float:
    """ln Γ(x + m) − ln Γ(x), by Stirling's series. It stays accurate where x is 1e14."""
    if m == 0.0:
        return 0.0
    ratio = 1.0
    while x < 7.0:
        ratio *= x / (x + m)
        x += 1.0
    low, high = 1.0 / x, 1.0 / (x + m)
    series = (high - low) / 12 - (high**3 - low**3) / 360 + (high**5 - low**5) / 1260
    main = (x - 0.5) * math.log1p(m * low) + m * (math.log(x + m) - 1.0) + series
    return main if ratio == 1.0 else main + math.log(ratio)


@inline
def block_offset(law: Law) -> float:
    """The constant in each block's score."""
    return law.a * math.log(law.b) if law.poisson else rising(law.b, law.a)


@leaf
def block_score(law: Law, offset: float, count: float, cells: float) -> float:
    if law.poisson:
        return offset + rising(law.a, count) - (law.a + count) * math.log(law.b + cells)
    return offset + rising(law.a, count) - rising(law.b + (cells - count), law.a + count)


@inline
def _inner_cells(law: Law, size: float) -> float:
    """The cells within an undirected group. R-IB's include the loops, at half their rate."""
    return size * (size if law.poisson else size - 1.0) / 2


@inline
def inner_score(law: Law, offset: float, ends: float, size: float) -> float:
    return block_score(law, offset, ends / 2, _inner_cells(law, size))


@inline
def relevance_score(law: Law, size: float, ends: float) -> float:
    return ends * math.log(size) - rising(size * law.c, ends) if law.c > 0.0 and size > 0.0 else 0.0


@leaf
def group_score(law: Law, size: float, ends: float) -> float:
    if size == 0.0:
        return 0.0
    return math.log(law.alpha) + rising(1.0, size - 1.0) + relevance_score(law, size, ends)


@vector_kernel
def table_score(law: Law, table: Floats, row_sizes: Floats, column_sizes: Floats) -> float:
    """The sum over all blocks."""
    total, offset = 0.0, block_offset(law)
    for k in range(len(row_sizes)):
        for other in range(k if law.undirected else len(column_sizes)):
            total += block_score(law, offset, table[k, other], row_sizes[k] * column_sizes[other])
        if law.undirected:
            total += inner_score(law, offset, table[k, k], row_sizes[k])
    return total


@vector_kernel
def side_score(law: Law, sizes: Floats, ends: Floats, totals: Floats, repeats: Floats) -> float:
    """The sum over a side's groups and vertices, of which `repeats` have each of the `totals` of counts."""
    total = -rising(law.alpha, sizes.sum())
    for k in range(len(sizes)):
        total += group_score(law, sizes[k], ends[k])
    for place in range(len(totals) if law.c > 0.0 else 0):
        total += repeats[place] * rising(law.c, totals[place])
    return total


@vector_kernel
def merge_gains(
    law: Law, table: Floats, hidden: Floats, sizes: Floats, masses: Floats, facing: Floats, pairs: Ints
) -> Floats:
    """How much the score rises if the two groups of a pair become one.

    A block has `masses[k] * facing[l]` cells, less those that `hidden` counts as `table` does, if it is not
    empty. In the models, masses are sizes and no cell is hidden.
    """
    gains, offset, hiding = np.zeros(len(pairs)), block_offset(law), len(hidden) > 0
    for pair in range(len(pairs)):
        k, j = pairs[pair, 0], pairs[pair, 1]
        if k == j:
            continue
        gain, ends_k, ends_j = 0.0, 0.0, 0.0
        for other in range(len(facing)):
            to_k, to_j = table[k, other], table[j, other]
            ends_k, ends_j = ends_k + to_k, ends_j + to_j
            if facing[other] > 0.0 and not (law.undirected and other in (k, j)):
                cells_k = masses[k] * facing[other] - (hidden[k, other] if hiding else 0.0)
                cells_j = masses[j] * facing[other] - (hidden[j, other] if hiding else 0.0)
                gain += block_score(law, offset, to_k + to_j, cells_k + cells_j)
                gain -= block_score(law, offset, to_k, cells_k) + block_score(law, offset, to_j, cells_j)
        if law.undirected:
            inside, cells = 0.0, 0.0
            for one, two in ((k, k), (j, j), (k, j)):
                share = 0.5 if one == two else 1.0
                own = _inner_cells(law, masses[one]) if one == two else masses[one] * masses[two]
                own -= share * hidden[one, two] if hiding else 0.0
                gain -= block_score(law, offset, share * table[one, two], own)
                inside, cells = inside + share * table[one, two], cells + own
            gain += block_score(law, offset, inside, cells)
        gain += group_score(law, sizes[k] + sizes[j], ends_k + ends_j)
        gains[pair] = gain - group_score(law, sizes[k], ends_k) - group_score(law, sizes[j], ends_j)
    return gains
