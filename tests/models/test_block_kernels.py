"""The block models' kernels, each against a slow and plain reference."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import betaln, gammaln

from tightknit.graph.build import from_pairs
from tightknit.models.blocks.blocks import Blocks, Priors
from tightknit.models.blocks.counts import Counts, Source
from tightknit.models.blocks.labels import LABEL
from tightknit.models.blocks.moves import move_vertices
from tightknit.models.blocks.parameters import joint_score
from tightknit.models.blocks.predictor import BlockDraw
from tightknit.models.blocks.score_kernels import NOTHING_HIDDEN, merge_gains
from tightknit.models.blocks.split_kernels import allocate
from tightknit.models.fitting import observe
from tightknit.models.registry import sampler_of
from tightknit.runtime.threads import SERIAL

KINDS = ["undirected", "directed", "bipartite"]
each_kind = pytest.mark.parametrize("kind", KINDS)
both_laws = pytest.mark.parametrize("poisson", [False, True])


def random_data(kind, size, seed, partition_size=None):
    """The data, and its matrix with NaN for a missing cell."""
    chance = np.random.default_rng(seed).random((size, size))
    chance = np.triu(chance) + np.triu(chance, 1).T if kind == "undirected" else chance
    matrix = np.where(chance > 0.85, np.nan, chance < 0.4)
    adjacency = from_pairs(kind, matrix.shape, *np.nonzero(matrix == 1), partition_size)
    missing = np.argwhere(np.isnan(matrix)) + np.array([0, adjacency.column_offset])
    if kind != "bipartite":
        np.fill_diagonal(matrix, np.nan)
    return observe(adjacency, missing, SERIAL), matrix


def random_blocks(kind, poisson, size, count, seed=0):
    """Blocks with drawn counts, their priors, their rates, and the counts as a dense matrix of vertices."""
    rng, data = np.random.default_rng(seed), random_data(kind, size, seed)[0]
    sides = len(data.edges.sides)
    groups = np.tile(np.arange(size) % count, sides).astype(LABEL)
    rates = rng.uniform(0.1, 0.9, (count, count))
    rates = rates if sides == 2 else (rates + rates.T) / 2
    weights = rng.uniform(0.5, 2.5, len(groups) * poisson).astype(np.float32)
    blocks = Blocks(Counts(data, Source(groups, weights, rates, np.uint64(seed))), SERIAL, groups)
    dense = np.zeros((len(groups), len(groups)), int)
    for side in data.edges.sides:
        lists = blocks.counts.of(side)[0]
        for i, start, stop in zip(lists.vertices, lists.starts, lists.stops, strict=True):
            dense[i, lists.neighbours[start:stop]] = lists.counts[start:stop]
    return blocks, Priors(poisson, 0.7, 1.9, (1.3 * poisson,) * sides, (0.8,) * sides), rates, dense


def reference_score(priors, labels, dense, rates=None):
    """ln p(groups, counts), up to a constant. Without `rates`, they are integrated out."""
    two_sided, total, a, b = len(labels) == 2, 0.0, priors.a, priors.b
    matrix = dense[: len(labels[0]), -len(labels[-1]) :]
    for side, own in enumerate(labels):
        for k in np.unique(own):
            size, ends, c = np.sum(own == k), matrix.sum(axis=1 - side)[own == k].sum(), priors.c[side]
            total += np.log(priors.alpha[side]) + gammaln(size)
            total += ends * np.log(size) + gammaln(size * c) - gammaln(size * c + ends) if c else 0
    for k, j in product(np.unique(labels[0]), np.unique(labels[-1])):
        block = matrix[np.ix_(labels[0] == k, labels[-1] == j)]
        count, cells = block.sum(), block.size
        if not two_sided and k == j:
            count, cells = count / 2, (cells - (0 if priors.poisson else len(block))) / 2
        if not two_sided and k > j:
            continue
        if rates is not None:
            rest = -cells * rates[k, j] if priors.poisson else (cells - count) * np.log1p(-rates[k, j])
            total += count * np.log(rates[k, j]) + rest
        elif priors.poisson:
            total += gammaln(a + count) - (a + count) * np.log(b + cells) - gammaln(a) + a * np.log(b)
        else:
            total += betaln(a + count, b + cells - count) - betaln(a, b)
    return total


def labels_of(blocks):
    return [blocks.labels(side).copy() for side in blocks.sides]


@each_kind
@both_laws
def test_both_ends_of_a_cell_draw_the_same_count(kind, poisson):
    dense = random_blocks(kind, poisson, 30, 3)[3]
    assert (dense == dense.T).all()
    assert dense.max() > 1 if poisson else dense.max() == 1


@pytest.mark.parametrize("rate", [1e-3, 0.3, 0.7, 6.0, 45.0, 5000.0])
@pytest.mark.parametrize("is_edge", [True, False])
def test_counts_follow_the_poisson_law(rate, is_edge):
    """An edge's count is never 0, and a missing cell's is free."""
    cells = 40_000
    pairs = np.column_stack([np.zeros(cells, int), np.arange(cells)])
    adjacency = from_pairs("bipartite", (1, cells), *pairs[: cells * is_edge].T)
    data = observe(adjacency, (pairs + np.array([0, 1]))[: cells * (not is_edge)], SERIAL)
    source = Source(
        np.zeros(cells + 1, LABEL), np.ones(cells + 1, np.float32), np.array([[rate]]), np.uint64(5)
    )
    lists = Counts(data, source).of(range(1))[0]
    drawn = np.bincount(lists.counts[: lists.stops[0]], minlength=1)
    drawn[0] = cells - lists.stops[0]
    floor = np.exp(-rate) * is_edge
    expected = (stats.poisson.cdf(np.arange(len(drawn)), rate) - floor) / (1 - floor)
    assert np.abs(drawn.cumsum() / cells - expected).max() < 0.01


@each_kind
@both_laws
def test_a_merge_gains_what_the_reference_says(kind, poisson):
    blocks, priors, _, dense = random_blocks(kind, poisson, 17, 4)
    ends = np.split(dense.sum(axis=1), len(blocks.sizes))
    for side in blocks.sides:
        labels, sizes = labels_of(blocks), blocks.sizes[side]
        labels[side][labels[side] == 3] = 1
        expected = reference_score(priors, labels, dense) - reference_score(priors, labels_of(blocks), dense)
        pair = np.array([[1, 3]], np.int32)
        law, table = priors.law(side), blocks.rows(side)
        gain = merge_gains(law, table, NOTHING_HIDDEN, sizes, sizes, blocks.facing(side), pair)[0]
        merged = Blocks(blocks.counts, SERIAL, np.concatenate(labels))
        assert gain == pytest.approx(expected, abs=1e-6)
        assert joint_score(priors, merged, ends) - joint_score(priors, blocks, ends) == pytest.approx(
            gain, abs=1e-6
        )


@each_kind
@both_laws
def test_the_chances_of_all_splits_add_up_to_one(kind, poisson):
    """`allocate` gives ln(odds / chance), so the reference's odds reveal each chance."""
    blocks, priors, _, dense = random_blocks(kind, poisson, 12, 2)
    side = blocks.sides[-1]
    members = np.flatnonzero(blocks.labels(side) == 0)
    lists = blocks.counts.gather(side, (members + 12 * side).astype(np.int32), SERIAL)
    whole, total = reference_score(priors, labels_of(blocks), dense), 0.0
    for rest in product([0, 2], repeat=len(members) - 2):
        labels = labels_of(blocks)
        labels[side][members] = (0, 2, *rest)
        split = Blocks(blocks.counts, SERIAL, np.concatenate(labels))
        odds = allocate(priors.law(side), lists, np.arange(6), split.groups, split.facing(side), np.zeros(6))[
            1
        ]
        total += np.exp(reference_score(priors, labels, dense) - whole - odds)
    assert total == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize(("kind", "size"), [("undirected", 5), ("directed", 3)])
