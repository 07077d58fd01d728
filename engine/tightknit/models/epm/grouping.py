"""The overlapping groups that EPM reports: the consensus of the best chain's draws."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tightknit.arrays import Flags, Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.epm.counts import major_roots
from tightknit.models.epm.predictor import OverlapDraw
from tightknit.models.sampler import Grouping
from tightknit.results.family import strongest

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ALIKE = 0.5
_MINOR_SHARE = 0.05

# A member has counts in the group in most draws, and either a few of them or much of all that it has.
_LEAST_CONFIDENCE, _LEAST_COUNTS, _LEAST_SHARE = 0.5, 1.8, 0.4
# Those few are more than its degree explains, or half of what is usual there, or of the group's size.
_LEAST_OF_TYPICAL = 0.5
# A group has a few members, and keeps them from draw to draw.
_LEAST_MEMBERS, _LEAST_STEADINESS = 3, 0.8
# It is more than the vertices of high degree, or else a dense part of the graph.
_LEAST_NATS_FROM_DEGREES, _MOST_OF_THE_GRAPH = 0.3, 0.9
_CERTAIN_RATE = 3


def consensus(
    draws: Sequence[OverlapDraw], reference: OverlapDraw, others: Sequence[OverlapDraw], graph: Adjacency
) -> Grouping:
    """Each draw's groups count towards the group of `reference` that they are most like.

    `draws` decide who is a member. The `others`, from other chains, also count in the confidence.
    """
    width = len(reference.rates)
    anchors = _directions(reference.matrix(width))
    totals = np.stack([draw.matrix(len(draw.rates)).sum(axis=1) for draw in draws]).mean(0, np.float64)
    mean = _summed(draws, anchors).tocoo()
    vertices, groups, counts, confidence = (
        mean.row,
        mean.col,
        mean.data.real / len(draws),
        mean.data.imag / len(draws),
    )
    kept = _memberships(vertices, groups, counts, confidence, totals) & (graph.degrees[vertices] > 0)
    members = np.bincount(groups[kept], minlength=width)
    steady = np.bincount(groups[kept], confidence[kept], width) >= _LEAST_STEADINESS * members
    kept &= (steady & (members >= _LEAST_MEMBERS))[groups]
    kept &= ~_inside_a_clique(vertices[kept], groups[kept], counts[kept], mean.shape)[groups]
    vertices, groups, counts = vertices[kept], groups[kept], counts[kept].astype(np.float64)
    home = np.append(groups, -1)[strongest(vertices, counts, graph.vertices)]
    confidence = confidence[kept]
    if others and len(vertices):
        agreeing = _summed(others, anchors)[vertices, groups].imag
        confidence = (confidence * len(draws) + agreeing) / (len(draws) + len(others))
    return Grouping(groups, vertices, counts, confidence, home, _notes(home, graph))


def _summed(draws: Sequence[OverlapDraw], anchors: "csr_array") -> "csr_array":
    """The matched counts. The imaginary part counts the draws, so that one sparse sum gives both figures."""
    summed = None
    for draw in draws:
        matched = _matched(draw, anchors).astype(np.complex64)
        matched.data += 1j
        summed = matched if summed is None else summed + matched
    return summed


def _directions(members: "csr_array") -> "csr_array":
    """Each group as a unit vector over the vertices. Stray counts are left out, to keep products sparse."""
    sizes = np.bincount(members.indices, members.data, members.shape[1])
    found = major_roots(members, _MINOR_SHARE)
    found.data /= np.sqrt(sizes[found.indices])
    return found


def _matched(draw: OverlapDraw, anchors: "csr_array") -> "csr_array":
    """The draw's counts under the anchors' labels."""
    from scipy.sparse import csr_array

    members = draw.matrix(len(draw.rates))
    alike = (anchors.T @ _directions(members)).tocoo()
    best = strongest(alike.col, alike.data, members.shape[1])
    best = best[np.append(alike.data, 0)[best] >= _ALIKE]
    return members @ csr_array(
        (np.ones(len(best), np.float32), (alike.col[best], alike.row[best])), alike.shape[::-1]
    )


def _memberships(vertices: Ints, groups: Ints, counts: Floats, confidence: Floats, totals: Floats) -> Flags:
    sizes, shares = np.bincount(groups, counts), counts / totals[vertices]
    lifts = shares * (totals.sum() / sizes[groups])
    # Where edges are certain, a group's counts can drift very high. That lowers the others' lifts and shares.
    usual = np.bincount(groups, counts**2)[groups] / sizes[groups]
    typical = counts >= _LEAST_OF_TYPICAL * np.minimum(usual, sizes[groups] / usual)
    many = (counts >= _LEAST_COUNTS) & ((lifts >= 1) | (typical & (shares >= _MINOR_SHARE)))
    belongs: Flags = (many | (shares >= _LEAST_SHARE)) & (confidence >= _LEAST_CONFIDENCE)
    members = np.bincount(groups, belongs)
    dense = (sizes >= members**2) & (members <= _MOST_OF_THE_GRAPH * np.count_nonzero(totals))
    distinct = np.bincount(groups, counts * np.log(lifts)) >= _LEAST_NATS_FROM_DEGREES * sizes
    belongs &= (distinct | dense)[groups]
    return belongs


def _inside_a_clique(vertices: Ints, groups: Ints, counts: Floats, shape: tuple[int, int]) -> Flags:
    """The groups whose members a larger group links for certain. No edge speaks for or against them."""
    from scipy.sparse import csc_array

    members, inside = np.bincount(groups, minlength=shape[1]), np.zeros(shape[1], np.bool_)
    cliques = np.flatnonzero(np.bincount(groups, counts, shape[1]) > _CERTAIN_RATE * members**2)
    if len(cliques):
        matrix = csc_array((np.ones(len(groups), np.int32), (vertices, groups)), shape)
        shared = (matrix.T @ matrix[:, cliques]).tocoo()
        within = (shared.data == members[shared.row]) & (shared.data < members[cliques[shared.col]])
        inside[shared.row[within]] = True
    return inside


def _notes(home: Ints, graph: Adjacency) -> tuple[str, ...]:
    linked, placed = graph.degrees > 0, home >= 0
    if graph.kind == "directed":
        linked, placed = (np.logical_or(*np.split(flags, 2)) for flags in (linked, placed))
    if not placed.any():
        return ("No group stands out from what the degrees explain. The model can still predict.",)
    left = np.count_nonzero(linked & ~placed)
    return (f"Nodes with edges that belong to no group: {left:,} of {linked.sum():,}.",) if left else ()
