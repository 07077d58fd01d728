"""Missing cells count as non-edges, so the known cells look denser than expected. Refuse groups made so."""

from collections.abc import Sequence

import numpy as np

from tightknit.arrays import Floats
from tightknit.errors import InputError
from tightknit.graph.graph import GraphData
from tightknit.maxent.cells import NOTHING_ABSORBED, Fitted, pair_logits, probabilities
from tightknit.mining.miner import Found
from tightknit.mining.score import SIGNIFICANT_BELOW

_MARGIN = 4
"""The background expects too little in the missing cells too, and chance adds to the bias."""
_NEGLIGIBLE = 0.25
"""Nats a member. Naming one costs more."""


def check_missing(graph: GraphData, fitted: Fitted, found: Sequence[Found]) -> None:
    if not len(graph.missing):
        return
    bias = _MARGIN * np.maximum(_false_information(graph, fitted) - _NEGLIGIBLE, 0)
    for rank, group in enumerate(found, 1):
        if group.score.significant and group.score.log_p + bias[group.vertices].sum() >= SIGNIFICANT_BELOW:
            cure = f" --top {rank - 1} gives the groups before it." if rank > 1 else ""
            raise InputError(
                f"Group {rank} may stand out only because the {len(graph.missing):,} missing cells count as "
                "non-edges. Fill them with 0 if they are no edges, leave out the rows or columns that have "
                f"most of them, or use `fit`, which treats them as unknown.{cure}"
            )


def _false_information(graph: GraphData, fitted: Fitted) -> Floats:
    """The nats by which each vertex surprises, in that all its edges lie in its known cells."""
    adjacency, (one, other) = graph.adjacency, np.ascontiguousarray(graph.missing.T)
    chances = probabilities(pair_logits(fitted, NOTHING_ABSORBED, one, other))
    hidden = np.bincount(graph.missing.ravel(), np.repeat(chances, 2), adjacency.vertices)
    # A belief about density spreads the bias to vertices that miss no cell.
    overall = chances.sum() / max(1, adjacency.edges)
    share = np.minimum(np.maximum(hidden / np.maximum(adjacency.degrees, 1), overall), 0.999)
    nats: Floats = adjacency.degrees * (-np.log1p(-share) - share)
    return nats
