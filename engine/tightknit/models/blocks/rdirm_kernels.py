"""RDIRM's passes over all cells.

A cell is in the foreground if the switches of both its row and its column are on, each with the chance
`relevance` (ρ). It is then an edge with its block's `rates` (η), and otherwise with `noise` (η₀).
A matrix of `values` has 1 for an edge, 0 for a non-edge, and −1 for a missing cell.
"""

import math

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.runtime.jit import kernel, vector_kernel
from tightknit.runtime.streams import uniform

# No factor is below 1e-12, so a product of this many cannot underflow.
_FACTORS_AT_ONCE = 24


@vector_kernel
def move_rows(
    values: Ints,
    groups: Ints,
    facing_groups: Ints,
    relevance: Floats,
    facing_relevance: Floats,
    rates: Floats,
    noise: float,
    key: np.uint64,
) -> None:
    """A Gibbs pass over the rows' groups, with the switches summed out. `rates` is facing by own groups."""
    count = rates.shape[1]
    sizes, scores, products = np.zeros(count), np.empty(count), np.empty(count)
    for i in range(len(groups)):
        sizes[groups[i]] += 1.0
    for i in range(len(groups)):
        if sizes[groups[i]] == 1.0:
            continue
        sizes[groups[i]] -= 1.0
        scores[:], products[:] = 0.0, sizes
        for first in range(0, values.shape[1], _FACTORS_AT_ONCE):
            for j in range(first, min(first + _FACTORS_AT_ONCE, values.shape[1])):
                if values[i, j] >= 0:
                    slope, other = relevance[i] * facing_relevance[j], facing_groups[j]
                    base = (1.0 - slope) * noise
                    if values[i, j] == 0:
                        base, slope = 1.0 - base, -slope
                    for k in range(count):
                        products[k] *= base + slope * rates[other, k]
            for k in range(count):
                if products[k] < 1e-15:
                    scores[k], products[k] = scores[k] + math.log(products[k]), 1.0
        best = -np.inf
        for k in range(count):
            score = scores[k] + math.log(products[k]) - math.log(-math.log(uniform(key, i * count + k)))
            if score > best:
                best, groups[i] = score, k
        sizes[groups[i]] += 1.0


@kernel
def draw_switches(
    values: Ints, offset: int, groups: Ints, relevance: Floats, rates: Floats, noise: float, key: np.uint64
) -> tuple[Ints, Floats, float]:
    """Each cell's state, each vertex's switches that are off and on, and the log-likelihood.

    A state is 0 or 1 for a foreground non-edge or edge, 2 or 3 for the same in the background, and 4 for a
    missing cell. `offset` is the vertex of column 0, and is 0 for an undirected graph.
    """
    states = np.full(values.shape, 4, np.int8)
    switches, fit, product = np.zeros((2, len(groups))), 0.0, 1.0
    for i in range(values.shape[0]):
        for column in range(0 if offset else i + 1, values.shape[1]):
            value, j = values[i, column], offset + column
            if value < 0:
                continue
            rate = rates[groups[i], groups[j]]
            inside, outside = (rate, noise) if value else (1.0 - rate, 1.0 - noise)
            row, other = relevance[i], relevance[j]
            both = row * other * inside
            total = both + (1.0 - row * other) * outside
            chance = uniform(key, i * values.shape[1] + column) * total - both
            row_on = chance < row * (1.0 - other) * outside
            column_on = (chance < 0.0) | ((not row_on) & (chance < (row + other - 2 * row * other) * outside))
            switches[np.uint8(row_on), i] += 1.0
            switches[np.uint8(column_on), j] += 1.0
            states[i, column] = value + 2 * (chance >= 0.0)
            product *= total
            if product < 1e-200:
                fit, product = fit + math.log(product), 1.0
    return states, switches, fit + math.log(product)


@kernel
def fill_foreground(states: Ints, offset: int, groups: Ints, rates: Floats, key: np.uint64) -> Ints:
    """The pairs that would be edges if every cell were in the foreground."""
    pairs, filled = np.empty((states.size + 1, 2), np.int32), 0
    for i in range(states.shape[0]):
        for column in range(0 if offset else i + 1, states.shape[1]):
            state, rate = states[i, column], rates[groups[i], groups[offset + column]]
            pairs[filled, 0], pairs[filled, 1] = i, column
            filled += (state == 1) | ((state > 1) & (uniform(key, i * states.shape[1] + column) < rate))
    return pairs[:filled]


@kernel
def tally_states(states: Ints, offset: int, groups: Ints, table: Floats) -> None:
    """Add each cell to `table`, by state and block."""
    for i in range(states.shape[0]):
        for column in range(0 if offset else i + 1, states.shape[1]):
            table[np.uint8(states[i, column]), groups[i], groups[offset + column]] += 1.0
