"""Kernels of `tally`."""

import math

import numpy as np

from tightknit.arrays import Array, Floats, Ints
from tightknit.maxent.cells import Absorbed, Fitted, class_logit, memberships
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
    # Each group's columns as a linked list, so that only the groups which a cell lies in cost time.
    latest = np.empty(len(absorbed.term), np.int64)
    for group in range(len(latest)):
        latest[group] = -1
    count = 0
    for vertex in columns:
        start, stop = memberships(absorbed, vertex)
        count += stop - start
    links, classes = np.empty((count, 2), np.int64), np.empty(len(columns), np.int64)
    for j in range(len(columns)):
        classes[j] = fitted.vertex_class[columns[j]]
        start, stop = memberships(absorbed, columns[j])
        for membership in range(start, stop):
            count -= 1
            links[count, 0], links[count, 1] = j, latest[absorbed.group[membership]]
            latest[absorbed.group[membership]] = count

    logits = np.empty((len(rows), len(columns)))
    for i in range(len(rows)):
        for j in range(len(columns)):
            logits[i, j] = class_logit(fitted, fitted.vertex_class[rows[i]], classes[j])
        start, stop = memberships(absorbed, rows[i])
        for membership in range(start, stop):
            link = latest[absorbed.group[membership]]
            while link >= 0:
                if logits[i, links[link, 0]] > -math.inf:
                    logits[i, links[link, 0]] += absorbed.term[absorbed.group[membership]]
                link = links[link, 1]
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
