"""EPM's hyperparameters, and their Gibbs updates given the counts."""

from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.epm.sweep_kernels import Weights

ALPHA_RATE, GAMMA_RATE = 1.0, 0.01
"""The rates of the exponential priors on each α and on γ₀. c₀ / (c₀ + 1) is uniform."""

_TINY = 1e-12


class Priors(NamedTuple):
    row_alpha: float
    column_alpha: float
    gamma: float
    """γ₀, the gamma process's mass."""
    c: float
    """c₀, its rate."""

    def weights(self, graph: Adjacency) -> Weights:
        ends = 1 if graph.two_sided else 2
        rows, columns = graph.shape[0] * self.row_alpha, graph.shape[1] * self.column_alpha + ends - 1
        fresh, scale = self.gamma / (rows * columns), ends / (self.c + 1)
        return Weights(self.row_alpha, self.column_alpha, rows, columns, ends, fresh, scale)

    def resampled(
        self, graph: Adjacency, sizes: Ints, histograms: list[Ints], rng: np.random.Generator
    ) -> "Priors":
        """`histograms` says, for each side, how often a vertex has each number of counts in a group."""
        sizes = sizes[sizes > 0]
        ends = sizes if graph.two_sided else 2 * sizes
        alphas = [
            _alpha(alpha, len(side), ends, histogram, rng)
            for alpha, side, histogram in zip(self, graph.sides, histograms, strict=False)
        ]
        gamma = max(_TINY, rng.gamma(1 + len(sizes)) / (GAMMA_RATE + np.log1p(1 / self.c)))
        c = max(_TINY, rng.gamma(1 + gamma) / rng.gamma(1 + sizes.sum()))
        return Priors(alphas[0], alphas[-1], float(gamma), float(c))


def group_rates(weights: Weights, sizes: Ints) -> Floats:
    ends = weights.ends * sizes
    return sizes / ((weights.row_total + ends) * (weights.column_total + ends))


def _alpha(alpha: float, nodes: int, ends: Ints, histogram: Ints, rng: np.random.Generator) -> float:
    """Conjugate, given a Beta variable for each group and the tables of each count's restaurant."""
    beyond = np.cumsum(histogram[::-1])[::-1][1:]
    tables = rng.binomial(beyond, alpha / (alpha + np.arange(len(beyond)))).sum()
    # A Gamma variable of small shape underflows, so its logarithm is drawn.
    total = nodes * alpha
    log_own = np.log(rng.gamma(total + 1, size=len(ends))) - rng.exponential(size=len(ends)) / total
    log_shares = log_own - np.logaddexp(log_own, np.log(rng.gamma(ends)))
    return float(max(_TINY, rng.gamma(1 + tables) / (ALPHA_RATE - nodes * log_shares.sum())))
