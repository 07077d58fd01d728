"""EPM's sampler against its posterior, enumerated from the model's marginal likelihood."""

from collections import Counter
from dataclasses import replace
from itertools import combinations_with_replacement
from math import lgamma, log

import numpy as np
import pytest

from tightknit.graph.build import from_pairs
from tightknit.models.epm.counts import Counts, Filling, learned, tally
from tightknit.models.epm.joint import log_joint
from tightknit.models.epm.priors import ALPHA_RATE, GAMMA_RATE, Priors
from tightknit.models.epm.sampler import EPM
from tightknit.models.epm.sweep import sweep
from tightknit.models.epm.tiles import cut_tiles
from tightknit.models.fitting import observe
from tightknit.runtime.threads import SERIAL

# Shape, edges and missing cells, each side counted from 0.
GRAPHS = {
    "bipartite": ((2, 3), [(0, 0), (0, 1), (1, 1)], [(1, 2)]),
    "directed": ((3, 3), [(0, 1), (2, 1), (1, 2)], [(0, 2)]),
    "undirected": ((4, 4), [(0, 1), (1, 2), (2, 3)], [(0, 2)]),
}
MOST_COUNTS = 6


def priors_of(kind):
    return Priors(0.4, 0.4 if kind == "undirected" else 0.7, 1.3, 1.5)


def observed(kind, partition_size=None):
    shape, edges, missing = GRAPHS[kind]
    graph = from_pairs(kind, shape, *np.array(edges).T, partition_size)
    return observe(graph, np.array(missing) + np.array([0, graph.column_offset]), SERIAL)


def reference_joint(kind, groups, priors):
    """The log-probability of counts, given as each group's list of cells, without the cells' factorials."""
    shape = GRAPHS[kind][0]

    def dirichlet(ends, nodes, alpha):
        spread = sum(lgamma(alpha + count) - lgamma(alpha) for count in Counter(ends).values())
        return spread + lgamma(nodes * alpha) - lgamma(nodes * alpha + len(ends))

    total = priors.gamma * log(priors.c / (priors.c + 1))
    for cells in groups:
        total += log(priors.gamma) + lgamma(len(cells)) - len(cells) * log(priors.c + 1)
        rows, columns = zip(*cells, strict=True)
        if kind == "undirected":
            total += dirichlet(rows + columns, shape[0], priors.row_alpha)
            total += log(2) * sum(i != j for i, j in cells)
        else:
            total += dirichlet(rows, shape[0], priors.row_alpha) + dirichlet(
                columns, shape[1], priors.column_alpha
            )
    return total


def set_partitions(items):
    if not items:
        yield []
        return
    for rest in set_partitions(items[1:]):
        yield [[items[0]], *rest]
        for at in range(len(rest)):
            yield [*rest[:at], [items[0], *rest[at]], *rest[at + 1 :]]


def canonical(groups):
    return tuple(sorted(tuple(sorted(cells)) for cells in groups))


def enumerated(kind):
    """The posterior of the groups' contents, given at most `MOST_COUNTS` counts in all."""
    shape, edges, missing = GRAPHS[kind]
    cells = edges + missing + ([] if kind == "bipartite" else [(i, i) for i in range(shape[0])])
    weights = Counter()
    for extra in range(MOST_COUNTS - len(edges) + 1):
        for more in combinations_with_replacement(cells, extra):
            held = edges + list(more)
            factorials = sum(lgamma(count + 1) for count in Counter(held).values())
            for groups in set_partitions(held):
                weights[canonical(groups)] += np.exp(
                    reference_joint(kind, groups, priors_of(kind)) - factorials
                )
    total = sum(weights.values())
    return {state: weight / total for state, weight in weights.items()}


def cells_of(tiling):
    """Each tile's cells as (row, column)."""
    graph, dealing = tiling.graph, tiling.dealing
    vertex_at = np.full(dealing.blocks * dealing.places, -1)
    vertex_at[dealing.positions] = np.arange(graph.vertices)
    found = []
    for tile, pair in zip(tiling.tiles, dealing.pairs, strict=True):
        local = vertex_at.reshape(dealing.blocks, -1)[list(pair)].ravel()
        lower, higher = np.sort([local[tile.owners], local[tile.others]], axis=0)
        found.append(list(zip(lower.tolist(), (higher - graph.column_offset).tolist(), strict=True)))
    return found


def contents(cells, counts):
    groups = {}
    for tile, (held, labels) in zip(cells, counts.fillings, strict=True):
        for at, label in zip(np.repeat(np.arange(len(tile)), held).tolist(), labels.tolist(), strict=True):
            groups.setdefault(label, []).append(tile[at])
    return canonical(groups.values())


def first_state(kind, partition_size=None):
    data = observed(kind, partition_size)
    tiling = cut_tiles(data, SERIAL)
    counts = Counts.of(EPM(data, SERIAL).start((0, 0), None), tiling.dealing)
    return tiling, replace(counts, priors=priors_of(kind))


def visited(kind, sweeps, partition_size=None):
    tiling, counts = first_state(kind, partition_size)
    cells, rng, visits = cells_of(tiling), np.random.default_rng(0), Counter()
    for _ in range(sweeps):
        counts = sweep(tiling, counts, rng).counts
        if counts.sizes.sum() <= MOST_COUNTS:
            visits[contents(cells, counts)] += 1
    return {state: count / visits.total() for state, count in visits.items()}


