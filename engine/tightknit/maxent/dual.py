"""The derivatives of the max-entropy dual, as map-reduce tasks over tiles of classes.

A vector of multipliers holds one for each class, then one for each pair of blocks with edges, then omega.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.errors import InputError
from tightknit.maxent.blocks import BlockPairs
from tightknit.maxent.classes import Classes
from tightknit.maxent.dual_kernels import COLD, POWERS, Bands, Point, prefix_powers, sum_cells
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.threads import SERIAL

MAX_BAND_PAIRS = 2 * 10**9

_PAIRS_A_TILE = 1 << 18
_MOST_TILES = 64
# The sigmoid is y / (1 + y), and this polynomial gives it to 12 digits where cells are cold.
_SIGMOID = (
    np.polynomial.Chebyshev.interpolate(lambda y: 1 / (1 + y), POWERS - 1, [0, np.exp(COLD)])
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float64)
)
_SLOPE = _SIGMOID * np.arange(1, POWERS + 1)


class Dual:
    def __init__(self, classes: Classes, pairs: BlockPairs, products: float | None, runtime: Runtime) -> None:
        """`products` is the observed sum of degree products, or None without that belief."""
        self.classes = classes
        self.observed = np.concatenate([classes.size * classes.degree, pairs.edges, [products or 0.0]])
        self.scale = np.maximum(self.observed, np.append(classes.size, np.ones(len(pairs.edges) + 1)))
        """What each constraint's error is measured against."""
        degree = classes.degree if products is not None else np.zeros(len(classes.size))
        self.bands = _bands(classes.block, degree, pairs)
        self.band_of = np.repeat(np.arange(len(self.bands.block)), np.diff(self.bands.start))
        self.tiles = _tiles(self.bands)
        self.runtime = runtime if len(self.tiles) > 1 else SERIAL
        self.runtime.share(self.bands)
        # The sums count each loop as a cell, so those in linked blocks are taken out again.
        pair = pairs.find(classes.block[: len(classes.twin)], classes.block[classes.twin])
        self.looped = np.flatnonzero(pair >= 0)
        self.loop_twin, self.loop_pair = classes.twin[self.looped], pair[self.looped]
        self.loop_product = degree[self.looped] * degree[self.loop_twin]

    def split(self, vector: Floats, order: Ints | slice = slice(None)) -> Point:
        count = len(self.classes.size)
        return Point(vector[:count][order], vector[count:-1], float(vector[-1]))

    def loop_logits(self, vector: Floats) -> Floats:
        a, gamma, omega = self.split(vector)
        return a[self.looped] + a[self.loop_twin] + gamma[self.loop_pair] + omega * self.loop_product

    def at(self, multipliers: Floats) -> "Derivatives":
        order = np.lexsort((self.split(multipliers).multiplier, self.band_of))
        point, size = self.split(multipliers, order), self.classes.size[order]
        sizes = prefix_powers(self.bands.start, point.multiplier, size)
        return Derivatives(self, order, point, size, sizes, self.loop_logits(multipliers))


