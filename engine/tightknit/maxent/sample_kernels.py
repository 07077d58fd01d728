"""The kernel of `sample`."""

import math

import numpy as np

from tightknit.arrays import Ints
from tightknit.maxent.cells import Absorbed, Fitted, class_logit, is_cell, memberships, sigmoid, with_terms
from tightknit.runtime.jit import inline, kernel
from tightknit.runtime.streams import uniform


@kernel
def draw_cells(
    fitted: Fitted,
    absorbed: Absorbed,
    owner: int,
    vertices: Ints,
    classes: Ints,
    bands: Ints,
    strips: Ints,
    key: np.uint64,
    edges: Ints,
) -> int:
    """Draw the cells among `vertices` whose first absorbed group is `owner`, or -1 for none.

    Probabilities only fall along a band. So the walk over a strip of rows by a band of columns can leap
    as if all cells were like the last top one, and then thin what it lands on. Returns how many edges
    there are, of which `edges` holds as many as fit.
    """
    count = draws = 0
    for strip in range(len(strips) - 1):
        top, height = strips[strip], strips[strip + 1] - strips[strip]
        for band in range(len(bands) - 1):
            column, stop, row = max(bands[band], top), bands[band + 1], -1
            if column >= stop or (fitted.rows and not vertices[top] < fitted.rows <= vertices[column]):
                continue
            terms = 0.0
            if owner >= 0:
                one, other = memberships(absorbed, vertices[top]), memberships(absorbed, vertices[column])
                terms = with_terms(0.0, absorbed, one, other)
            bound = _chance(class_logit(fitted, classes[top], classes[column]), terms)
            while bound > 0:
                draws += 2
                leap = math.log(uniform(key, draws)) / math.log1p(-bound)
                if leap >= (stop - column) * height - row - 1:
                    break
                row += int(leap) + 1
                column, row = column + row // height, row % height
                chance = _chance(class_logit(fitted, classes[top + row], classes[column]), terms)
                if top + row < column and uniform(key, draws + 1) * bound < chance:
                    u, v = vertices[top + row], vertices[column]
                    if is_cell(fitted, u, v) and _first_shared(absorbed, u, v) == owner:
                        if count < len(edges):
                            edges[count, 0], edges[count, 1] = u, v
                        count += 1
                bound = _chance(class_logit(fitted, classes[top], classes[column]), terms)
    return count


@inline
def _chance(logit: float, terms: float) -> float:
    return 0.0 if logit == -math.inf else sigmoid(logit + terms)


@inline
def _first_shared(absorbed: Absorbed, u: int, v: int) -> int:
    start, stop = memberships(absorbed, u)
    if start < stop:
        other, end = memberships(absorbed, v)
        while start < stop and other < end:
            left, right = absorbed.group[start], absorbed.group[other]
            if left == right:
                return int(left)
            start += left < right
            other += right < left
    return -1
