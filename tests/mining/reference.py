"""Interestingness cell by cell, straight from its definition, to check the miner against."""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, logit, rel_entr

from tests.maxent.dense import all_cells, reference_fit


class Reference:
    def __init__(self, adjacency, prior="degree", cliques=False, q=0.01):
        self.adjacency, self.cliques, self.q = adjacency, cliques, q
        self.u, self.v, self.edges = all_cells(adjacency)
        self.p = reference_fit(adjacency, prior)[0]

    def cells(self, group):
        member = np.zeros(self.adjacency.vertices, bool)
        member[list(group)] = True
        return member[self.u] & member[self.v]

    def connected(self, group):
        inner = self.cells(group) & self.edges
        links = coo_array(
            (np.ones(inner.sum()), (self.u[inner], self.v[inner])), (self.adjacency.vertices,) * 2
        )
        return len(set(connected_components(links, directed=False)[1][list(group)])) == 1

    def figures(self, group):
        inside = self.cells(group)
        cells, edges, expected = inside.sum(), self.edges[inside].sum(), self.p[inside].sum()
        if self.cliques:
            nats = -np.log(self.p[inside]).sum() if edges == cells else 0.0
        else:
            nats = (
                rel_entr(edges, expected) + rel_entr(cells - edges, cells - expected)
                if edges > expected
                else 0
            )
        length = len(group) * math.log((1 - self.q) / self.q) - self.adjacency.vertices * math.log(1 - self.q)
        sets = 0.0
        for side in self.adjacency.sides:
            size = sum(vertex in side for vertex in group)
            pairs = size * (size + 1 if self.adjacency.two_sided else size - 1)
            sets += math.log(math.comb(len(side), size) * max(1, pairs))
        return {
            "cells": cells,
            "edges": edges,
            "expected_edges": expected,
            "information": nats,
            "description_length": length,
            "interestingness": nats / length,
            "log_p": min(0.0, sets - nats),
        }

    def best_neighbour(self, group, keeping=()):
        """The highest score that one addition or removal gives, with the group still connected."""
        others = (set(group) ^ {vertex} for vertex in range(self.adjacency.vertices) if vertex not in keeping)
        return max(self.figures(other)["interestingness"] for other in others if self.connected(other))

    def absorb(self, group):
        inside = self.cells(group)
        free = inside & (self.p > 0) & (self.p < 1)
        wanted, logits = self.edges[free].sum(), logit(self.p[free])
        if wanted == free.sum():
            self.p[free] = 1.0
        elif wanted > self.p[free].sum():
            term = brentq(lambda term: expit(logits + term).sum() - wanted, 0, 80, xtol=1e-14)
            self.p[free] = expit(logits + term)
