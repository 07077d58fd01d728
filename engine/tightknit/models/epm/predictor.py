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

    def pair_rates(self, rows: Ints, columns: Ints) -> Floats:
        row_alpha, column_alpha = self.alphas
        floor = self.floor + row_alpha * column_alpha * self.rates.sum()
        return _rates(self.indptr, self.groups, self.counts, self.rates, self.alphas, floor, rows, columns)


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
        total = np.zeros(len(lower))
        for draw in self.draws:
            total -= np.expm1(-draw.pair_rates(lower, higher))
        return total / len(self.draws)


@kernel
def _rates(
    indptr: Ints,
    groups: Ints,
    counts: Floats,
    rates: Floats,
    alphas: Floats,
    floor: float,
    rows: Ints,
    columns: Ints,
) -> Floats:
    found = np.empty(len(rows))
    mine = np.zeros(len(rates))
    row, base = -1, 0.0
    for pair in range(len(rows)):
        if pair + 2 * _AHEAD < len(rows):
            prefetch(indptr, columns[pair + 2 * _AHEAD])
            prefetch(groups, indptr[columns[pair + _AHEAD]])
            prefetch(counts, indptr[columns[pair + _AHEAD]])
        if rows[pair] != row:
            if row >= 0:
                for entry in range(indptr[row], indptr[row + 1]):
                    mine[groups[entry]] = 0.0
            row, base = rows[pair], floor
            for entry in range(indptr[row], indptr[row + 1]):
                mine[groups[entry]] = counts[entry]
                base += alphas[1] * rates[groups[entry]] * counts[entry]
        rate = base
        for entry in range(indptr[columns[pair]], indptr[columns[pair] + 1]):
            rate += rates[groups[entry]] * counts[entry] * (alphas[0] + mine[groups[entry]])
        found[pair] = rate
    return found
