"""Pick the few targets of each source that are worth scoring, from lists that whole groups share."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.blocks.predictor import BlockPredictor
from tightknit.models.sampler import Predictor
from tightknit.prediction.shortlist_kernels import best_products, shortlist
from tightknit.prediction.sketches import BlockSketch, OverlapSketch, sketches_of, spread
from tightknit.results.family import strongest
from tightknit.runtime.mapreduce import Runtime

Csr = tuple[Ints, Ints, Floats]

_VERTICES_SKETCHED = 3_000_000
_LISTED_A_SKETCH = 300_000
_DRAWS_COMPARED = 16


@dataclass(frozen=True, eq=False)
class Shortlists:
    """Source i is drawn to target j by about `(tastes @ lists)[i, j]`."""

    tastes: Csr
    lists: Csr
    """Each row's entries are stored best first. Columns are vertices."""
    width: int

    @classmethod
    def of(cls, predictor: Predictor, graph: Adjacency, width: int, runtime: Runtime) -> "Shortlists":
        # Chains settle on different groups, so each gets a sketch where that is cheap.
        sketches = sketches_of(predictor, graph, int(np.clip(_VERTICES_SKETCHED // graph.vertices, 3, 8)))
        tastes, lists = zip(*runtime.map(_lists, sketches, predictor, graph, width), strict=True)
        return cls(_plain(hstack(tastes, "csr")), _plain(vstack(lists, "csr")), width)

    def targets(self, graph: Adjacency, sources: range) -> Ints:
        """A sorted row for each source, without itself and its neighbours, padded in front with -1."""
        offset = graph.vertices if graph.kind == "bipartite" else graph.column_offset
        known = graph.indptr, graph.indices(sources)
        found = shortlist((sources.start, sources.stop, offset), known, self.tastes, self.lists, self.width)
        found.sort()
        return found


def _lists(
    sketch: BlockSketch | OverlapSketch, predictor: Predictor, graph: Adjacency, width: int
) -> tuple[csr_array, csr_array]:
    """Tastes, and lists that leave each source `width` targets beyond its neighbours if it has that many."""
    if isinstance(sketch, OverlapSketch):
        return _overlap_lists(sketch, graph)
    assert isinstance(predictor, BlockPredictor)
    return _block_lists(sketch, predictor, graph, width)


def _block_lists(
    sketch: BlockSketch, predictor: BlockPredictor, graph: Adjacency, width: int
) -> tuple[csr_array, csr_array]:
    """A group's list is chosen by this draw, and ordered by all draws for the group's typical member."""
    sources, targets = sketch.sources, _best_first(sketch.targets)
    most_known = np.maximum.reduceat(graph.degrees[sources.indices], sources.indptr[:-1])
    lengths = np.minimum(most_known + max(4 * width, _LISTED_A_SKETCH // len(most_known)), targets.nnz)
    indptr = np.concatenate([[0], np.cumsum(lengths)])
    listed = targets.indices[
        best_products(sketch.rates, targets.indptr.astype(np.int64), targets.data, indptr)
    ]
    scores = predictor.probabilities(np.repeat(_typical(sketch, predictor, graph), lengths), listed)
    tastes = sources.T.tocsr()[: graph.shape[0]]
    tastes.data[:] = 1
    return tastes, _best_first(csr_array((scores, listed, indptr), sources.shape))


def _typical(sketch: BlockSketch, predictor: BlockPredictor, graph: Adjacency) -> Ints:
    """In each group of sources, the one that other draws keep with most of the rest; then the best known."""
    rows = graph.shape[0]
    groups, degrees = sketch.draw.groups[:rows], graph.degrees[:rows]
    company = degrees / (degrees.max() + 1)
    for other in spread(predictor.draws, _DRAWS_COMPARED):
        both = groups * np.int64(len(other.rates)) + other.groups[:rows]
        company += np.bincount(both)[both]
    return strongest(groups, company, len(sketch.rates))


def _overlap_lists(sketch: OverlapSketch, graph: Adjacency) -> tuple[csr_array, csr_array]:
    """A list for each group, and one of all targets for the pull of groups that a source is not in."""
    rows = graph.shape[0]
    pull = sketch.targets.T @ sketch.rates + 1e-30
    pull[: graph.column_offset] = 0
    lists = vstack([sketch.targets.multiply(sketch.rates[:, None]).tocsr(), csr_array(pull[None])], "csr")
    tastes = hstack([sketch.counts[:rows], csr_array(np.full((rows, 1), sketch.source_alpha))], "csr")
    return tastes, _best_first(lists)


def _best_first(lists: csr_array) -> csr_array:
    rows = np.repeat(np.arange(lists.shape[0]), np.diff(lists.indptr))
    # Floats that are not negative sort as their bits do, so one integer key does for row and score.
    order = np.argsort((rows << 32) - lists.data.astype(np.float32).view(np.int32), kind="stable")
    return csr_array((lists.data[order], lists.indices[order], lists.indptr), lists.shape)


def _plain(matrix: csr_array) -> Csr:
    return (
        np.asarray(matrix.indptr, np.int64),
        np.asarray(matrix.indices, np.int32),
        np.asarray(matrix.data, np.float32),
    )
