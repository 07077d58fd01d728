"""Bound the probabilities from a slice of sources to all targets, far faster than they can be computed.

In each draw a pair's rate is linear in the target's memberships, so the mean rate is a sum of products.
For IRM and RDIRM that is the probability. For R-IB and EPM, 1 − exp(−mean rate) is at or above it (Jensen).
"""

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.blocks.predictor import BlockDraw, BlockPredictor
from tightknit.models.epm.predictor import OverlapDraw, OverlapPredictor
from tightknit.runtime.jit import vector_kernel

Fitted = BlockPredictor | OverlapPredictor

# Measured against one multiplication and addition in `_add_rates`.
_COST_A_GROUP, _COST_A_TARGET = 10, 100


def screening_cost(predictor: Fitted, graph: Adjacency) -> int:
    """The work for all sources, in multiplications."""
    (rows, columns), first = graph.shape, graph.column_offset
    each = _COST_A_TARGET * columns
    for draw in predictor.draws:
        entries = columns if isinstance(draw, BlockDraw) else int(draw.indptr[-1] - draw.indptr[first])
        each += entries + _COST_A_GROUP * draw.rates.shape[-1]
    return rows * each


def upper_bounds(predictor: Fitted, graph: Adjacency, sources: range) -> Floats:
    """Sources by columns, in single precision."""
    total, base = np.zeros((graph.shape[1], len(sources)), np.float32), np.zeros(len(sources))
    first, one_each = graph.column_offset, np.arange(graph.vertices + 1)
    for draw in predictor.draws:
        base += draw.floor
        if isinstance(draw, BlockDraw):
            own = slice(sources.start, sources.stop)
            pulls = np.multiply(draw.rates[draw.groups[own]].T, draw.weights[own], order="C")
            _add_rates(total, pulls, one_each[first:], draw.groups, draw.weights)
        else:
            pulls = _overlap_pulls(draw, sources)
            base += draw.alphas[1] * pulls.sum(axis=0, dtype=np.float64)
            _add_rates(total, pulls, draw.indptr[first:], draw.groups, draw.counts)
    rates: Floats = np.add(total.T, base.astype(np.float32)[:, None], order="C")
    rates /= len(predictor.draws)
    is_linear = isinstance(predictor, BlockPredictor) and not predictor.poisson
    return rates if is_linear else -np.expm1(-rates)


def _overlap_pulls(draw: OverlapDraw, sources: range) -> Floats:
    bounds = draw.indptr[sources.start : sources.stop + 1]
    entries, owners = slice(bounds[0], bounds[-1]), np.repeat(np.arange(len(sources)), np.diff(bounds))
    pulls = np.full((len(draw.rates), len(sources)), draw.alphas[0], np.float32)
    pulls[draw.groups[entries], owners] += draw.counts[entries]
    pulls *= draw.rates.astype(np.float32)[:, None]
    return pulls


@vector_kernel
def _add_rates(total: Floats, pulls: Floats, indptr: Ints, groups: Ints, shares: Floats) -> None:
    """`total` is targets by sources. `pulls` has each source's rate to a unit share in each group."""
    for target in range(len(total)):
        for entry in range(indptr[target], indptr[target + 1]):
            group, share = groups[entry], np.float32(shares[entry])
            for source in range(total.shape[1]):
                total[target, source] += share * pulls[group, source]
