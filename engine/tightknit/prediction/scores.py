"""How well probabilities tell held-out edges from non-edges. Each cell may stand for several."""

from dataclasses import dataclass

import numpy as np

from tightknit.arrays import Flags, Floats

RECALLS = np.arange(1, 101) / 100

_NEAR_CERTAIN = 1e-12


@dataclass(frozen=True)
class Scores:
    auc_pr: float
    """Average precision."""
    auc_roc: float
    log_likelihood: float
    """The mean over the cells, in nats."""
    precisions: list[float]
    """At each of `RECALLS`."""


def score(probabilities: Floats, linked: Flags, weights: Floats) -> Scores:
    """Cells of equal probability count as one step, so their order does not matter."""
    order = np.argsort(-probabilities)
    steps = np.flatnonzero(np.diff(probabilities[order], append=-1))
    signed = np.where(linked, weights, -weights)[order]
    hits, misses = (np.cumsum(np.maximum(sign * signed, 0))[steps] for sign in (1, -1))
    precision, recall, fallout = hits / (hits + misses), hits / hits[-1], misses / misses[-1]
    gained = np.diff(recall, prepend=0)
    likelihoods = np.maximum(np.where(linked, probabilities, 1 - probabilities), _NEAR_CERTAIN)
    return Scores(
        auc_pr=float((gained * precision).sum()),
        auc_roc=float((np.diff(fallout, prepend=0) * (recall - gained / 2)).sum()),
        log_likelihood=float(np.average(np.log(likelihoods), weights=weights)),
        precisions=precision[np.searchsorted(recall, RECALLS)].tolist(),
    )
