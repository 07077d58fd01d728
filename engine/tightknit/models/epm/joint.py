"""The joint probability of the counts and their groups, with φ, ψ and λ integrated out."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import gammaln

from tightknit.arrays import Floats, Ints
from tightknit.models.epm.counts import Counts, Lists
from tightknit.models.epm.sweep_kernels import Weights
from tightknit.models.epm.tiles import Tiling

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def log_joint(tiling: Tiling, counts: Counts) -> float:
    """Less the factorials of the cells' counts."""
    priors, sizes = counts.priors, counts.sizes[counts.sizes > 0]
    weights, row_places = priors.weights(tiling.graph), tiling.dealing.row_places
    vertices = tiling.runtime.reduce(_log_block, counts.lists, len(counts.sizes), weights, row_places)
    process = priors.gamma * np.log1p(1 / priors.c) + sizes.sum() * np.log1p(priors.c)
    return float(vertices + log_groups(weights, sizes).sum() - process)


def log_groups(weights: Weights, sizes: Ints) -> Floats:
    """Each group's own factor."""
    rows, columns = weights.row_total, weights.column_total
    found: Floats = np.log(weights.fresh * rows * columns) + gammaln(sizes)
    for total in (rows, columns) if weights.ends == 1 else (rows,):
        found += gammaln(total) - gammaln(total + weights.ends * sizes)
    return found


def log_vertices(members: "csr_array", weights: Weights, row_places: int) -> Floats:
    """The factors of one block's vertices, by group."""
    found = []
    for held, alpha in zip(np.split(members.data, [members.indptr[row_places]]), weights[:2], strict=True):
        table = gammaln(alpha + np.arange(held.max(initial=0) + 1, dtype=np.float64)) - gammaln(alpha)
        found.append(table[held.astype(np.intp)])
    return np.bincount(members.indices, np.concatenate(found), members.shape[1]).astype(np.float64)


def _log_block(lists: Lists, width: int, weights: Weights, row_places: int) -> float:
    return float(log_vertices(lists.matrix(width), weights, row_places).sum())
