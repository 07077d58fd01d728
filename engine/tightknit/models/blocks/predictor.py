"""Predictions of the three block models, which share one form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.sampler import Draw
from tightknit.runtime.jit import kernel

_PAIRS_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class BlockDraw:
    """One draw. Vertices i < j score `floor + weights[i] * weights[j] * rates[groups[i], groups[j]]`."""

    groups: Ints
    """int32, for each vertex. Each side numbers its groups from 0, and none is empty."""
    weights: Floats
    """float32, for each vertex, and positive."""
    rates: Floats
    """float32, row groups by column groups. RDIRM's may be negative."""
    floor: float

    @classmethod
    def of(cls, draw: Draw) -> "BlockDraw":
        groups = draw["groups"].astype(np.int32)
        weights = draw["weights"] if "weights" in draw else np.ones(len(groups), np.float32)
        floor = float(draw["floor"][0]) if "floor" in draw else 0.0
        return cls(groups, weights, draw["rates"].reshape(draw["shape"]), floor)


@dataclass(frozen=True, eq=False)
class BlockPredictor:
    draws: Sequence[BlockDraw]
    poisson: bool
    """Whether a score s stands for the probability 1 − exp(−s), and not for s itself."""

    def probabilities(self, lower: Ints, higher: Ints) -> Floats:
        lower, higher = np.ascontiguousarray(lower, np.int32), np.ascontiguousarray(higher, np.int32)
        total = np.zeros(len(lower))
        for draw in self.draws:
            for first in range(0, len(lower), _PAIRS_AT_ONCE):
                span = slice(first, first + _PAIRS_AT_ONCE)
                scores = _scores(draw.groups, draw.weights, draw.rates, draw.floor, lower[span], higher[span])
                total[span] += -np.expm1(-scores) if self.poisson else scores
        return np.clip(total / len(self.draws), 0.0, 1.0)


@kernel
def _scores(groups: Ints, weights: Floats, rates: Floats, floor: float, lower: Ints, higher: Ints) -> Floats:
    scores = np.empty(len(lower))
    for pair in range(len(lower)):
        i, j = lower[pair], higher[pair]
        scores[pair] = floor + np.float64(weights[i]) * weights[j] * rates[groups[i], groups[j]]
    return scores
