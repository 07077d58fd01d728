"""Draw the hyperparameters, the block rates and the relevances, given groups and counts."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.blocks.blocks import Blocks, Priors
from tightknit.models.blocks.labels import sums
from tightknit.models.blocks.score_kernels import Law, side_score, table_score
from tightknit.models.sampler import Observed

MEAN_C = 10.0
"""Every hyperparameter has an exponential prior. The mean of `a` and `alpha` is 1, and of `b` 1/density."""

# Rates and relevances stay inside these bounds, so that their logarithms are finite.
_LEAST, _MOST = 1e-30, 1 - 1e-12


def mean_b(data: Observed) -> float:
    return (data.edges.cells - data.missing.edges + 1) / (data.edges.edges + 1)


def bounded(chances: Floats) -> Floats:
    return np.clip(chances, 1 - _MOST, _MOST)


def first_priors(data: Observed, poisson: bool) -> Priors:
    sides = len(data.edges.sides)
    return Priors(poisson, 1.0, mean_b(data), (float(poisson),) * sides, (1.0,) * sides)


def metropolis(
    score: Callable[[Floats], float],
    values: Floats,
    means: Floats,
    steps: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Try each row of `steps` on the logarithms of values that have exponential priors with these means."""

    def density(values: Floats) -> float:
        return score(values) + float((np.log(values) - values / means).sum())

    current = density(values)
    # The best length is not known, so it varies.
    lengths = rng.standard_normal(len(steps)) * np.exp(rng.uniform(-1.0, 1.5, len(steps)))
    factors = np.exp(np.clip(steps * lengths[:, None], -3.0, 3.0))
    for factor, margin in zip(factors, rng.standard_exponential(len(steps)), strict=True):
        if (trial := density(values * factor)) > current - margin:
            values, current = values * factor, trial
    return values


def draw_block_priors(
    priors: Priors, blocks: Blocks, mean_of_b: float, rng: np.random.Generator, rounds: int = 1
) -> Priors:
    """Update `a` and `b`, with the rates integrated out."""
    law = priors.law(0)

    def score(values: Floats) -> float:
        return table_score(
            law._replace(a=values[0], b=values[1]), blocks.table, blocks.sizes[0], blocks.sizes[-1]
        )

    steps = _steps([[1.0, 1.0], [0.0, 1.0]], 2 / math.sqrt(2 + blocks.table.size), rounds)
    means = np.array([1.0, mean_of_b])
    a, b = metropolis(score, np.array([priors.a, priors.b]), means, steps, rng).tolist()
    return priors._replace(a=a, b=b)


def draw_side_priors(
    priors: Priors, blocks: Blocks, ends: list[Ints], rng: np.random.Generator, rounds: int = 1
) -> Priors:
    """Update each side's `alpha` and `c`, with the relevances integrated out."""
    cs, alphas = list(priors.c), []
    for side, sizes in enumerate(blocks.sizes):
        vertices = sizes.sum()
        # An auxiliary Beta variable makes alpha's conditional a Gamma law (Escobar and West).
        rate = 1.0 - math.log(max(rng.beta(priors.alpha[side], vertices), 1e-300))
        alphas.append(rng.gamma(1.0 + len(sizes)) / rate)
        if priors.poisson:
            score = partial(_score_of_c, priors.law(side), _side_summary(blocks, side, ends[side]))
            steps = _steps([[1.0]], 4 / math.sqrt(8 + vertices), rounds)
            cs[side] = metropolis(score, np.array([cs[side]]), np.array([MEAN_C]), steps, rng).item()
    return priors._replace(c=tuple(cs), alpha=tuple(alphas))


def joint_score(priors: Priors, blocks: Blocks, ends: list[Ints]) -> float:
    """The log-probability of the groups and the counts, up to a term in the counts alone."""
    total = table_score(priors.law(0), blocks.table, blocks.sizes[0], blocks.sizes[-1])
    return total + sum(side_score(priors.law(s), *_side_summary(blocks, s, ends[s])) for s in blocks.sides)


def draw_rates(priors: Priors, counts: Floats, cells: Floats, rng: np.random.Generator | None) -> Floats:
    """Each block's rate. Without `rng`, its conditional mean."""
    a, b = priors.a + counts, priors.b + (cells if priors.poisson else cells - counts)
    if rng is None:
        return a / (b if priors.poisson else a + b)
    # An undirected graph's blocks are those of one triangle.
    drawn = np.tri(len(a), dtype=bool) if len(priors.alpha) == 1 else np.ones(a.shape, bool)
    rates, a, b = np.empty(a.shape), a[drawn], b[drawn]
    rates[drawn] = _small_gammas(a, rng) / b if priors.poisson else np.minimum(rng.beta(a, b), _MOST)
    if len(priors.alpha) == 1:
        rates = np.where(drawn, rates, rates.T)
    return np.maximum(rates, _LEAST)


def draw_weights(priors: Priors, blocks: Blocks, ends: list[Ints], rng: np.random.Generator | None) -> Floats:
    """R-IB's relevances, as float32. Without `rng`, their conditional means. IRM has none."""
    weights, adjacency = [np.empty(0, np.float32)], blocks.counts.data.edges
    for side in blocks.sides if priors.poisson else ():
        c, partitions, labels = priors.c[side], adjacency.partitions(side), blocks.labels(side)
        if rng is None:
            raw = (c + ends[side]).astype(np.float32)
        elif len(partitions) == 1:
            raw = _gammas((rng, ends[side]), c)
        else:
            pieces = np.split(ends[side], [part.start - partitions[0].start for part in partitions[1:]])
            seeds = rng.integers(1 << 63, size=len(pieces)).tolist()
            raw = np.concatenate(blocks.runtime.map(_gammas, zip(seeds, pieces, strict=True), c))
        scales = blocks.sizes[side] / sums(labels, raw, len(blocks.sizes[side]))
        weights.append(raw * scales.astype(np.float32).take(labels))
    return np.concatenate(weights, dtype=np.float32)


def _steps(directions: list[list[float]], length: float, rounds: int) -> Floats:
    """The last round's steps have this length. Those before are longer, for values that start far off."""
    lengths = [length ** ((turn + 1) / rounds) for turn in range(rounds)]
    return np.array([[each * part for part in direction] for each in lengths for direction in directions])


def _small_gammas(shapes: Floats, rng: np.random.Generator) -> Floats:
    """NumPy's own way is three times as slow for shapes near 0, which most blocks of many groups have."""
    powers = np.minimum(rng.standard_exponential(len(shapes)) / shapes, 200.0)
    return rng.standard_gamma(shapes + 1.0) * np.exp(-powers)


def _gammas(item: tuple[int | np.random.Generator, Ints], c: float) -> Floats:
    seed, ends = item
    return np.maximum(np.random.default_rng(seed).standard_gamma(c + ends), _LEAST).astype(np.float32)


def _side_summary(blocks: Blocks, side: int, ends: Ints) -> tuple[Floats, Floats, Floats, Floats]:
    repeats = np.bincount(ends)
    totals = repeats.nonzero()[0]
    by_group = sums(blocks.labels(side), ends, len(blocks.sizes[side]))
    return blocks.sizes[side], by_group, totals.astype(np.float64), repeats[totals].astype(np.float64)


def _score_of_c(law: Law, summary: tuple[Floats, Floats, Floats, Floats], values: Floats) -> float:
    return side_score(law._replace(c=values[0]), *summary)
