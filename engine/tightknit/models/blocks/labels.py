"""Compare the labellings of one side."""

import numpy as np

from tightknit.arrays import Array, Floats, Ints
from tightknit.runtime.jit import kernel

LABEL = np.uint16
"""Small labels keep those of a million vertices in the cache. Far fewer groups would fill the memory."""


def entropy(counts: Ints | Floats) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def sums(labels: Ints, values: Array, count: int) -> Floats:
    """`np.bincount` with weights, at a fifth of its cost."""
    totals = np.zeros(count)
    _add_up(labels, values, totals)
    return totals


def overlaps(labels: Ints, others: Ints) -> Ints:
    """How many vertices have each pair of labels."""
    table = np.zeros((int(labels.max()) + 1, int(others.max()) + 1), np.int64)
    _count_pairs(labels.astype(LABEL, copy=False), others.astype(LABEL, copy=False), table)
    return table


def vote(draws: Ints, reference: Ints) -> tuple[Ints, Floats]:
    """Each vertex's most frequent group over the rows of `draws`, and that group's share of them.

    A draw's group votes for the reference's group that it overlaps most. Ties go to the reference.
    """
    matches = np.zeros((len(draws), int(draws.max()) + 1), LABEL)
    for draw, labels in enumerate(draws):
        best = overlaps(labels, reference).argmax(axis=1)
        matches[draw, : len(best)] = best
    groups, most = reference.copy(), np.empty(len(reference), np.int32)
    _count_votes(draws, matches, np.zeros(int(reference.max()) + 1, np.int32), groups, most)
    return groups, most / len(draws)


@kernel
def _add_up(labels: Ints, values: Array, totals: Floats) -> None:
    for i in range(len(labels)):
        totals[labels[i]] += values[i]


@kernel
def _count_pairs(labels: Ints, others: Ints, table: Ints) -> None:
    for i in range(len(labels)):
        table[labels[i], others[i]] += 1


@kernel
def _count_votes(draws: Ints, matches: Ints, votes: Ints, groups: Ints, most: Ints) -> None:
    for i in range(len(groups)):
        for draw in range(len(draws)):
            votes[matches[draw, draws[draw, i]]] += 1
        most[i] = votes[groups[i]]
        for draw in range(len(draws)):
            group = matches[draw, draws[draw, i]]
            if votes[group] > most[i]:
                groups[i], most[i] = group, votes[group]
            votes[group] = 0
