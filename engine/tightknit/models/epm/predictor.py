"""EPM's predictions: each pair's mean rate, given a draw's counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.sampler import Draw
from tightknit.runtime.jit import kernel
from tightknit.runtime.prefetch import prefetch

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_AHEAD = 8


@dataclass(frozen=True, eq=False)
class OverlapDraw:
    """Row i and column j have the rate `floor + Σ_k rates[k] · (alphas[0] + m_ik) · (alphas[1] + m_jk)`."""

    indptr: Ints
    groups: Ints
    counts: Floats
    """With `indptr` and `groups`, the CSR matrix m of vertices by groups."""
    rates: Floats
    alphas: Floats
    floor: float
    chain: int

    @classmethod
    def of(cls, draw: Draw) -> "OverlapDraw":
        indptr = np.concatenate([[0], np.cumsum(draw["lengths"], dtype=np.int64)])
        floor, chain = float(draw["floor"][0]), int(draw["chain"][0])
        return cls(indptr, draw["groups"], draw["counts"], draw["rates"], draw["alphas"], floor, chain)

    def matrix(self, width: int) -> "csr_array":
        from scipy.sparse import csr_array

        indptr = self.indptr.astype(np.int32) if self.indptr[-1] < 2**31 else self.indptr
        return csr_array((self.counts, self.groups, indptr), (len(indptr) - 1, width))

    def pair_rates(self, ones: Ints, others: Ints) -> Floats:
        """Each pair in either order. It is fastest where equal `ones` come together."""
        floor = self.floor + self.alphas.prod() * self.rates.sum()
        return _rates(self.indptr, self.groups, self.counts, self.rates, self.alphas, floor, ones, others)


def chain_mean(draws: Sequence[OverlapDraw]) -> tuple["csr_array", Floats]:
    """The mean counts and rates of one chain's draws. A group keeps its label after burn-in."""
    width = max(len(draw.rates) for draw in draws)
    counts = sum((draw.matrix(width) for draw in draws[1:]), draws[0].matrix(width).copy())
    counts.data /= len(draws)
    return counts, np.mean([np.pad(draw.rates, (0, width - len(draw.rates))) for draw in draws], axis=0)


@dataclass(frozen=True, eq=False)
class OverlapPredictor:
    draws: Sequence[OverlapDraw]

    def probabilities(self, lower: Ints, higher: Ints) -> Floats:
        lower, higher = np.ascontiguousarray(lower, np.int32), np.ascontiguousarray(higher, np.int32)
        # The end that is in more groups is unfolded once for all its pairs, and the other one is scanned.
        indptr = self.draws[0].indptr
        turned = indptr[higher + 1] - indptr[higher] > indptr[lower + 1] - indptr[lower]
        ones = np.where(turned, higher, lower)
        order = np.argsort(ones)
        ones, others = ones[order], np.where(turned, lower, higher)[order]
        total, found = np.zeros(len(lower)), np.empty(len(lower))
        for draw in self.draws:
            total -= np.expm1(-draw.pair_rates(ones, others))
        found[order] = total / len(self.draws)
        return found


@kernel
def _rates(
    indptr: Ints,
    groups: Ints,
    counts: Floats,
    rates: Floats,
    alphas: Floats,
    floor: float,
    ones: Ints,
    others: Ints,
) -> Floats:
    found = np.empty(len(ones))
    mine = np.zeros(len(rates))
    one, owned = -1, 0.0
    for pair in range(len(ones)):
        if pair + 2 * _AHEAD < len(ones):
            prefetch(indptr, others[pair + 2 * _AHEAD])
            prefetch(groups, indptr[others[pair + _AHEAD]])
            prefetch(counts, indptr[others[pair + _AHEAD]])
        if ones[pair] != one:
            if one >= 0:
                for entry in range(indptr[one], indptr[one + 1]):
                    mine[groups[entry]] = 0.0
            one, owned = ones[pair], 0.0
            for entry in range(indptr[one], indptr[one + 1]):
                mine[groups[entry]] = counts[entry]
                owned += rates[groups[entry]] * counts[entry]
        # Rows come before columns.
        side = 1 if one > others[pair] else 0
        rate = floor + alphas[1 - side] * owned
        for entry in range(indptr[others[pair]], indptr[others[pair] + 1]):
            rate += rates[groups[entry]] * counts[entry] * (alphas[side] + mine[groups[entry]])
        found[pair] = rate
    return found
