"""Fit the maximum-entropy background to what the user believes."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.store import reachable
from tightknit.maxent.blocks import BlockPairs, cells_between, count_block_pairs, number_blocks
from tightknit.maxent.cells import FIXED, NOTHING_ABSORBED, Fitted, pair_logits
from tightknit.maxent.classes import Classes, find_classes
from tightknit.maxent.dual import Dual
from tightknit.maxent.dual_kernels import Point
from tightknit.maxent.forced import forced_levels
from tightknit.maxent.newton import minimise, refine
from tightknit.runtime.mapreduce import Runtime

Prior = Literal["degree", "density", "assortativity"]

_INFINITE = 5 * FIXED
_MANY_CLASSES = 50_000


def fit_beliefs(
    adjacency: Adjacency, runtime: Runtime, prior: Prior = "degree", blocks: Ints | None = None
) -> Fitted:
    """`blocks` gives each vertex's block, counted from 0 on each side."""
    numbered = number_blocks(adjacency, blocks)
    pairs = count_block_pairs(adjacency, numbered, runtime)
    degrees = np.zeros_like(adjacency.degrees) if prior == "density" else adjacency.degrees
    classes = find_classes(adjacency, degrees, numbered)
    if prior == "density" or adjacency.edges == 0:
        with np.errstate(divide="ignore"):
            gaps = cells_between(classes, pairs, classes.size) - pairs.edges
            logits = np.log(pairs.edges) - np.log(np.maximum(gaps, pairs.edges == 0))
        point = Point(np.zeros(len(classes.size)), np.clip(logits, -_INFINITE, _INFINITE), 0.0)
    else:
        products = _degree_products(adjacency, runtime) if prior == "assortativity" else None
        dual = Dual(classes, pairs, products, runtime)
        if adjacency.kind == "directed" and len(classes.size) > _MANY_CLASSES:
            # Only the absent loops tell most of these classes apart, and they change little.
            looped = replace(adjacency, kind="bipartite")
            coarse = Dual(find_classes(looped, degrees, numbered), pairs, products, runtime)
            start = refine(dual, coarse, minimise(coarse, _start(looped, coarse.classes, pairs)))
        else:
            start = _start(adjacency, classes, pairs)
        point = dual.split(minimise(dual, start))

    fitted = _lay_out(adjacency, classes, pairs, point, prior, FIXED)
    # No edge is impossible, yet between hubs under assortativity one can be less likely than exp(-FIXED).
    lowest = 2 * point.multiplier[classes.degree > 0].min(initial=0) + point.gamma.min(initial=0)
    if lowest + min(0, point.omega) * classes.degree.max() ** 2 <= -FIXED:
        shared = reachable(adjacency, runtime), fitted._replace(fixed=math.inf)
        rarest = min(runtime.map(_lowest_logit, adjacency.partitions(0), *shared))
        if rarest <= -FIXED:
            return _lay_out(adjacency, classes, pairs, point, prior, -2 * rarest)
    return fitted


def _lay_out(
    adjacency: Adjacency, classes: Classes, pairs: BlockPairs, point: Point, prior: Prior, fixed: float
) -> Fitted:
    multiplier, block, gamma = point.multiplier.copy(), classes.block, np.zeros((1, 1))
    # Far enough below zero to outweigh all the other terms of a cell.
    never = -5 * fixed - 2 * np.abs(multiplier).max() - np.abs(point.gamma).max(initial=0)
    if prior != "density":
        multiplier[classes.degree == 0] = never
    if block[-1] < len(adjacency.sides):
        multiplier += point.gamma[0] / 2
        block = np.zeros_like(block)
    else:
        gamma = np.full((block[-1] + 1,) * 2, never - abs(point.omega) * classes.degree.max() ** 2)
        gamma[pairs.low, pairs.high] = gamma[pairs.high, pairs.low] = point.gamma
    return Fitted(
        classes.of_vertex,
        multiplier,
        block.astype(np.int32),
        classes.degree,
        gamma,
        point.omega,
        adjacency.column_offset,
        adjacency.kind == "directed",
        fixed,
    )


def _degree_products(adjacency: Adjacency, runtime: Runtime) -> float:
    """The sum over edges of the product of their ends' degrees."""
    return runtime.reduce(_sum_products, adjacency.partitions(0), reachable(adjacency, runtime))


def _sum_products(vertices: range, adjacency: Adjacency) -> float:
    lower, higher = adjacency.pairs(vertices)
    return float(np.sum(adjacency.degrees[lower] * adjacency.degrees[higher], dtype=np.float64))


def _lowest_logit(vertices: range, adjacency: Adjacency, fitted: Fitted) -> float:
    return float(pair_logits(fitted, NOTHING_ABSORBED, *adjacency.pairs(vertices)).min(initial=0))


def _start(adjacency: Adjacency, classes: Classes, pairs: BlockPairs) -> Floats:
    """The degree-corrected block model, with the cells that are plainly fixed at their limits."""
    multiplier = np.log(np.maximum(classes.degree, 1)) + _INFINITE * forced_levels(classes, adjacency.kind)
    ends = np.bincount(classes.block, classes.size * classes.degree)
    gamma = np.log(pairs.edges * (1 + (pairs.low == pairs.high)) / (ends[pairs.low] * ends[pairs.high]))
    full = pairs.edges == cells_between(classes, pairs, classes.size * (classes.degree > 0))
    return np.concatenate([multiplier, gamma + _INFINITE * full, [0.0]])