def largest_gap(kind, sweeps, partition_size=None):
    """Over each state, each number of groups, of counts, and of counts in each cell."""

    def events(law):
        chances = Counter()
        for state, chance in law.items():
            held = Counter(cell for cells in state for cell in cells)
            for event in (state, ("groups", len(state)), ("counts", held.total()), *held.items()):
                chances[event] += chance
        return chances

    exact, seen = enumerated(kind), visited(kind, sweeps, partition_size)
    assert seen.keys() <= exact.keys()
    exact, seen = events(exact), events(seen)
    return max(abs(exact[event] - seen[event]) for event in exact)


@pytest.mark.parametrize("kind", GRAPHS)
def test_visits_match_the_enumerated_posterior(kind):
    assert largest_gap(kind, 30_000) < 0.015


@pytest.mark.parametrize("kind", GRAPHS)
def test_visits_stay_close_across_partitions(kind):
    assert cut_tiles(observed(kind, 2), SERIAL).dealing.blocks == 4
    assert largest_gap(kind, 5_000, partition_size=2) < 0.035


@pytest.mark.parametrize("kind", GRAPHS)
@pytest.mark.parametrize("partition_size", [None, 1])
def test_lists_and_joint_agree_with_what_the_cells_hold(kind, partition_size):
    tiling, counts = first_state(kind, partition_size)
    rng = np.random.default_rng(1)
    for _ in range(30):
        counts = sweep(tiling, counts, rng).counts
        width, fresh = len(counts.sizes), tally(tiling, counts.fillings, counts.priors)
        assert np.array_equal(np.trim_zeros(counts.sizes, "b"), fresh.sizes)
        for kept, counted in zip(counts.lists, fresh.lists, strict=True):
            assert np.array_equal(kept.lengths, counted.lengths)
            assert np.array_equal(kept.matrix(width).toarray(), counted.matrix(width).toarray())
        groups = contents(cells_of(tiling), counts)
        pairs = sum(i != j for cells in groups for i, j in cells) if kind == "undirected" else 0
        assert log_joint(tiling, counts) + pairs * log(2) == pytest.approx(
            reference_joint(kind, groups, counts.priors)
        )


@pytest.mark.parametrize("kind", ["bipartite", "undirected"])
def test_priors_follow_their_posterior_by_quadrature(kind):
    tiling, counts = first_state(kind)
    held = np.where(np.arange(len(tiling.tiles[0].owners)) < 3, 3, 0).astype(np.uint8)
    counts = tally(tiling, [Filling(held, np.array([0, 0, 0, 1, 1, 0, 2, 2, 2], np.int32))], counts.priors)
    groups, rng, drawn = contents(cells_of(tiling), counts), np.random.default_rng(2), []
    for _ in range(8_000):
        counts = learned(tiling, counts, rng, 4)
        drawn.append(counts.priors)

    def mean_logs(points, log_prior):
        """The grids are even in the logarithm, hence the sum of logarithms."""
        logs = np.array(
            [reference_joint(kind, groups, Priors(*point)) + log_prior(Priors(*point)) for point in points]
        )
        weights = np.exp(logs + np.log(points).sum(axis=1))
        return weights @ np.log(points) / weights.sum()

    grid = np.geomspace(1e-4, 3e3, 70)
    rows = mean_logs([(alpha, 1, 1, 1) for alpha in grid], lambda priors: -ALPHA_RATE * priors.row_alpha)
    columns = mean_logs(
        [(1, alpha, 1, 1) for alpha in grid], lambda priors: -ALPHA_RATE * priors.column_alpha
    )
    process = mean_logs(
        [(1, 1, gamma, c) for gamma in grid for c in grid],
        lambda priors: -GAMMA_RATE * priors.gamma - 2 * np.log1p(priors.c),
    )
    found = np.log(drawn).mean(axis=0)
    assert found[:2] == pytest.approx([rows[0], rows[0] if kind == "undirected" else columns[1]], abs=0.06)
    assert found[2:] == pytest.approx(process[2:], abs=0.3)


@pytest.mark.parametrize("kind", GRAPHS)
def test_a_predicted_rate_is_the_joints_gain_from_one_more_count(kind):
    tiling, counts = first_state(kind)
    sampler, graph = EPM(observed(kind), SERIAL), tiling.graph
    counts = sweep(tiling, counts, np.random.default_rng(3)).counts
    draw = sampler.draw({**counts.arrays(), "chain": np.zeros(1), "fit": np.zeros(1)})
    groups = [list(cells) for cells in contents(cells_of(tiling), counts)]
    for cell in [(0, 1), (0, 2), (1, 2)]:
        joined = [[*groups[:at], [*groups[at], cell], *groups[at + 1 :]] for at in range(len(groups))]
        gains = [reference_joint(kind, after, counts.priors) for after in (*joined, [*groups, [cell]])]
        rate = np.exp(np.array(gains) - reference_joint(kind, groups, counts.priors)).sum()
        found = EPM.predictor([draw], graph).probabilities([cell[0]], [cell[1] + graph.column_offset])
        assert found == pytest.approx([1 - np.exp(-rate)])
