"""The cells that the degrees alone fix at 0 or 1.

A set S of rows can send column j at most min(its degree, its cells in S) edges. Where the degrees of S
use up all of that, a column with more edges than cells in S is full inside S, and a column with fewer is
empty outside S. These are the tight cases of the Gale-Ryser, Fulkerson and Erdos-Gallai inequalities.
"""

import numpy as np

from tightknit.arrays import Floats
from tightknit.graph.adjacency import Kind
from tightknit.maxent.classes import Classes


def forced_levels(classes: Classes, kind: Kind) -> Floats:
    """A level for each class. A cell is fixed at 1 where its ends' levels sum above 0, and at 0 below."""
    rows = np.arange(classes.row_classes)
    columns = rows if kind == "undirected" else np.arange(classes.row_classes, len(classes.size))
    size, degree = classes.size, classes.degree
    own_column = degree[classes.twin[rows]] if len(classes.twin) else np.zeros(len(rows))
    order = np.lexsort((-own_column, -degree[rows]))
    own_column = own_column[order]
    # Candidate t is the set of the first t classes in that order.
    taken = np.append(0, np.cumsum(size[order]))
    sent = np.append(0, np.cumsum((size * degree)[order]))
    tight = sent == _room(degree[columns], size[columns], taken) - _loops(own_column, size[order], taken)
    tight[1:-1] &= (np.diff(degree[order]) != 0) | (np.diff(own_column) != 0)

    levels = np.zeros(len(size))
    for candidate in np.flatnonzero(tight):
        inside = np.zeros(len(size))
        inside[order[:candidate]] = 1
        cells = taken[candidate] - (inside[classes.twin[columns]] if len(classes.twin) else 0)
        levels += 2 * inside
        levels[columns] += np.sign(degree[columns] - cells) - 1
    if kind != "undirected":
        # A constant moves freely between the sides; this choice leaves ordinary classes at 0.
        usual = levels[np.argmax((size * degree)[rows])]
        levels[rows] -= usual
        levels[columns] += usual
    return levels


def _room(degree: Floats, size: Floats, taken: Floats) -> Floats:
    """The sum over columns of min(degree, rows taken), for each number of rows."""
    order = np.argsort(degree)
    below = np.searchsorted(degree[order], taken)
    edges = np.append(0, np.cumsum((size * degree)[order]))[below]
    room: Floats = edges + taken * (size.sum() - np.append(0, np.cumsum(size[order]))[below])
    return room


def _loops(own_column: Floats, size: Floats, taken: Floats) -> Floats:
    """How many rows of each candidate have a column of their own that `_room` credits with the loop."""
    first = np.arange(1, len(taken))
    stop = np.maximum(first, np.searchsorted(taken, own_column, side="right"))
    slots = len(taken) + 1
    return np.cumsum(np.bincount(first, size, slots) - np.bincount(stop, size, slots))[:-1]
