"""Kernels of `tally`."""

import numpy as np

from tightknit.arrays import Array, Floats, Ints
from tightknit.maxent.cells import Absorbed, Fitted, class_logit, memberships, with_terms
from tightknit.runtime.jit import inline, kernel
from tightknit.runtime.streams import branch


@kernel
def kinds_of(fitted: Fitted, absorbed: Absorbed, vertices: Ints) -> Array:
    """A word for each vertex, equal for those of one class that lie in the same absorbed groups."""
    words = np.empty(len(vertices), np.uint64)
    for at in range(len(vertices)):
        word = branch(np.uint64(0), fitted.vertex_class[vertices[at]])
        start, stop = memberships(absorbed, vertices[at])
        for membership in range(start, stop):
            word = branch(word, absorbed.group[membership])
        words[at] = word
    return words


@kernel
def kind_logits(fitted: Fitted, absorbed: Absorbed, rows: Ints, columns: Ints) -> Floats:
    """The logit between vertices like each row and vertices like each column."""
    logits = np.empty((len(rows), len(columns)))
    for j in range(len(columns)):
        column_class, column_span = fitted.vertex_class[columns[j]], memberships(absorbed, columns[j])
        for i in range(len(rows)):
            logit = class_logit(fitted, fitted.vertex_class[rows[i]], column_class)
            if column_span[0] < column_span[1]:
                logit = with_terms(logit, absorbed, memberships(absorbed, rows[i]), column_span)
            logits[i, j] = logit
    return logits


@kernel
def inner_degrees(indptr: Ints, indices: Ints, vertices: Ints) -> Ints:
    """Each vertex's neighbours among the sorted `vertices`."""
    counts = np.empty(len(vertices), np.int64)
    for at in range(len(vertices)):
        neighbours = indices[indptr[vertices[at]] : indptr[vertices[at] + 1]]
        few, many = (neighbours, vertices) if len(neighbours) < len(vertices) else (vertices, neighbours)
        counts[at] = _common(few, many)
    return counts


@inline
def _common(few: Ints, many: Ints) -> int:
    count = low = 0
    for value in few:
        # Galloping costs little both where the lists are alike and where one is a hub's.
        step = 1
        while low + step < len(many) and many[low + step] <= value:
            low += step
            step *= 2
        while step > 1:
            step //= 2
            if low + step < len(many) and many[low + step] <= value:
                low += step
        count += many[low] == value
    return count
