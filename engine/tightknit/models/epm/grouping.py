"""The overlapping groups that EPM reports: the consensus of its best chain."""

from collections.abc import Sequence

import numpy as np

from tightknit.graph.adjacency import Adjacency
from tightknit.models.epm.predictor import OverlapDraw, chain_mean
from tightknit.models.sampler import Grouping
from tightknit.results.family import strongest

_LEAST_COUNTS = 1.5
_LEAST_CONFIDENCE = 0.5
_LEAST_SHARE = 0.5
_LEAST_LIFT = 1.0
_LEAST_DISTINCTION = 0.3
_LEAST_MEMBERS = 3
_STEADY = 0.8


def consensus(draws: Sequence[OverlapDraw], graph: Adjacency) -> Grouping:
    mean = chain_mean(draws)[0].tocoo()
    vertices, groups, counts = mean.row, mean.col, mean.data.astype(np.float64)
    width = mean.shape[1]
    totals, sizes = np.bincount(vertices, counts, graph.vertices), np.bincount(groups, counts, width)
    shares = counts / totals[vertices]
    lifts = shares / (sizes[groups] / sizes.sum())
    distinct = np.bincount(groups, counts * np.log(lifts), width) >= _LEAST_DISTINCTION * sizes
    belongs = ((counts >= _LEAST_COUNTS) & (lifts >= _LEAST_LIFT)) | (shares >= _LEAST_SHARE)
    kept = belongs & distinct[groups] & (graph.degrees[vertices] > 0)
    vertices, groups, counts = vertices[kept], groups[kept], counts[kept]
    confidence = np.mean([draw.holds(vertices, groups) for draw in draws], axis=0)
    kept = confidence >= _LEAST_CONFIDENCE
    members = np.bincount(groups[kept], minlength=width)
    steady = np.bincount(groups[kept], confidence[kept], width) >= _STEADY * members
    kept &= (steady & (members >= _LEAST_MEMBERS))[groups]
    vertices, groups, counts, confidence = vertices[kept], groups[kept], counts[kept], confidence[kept]
    best = strongest(vertices, counts, graph.vertices)
    return Grouping(groups, vertices, counts, confidence, np.append(groups, -1)[best])