@both_laws
def test_vertex_moves_keep_their_conditional(kind, size, poisson):
    blocks, priors, rates, dense = random_blocks(kind, poisson, size, 2, seed=3)
    rng, visits, passes = np.random.default_rng(0), Counter(), 10_000
    for _ in range(passes):
        move_vertices(blocks, priors, rates, rng)
        blocks.recount()
        visits[tuple(blocks.groups)] += 1
    side_states = [np.array(labels) for labels in product(range(2), repeat=size) if 0 < sum(labels) < size]
    states = list(product(side_states, repeat=len(blocks.sizes)))
    expected = np.exp([reference_score(priors, labels, dense, rates) for labels in states])
    seen = np.array([visits[tuple(np.concatenate(labels))] for labels in states])
    assert np.abs(seen / passes - expected / expected.sum()).sum() / 2 < 0.05


@each_kind
@pytest.mark.parametrize(("model", "partition_size"), [("rib", None), ("rib", 60), ("irm", 60)])
def test_the_traced_log_likelihood_is_that_of_the_observed_cells(kind, model, partition_size):
    data, matrix = random_data(kind, 25, 1, partition_size)
    sampler = sampler_of(model)(data, SERIAL)
    state = sampler.step(sampler.start((0, 0), None), (0, 0), range(5), 0)[0]
    i, j = np.nonzero(~np.isnan(matrix) & ((kind != "undirected") | ~np.tri(25, dtype=bool)))
    chances = sampler.predictor([sampler.draw(state)], data.edges).probabilities(
        i, j + data.edges.column_offset
    )
    expected = stats.bernoulli.logpmf(matrix[i, j], chances).sum()
    assert sampler.step(state, (0, 0), range(5, 6), 0)[1]["log_likelihood"][0] == pytest.approx(
        expected, rel=1e-5
    )


@each_kind
def test_relevances_average_one_in_each_group(kind):
    data = random_data(kind, 25, 2)[0]
    sampler = sampler_of("rib")(data, SERIAL)
    draw = BlockDraw.of(sampler.draw(sampler.step(sampler.start((0, 0), None), (0, 0), range(30), 0)[0]))
    for side in data.edges.sides:
        groups, weights = draw.groups[side], draw.weights[side]
        assert np.bincount(groups, weights) == pytest.approx(np.bincount(groups), rel=1e-5)
