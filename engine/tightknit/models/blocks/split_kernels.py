"""Deal the members of one or two groups into two parts, one by one (Dahl's sequential allocation)."""

import math

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.blocks.count_kernels import Lists
from tightknit.models.blocks.score_kernels import Law, block_offset, block_score, group_score, inner_score
from tightknit.runtime.jit import leaf, vector_kernel


@vector_kernel
def allocate(
    law: Law, lists: Lists, order: Ints, groups: Ints, facing: Floats, chances: Floats
) -> tuple[Ints, float]:
    """Each vertex's part (1 or 2, or 0 outside), and ln(posterior odds of the split / chance of dealing it).

    The first two rows of `order` found the parts. Where they are in two groups, those are the parts.
    """
    first, second = groups[lists.vertices[order[0]]], groups[lists.vertices[order[1]]]
    width, offset, counted = len(facing), block_offset(law), len(lists.counts) > 0
    # The last two columns stand for the parts themselves.
    outside = facing.copy()
    if law.undirected:
        outside[first] = outside[second] = 0.0
    table, profile = np.zeros((2, width + 2)), np.zeros(width + 2)
    parts, sizes = np.zeros(len(groups), np.int8), np.zeros(2)
    outer, outer_if, total_if = np.zeros(2), np.zeros(2), np.zeros(2)
    dealing, total = 0.0, 0.0
    for step in range(len(order)):
        row = order[step]
        i, loop = lists.vertices[row], 0.0
        profile[:] = 0.0
        for entry in range(lists.starts[row], lists.stops[row]):
            j, times = lists.neighbours[entry], lists.counts[entry] if counted else 1
            if j == i:
                loop += times
            elif parts[j]:
                profile[width + parts[j] - 1] += times
            elif outside[groups[j]] > 0.0:
                profile[groups[j]] += times
        for part in range(2):
            outer_if[part] = _outer(law, offset, table, part, profile, sizes[part] + 1.0, outside)
            rest = _rest(law, offset, table, sizes, part, profile, loop)
            total_if[part] = outer_if[part] + outer[1 - part] + rest
        part = step
        if step > 1:
            lead = total_if[1] - total_if[0]
            log_first = -max(lead, 0.0) - math.log1p(math.exp(-abs(lead)))
            part = int(chances[step] > math.exp(log_first) if first == second else groups[i] == second)
            dealing += log_first + part * lead
        for column in range(width + 2):
            table[part, column] += profile[column]
        for other in range(2):
            table[other, width + part] += profile[width + other]
        table[part, width + part] += loop
        parts[i], sizes[part], outer[part], total = (
            part + 1,
            sizes[part] + 1.0,
            outer_if[part],
            total_if[part],
        )
    size = sizes[0] + sizes[1]
    whole = _outer(law, offset, table, 0, table[1], size, outside) + group_score(law, size, table.sum())
    if law.undirected:
        whole += inner_score(law, offset, table[0, -2] + 2 * table[0, -1] + table[1, -1], size)
    return parts, total - whole - dealing


@leaf
def _outer(
    law: Law, offset: float, table: Floats, part: int, added: Floats, size: float, outside: Floats
) -> float:
    """The score of a part's blocks with the other groups, once it has these counts more, and this size."""
    score = 0.0
    for other in range(len(outside)):
        if outside[other] > 0.0:
            score += block_score(law, offset, table[part, other] + added[other], size * outside[other])
    return score


@leaf
def _rest(
    law: Law, offset: float, table: Floats, sizes: Floats, part: int, profile: Floats, loop: float
) -> float:
    """The score of both parts as groups, and of the blocks among them, once a vertex joins `part`."""
    other, width = 1 - part, len(profile) - 2
    to_own, to_other = profile[width + part], profile[width + other]
    own_ends, other_ends = loop + to_own, to_other
    for column in range(len(profile)):
        own_ends += table[part, column] + profile[column]
        other_ends += table[other, column]
    size = sizes[part] + 1.0
    score = group_score(law, size, own_ends) + group_score(law, sizes[other], other_ends)
    if law.undirected:
        score += inner_score(law, offset, table[part, width + part] + 2 * to_own + loop, size)
        score += inner_score(law, offset, table[other, width + other], sizes[other])
        score += block_score(law, offset, table[part, width + other] + to_other, size * sizes[other])
    return score
