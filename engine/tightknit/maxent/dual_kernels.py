"""Sums over all cells of f(logit) times a direction's change of that logit, without visiting all cells.

f is the sigmoid or its slope. Below `COLD` it is a polynomial in y = exp(logit), and each power of y
factors into one term for each end, so cold cells are summed through prefix sums of powers. Hot cells
have a probability above 0.2, so there are at most five for each edge; they are visited class by class.

A band is a run of classes that share a block and, under assortativity, a degree. Within it classes are
sorted by multiplier. a: multipliers, m: class sizes, v: the direction's multipliers.
"""

import math
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.runtime.jit import kernel, vector_kernel

COLD = math.log(0.25)
POWERS = 10


class Bands(NamedTuple):
    start: Ints  # of each band's classes, and the end
    block: Ints
    degree: Floats
    first_band: Ints  # of each block, and the end
    first_link: Ints  # of each block's links, and the end; a link is a pair of blocks seen from one of them
    link_block: Ints
    link_pair: Ints


class Point(NamedTuple):
    """A place or a direction in the space of multipliers."""

    multiplier: Floats
    gamma: Floats  # for each pair of blocks that has edges
    omega: float


@kernel
def prefix_powers(start: Ints, a: Floats, weight: Floats) -> Floats:
    """Row c, column k: the sum of weight[j] exp((k + 1)(a[j] - a[c])) over c's band up to c."""
    sums = np.empty((len(a), POWERS))
    for band in range(len(start) - 1):
        for k in range(POWERS):
            sums[start[band], k] = weight[start[band]]
        for c in range(start[band] + 1, start[band + 1]):
            ratio, power = math.exp(a[c - 1] - a[c]), 1.0
            for k in range(POWERS):
                power *= ratio
                sums[c, k] = weight[c] + power * sums[c - 1, k]
    return sums


@vector_kernel
def sum_cells(
    first: int,
    last: int,
    bands: Bands,
    at: Point,
    towards: Point,
    m: Floats,
    sizes: Floats,
    moves: Floats,
    series: Floats,
    slope: bool,
    by_class: Floats,
    by_link: Floats,
    by_product: Floats,
) -> None:
    """Add up the cells of the bands from `first` to `last`, loops included.

    `sizes` and `moves` are the prefix powers of m and m v. The sums go to one member of each class, to
    each link, and to `by_product` weighted by the product of degrees and by its square.
    """
    a, v = at.multiplier, towards.multiplier
    base, link_base = bands.start[first], bands.first_link[bands.block[first]]
    # What a class shares with all below it in its band: a constant, and a factor of their own v.
    shared = np.zeros((bands.start[last] - base, 2, POWERS))
    for band in range(first, last):
        low, high, block = bands.start[band], bands.start[band + 1], bands.block[band]
        for link in range(bands.first_link[block], bands.first_link[block + 1]):
            pair, other_block = bands.link_pair[link], bands.link_block[link]
            for other in range(bands.first_band[other_block], bands.first_band[other_block + 1]):
                product = bands.degree[band] * bands.degree[other]
                offset = at.gamma[pair] + at.omega * product
                move = towards.gamma[pair] + towards.omega * product
                start, stop = bands.start[other], bands.start[other + 1]
                hot, total = start, 0.0
                for c in range(high - 1, low - 1, -1):
                    # A lone class gains nothing from the series.
                    while hot < stop and a[c] + a[hot] + offset < COLD and (c > low or stop - start > 1):
                        hot += 1
                    own = 0.0
                    for j in range(hot, stop):
                        logit = a[c] + a[j] + offset
                        y = math.exp(-abs(logit))
                        value = y / (1.0 + y) ** 2 if slope else (y if logit < 0 else 1.0) / (1.0 + y)
                        own += m[j] * value * (v[c] + v[j] + move)
                    if hot > start:
                        y, power = math.exp(a[c] + a[hot - 1] + offset), 1.0
                        if hot == stop:
                            for k in range(POWERS):
                                power *= y
                                factor = series[k] * power * sizes[hot - 1, k]
                                constant = series[k] * power * moves[hot - 1, k] + factor * move
                                shared[c - base, 0, k] += constant
                                shared[c - base, 1, k] += factor
                                total += constant * sizes[c, k] + factor * moves[c, k]
                            break
                        for k in range(POWERS):
                            power *= y
                            own += series[k] * power * (moves[hot - 1, k] + sizes[hot - 1, k] * (v[c] + move))
                    by_class[c - base] += own
                    total += m[c] * own
                by_link[link - link_base] += total
                by_product[0] += total * product
                by_product[1] += total * product * product
        for c in range(high - 1, low - 1, -1):
            ratio, power = math.exp(a[max(c - 1, low)] - a[c]), 1.0
            for k in range(POWERS):
                by_class[c - base] += shared[c - base, 0, k] + v[c] * shared[c - base, 1, k]
                if c > low:
                    power *= ratio
                    shared[c - 1 - base, 0, k] += power * shared[c - base, 0, k]
                    shared[c - 1 - base, 1, k] += power * shared[c - base, 1, k]