@dataclass(frozen=True, eq=False)
class Derivatives:
    """The dual at one point. Its classes are in the kernels' `order`."""

    dual: Dual
    order: Ints
    point: Point
    size: Floats
    sizes: Floats
    loop_logits: Floats

    def gradient(self) -> Floats:
        """Each constraint's expectation less its observed value."""
        expected = self._sums(self._unit(), slope=False)[:-1]
        expected -= self.dual.observed
        return expected

    def curvature(self, direction: Floats) -> Floats:
        """The Hessian times a direction."""
        return self._sums(direction, slope=True)[:-1]

    def diagonal(self) -> Floats:
        """The Hessian's diagonal, to within a factor of two."""
        return np.maximum(np.delete(self._sums(self._unit(), slope=True), -2), 0.0)

    def _unit(self) -> Floats:
        """A direction that raises every logit by one."""
        return np.where(np.arange(len(self.dual.observed)) < len(self.size), 0.5, 0.0)

    def _sums(self, direction: Floats, slope: bool) -> Floats:
        dual, bands = self.dual, self.dual.bands
        towards = dual.split(direction, self.order)
        moves = prefix_powers(bands.start, self.point.multiplier, self.size * towards.multiplier)
        state = (self.point, towards, self.size, self.sizes, moves, _SLOPE if slope else _SIGMOID, slope)
        by_class, by_link, by_product = np.empty(len(self.size)), np.zeros(len(bands.link_pair)), np.zeros(2)
        tiled = dual.runtime.map(_sum_tile, dual.tiles, bands, state)
        for tile, (classes, links, products) in zip(dual.tiles, tiled, strict=True):
            by_class[self.order[bands.start[tile.start] : bands.start[tile.stop]]] = classes
            by_link[_links(bands, tile)] += links
            by_product += products

        y = np.exp(-np.abs(self.loop_logits))
        loops = (y / (1 + y) if slope else np.where(self.loop_logits < 0, y, 1.0)) / (1 + y)
        loops *= dual.loop_logits(direction)
        by_class[dual.looped] -= loops
        loops *= dual.classes.size[dual.looped]
        pairs = len(towards.gamma)
        by_pair = np.bincount(bands.link_pair, by_link, pairs) - np.bincount(dual.loop_pair, loops, pairs)
        by_product -= [np.sum(loops * dual.loop_product), np.sum(loops * dual.loop_product**2)]
        # Each cell was met from both its ends.
        return np.concatenate([by_class * dual.classes.size, by_pair / 2, by_product / 2])


def _sum_tile(
    tile: range, bands: Bands, state: tuple[Point, Point, Floats, Floats, Floats, Floats, bool]
) -> tuple[Floats, Floats, Floats]:
    links = _links(bands, tile)
    by_class = np.zeros(bands.start[tile.stop] - bands.start[tile.start])
    by_link, by_product = np.zeros(links.stop - links.start), np.zeros(2)
    sum_cells(tile.start, tile.stop, bands, *state, by_class, by_link, by_product)
    return by_class, by_link, by_product


def _links(bands: Bands, tile: range) -> slice:
    return slice(bands.first_link[bands.block[tile.start]], bands.first_link[bands.block[tile.stop - 1] + 1])


def _bands(block: Ints, degree: Floats, pairs: BlockPairs) -> Bands:
    start = np.flatnonzero((np.diff(block, prepend=-1) != 0) | (np.diff(degree, prepend=-1) != 0))
    apart = np.flatnonzero(pairs.low != pairs.high)
    # Mirrored links come first, so that a stable sort leaves each block's partners ascending.
    home, away = np.append(pairs.high[apart], pairs.low), np.append(pairs.low[apart], pairs.high)
    order = np.argsort(home.astype(np.int16), kind="stable")
    blocks = np.arange(block[-1] + 2)
    return Bands(
        np.append(start, len(block)),
        block[start],
        degree[start],
        np.searchsorted(block[start], blocks),
        np.searchsorted(home[order], blocks),
        away[order],
        np.append(apart, np.arange(len(pairs.low)))[order],
    )


def _tiles(bands: Bands) -> list[range]:
    """Ranges of bands with about equal work. They depend on the problem alone."""
    partners = np.append(0, np.cumsum(np.diff(bands.first_band)[bands.link_block]))
    work = np.cumsum(np.diff(partners[bands.first_link])[bands.block])
    if work[-1] > MAX_BAND_PAIRS:
        raise InputError(
            f"Assortativity with these blocks has {work[-1]:,} pairs of (block, degree) to fit, and the "
            f"limit is {MAX_BAND_PAIRS:,}. Use fewer blocks, or --prior degree."
        )
    count = min(_MOST_TILES, work[-1] // _PAIRS_A_TILE + 1)
    cuts = np.searchsorted(work, np.arange(1, count) * work[-1] / count)
    return [range(*span) for span in pairwise(sorted({0, *cuts.tolist(), len(work)}))]
