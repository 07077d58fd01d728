import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit

from tests.maxent.dense import KINDS, PRIORS, all_cells, from_matrix, probabilities, random_graph
from tightknit.maxent import kinds
from tightknit.maxent.absorb import absorb_groups
from tightknit.maxent.cells import NOTHING_ABSORBED
from tightknit.maxent.fit import fit_beliefs
from tightknit.maxent.tally import tally
from tightknit.runtime.threads import SERIAL


def absorbed_densely(chances, edges):
    """The new probabilities of one group's cells."""
    free = (chances > 0) & (chances < 1)
    if edges <= chances.sum():
        return chances
    if edges >= (chances > 0).sum():
        return np.where(free, 1.0, chances)
    return expit(
        logit(chances) + brentq(lambda t: expit(logit(chances) + t).sum() - edges, 0, 99, xtol=1e-14)
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("tile", [20, 1 << 20])
def test_overlapping_groups_match_the_dense_reference(kind, seed, tile, monkeypatch):
    monkeypatch.setattr(kinds, "_TILE", tile)
    rng, graph = np.random.default_rng(seed), random_graph(kind, 16, seed)
    blocks = rng.integers(0, 2, graph.vertices) if seed > 2 else None
    fitted, absorbed = fit_beliefs(graph, SERIAL, PRIORS[seed % 3], blocks), NOTHING_ABSORBED
    u, v, linked = all_cells(graph)
    chances = probabilities(graph, fitted)
    for edges in (5, 1, 8, 3, 12, 2, 8, 5):
        group = np.unique(rng.choice(np.stack([u, v], 1)[linked], edges))
        inside = np.isin(u, group) & np.isin(v, group)

        counted = tally(graph, fitted, absorbed, group)
        assert (counted.cells, counted.edges) == (inside.sum(), linked[inside].sum())
        assert counted.expected == pytest.approx(chances[inside].sum(), rel=1e-9)
        with np.errstate(divide="ignore"):
            assert counted.surprisal == pytest.approx(-np.log(chances[inside]).sum(), rel=1e-9, abs=1e-9)
        members = (counted.member_cells, counted.member_edges, counted.member_expected)
        for found, cell in zip(members, (1, linked, chances), strict=True):
            assert found == pytest.approx(np.bincount(np.append(u, v), np.tile(inside * cell, 2))[group])

        absorbed = absorb_groups(graph, fitted, absorbed, [group])
        chances[inside] = absorbed_densely(chances[inside], counted.edges)
        assert probabilities(graph, fitted, absorbed) == pytest.approx(chances, abs=1e-9)
    assert absorbed.term.any()


def test_the_term_is_infinite_where_every_free_cell_is_an_edge_and_zero_where_nothing_surprises():
    matrix = np.zeros((8, 8))
    matrix[[0, 0, 1, 2, 3, 4, 5], [1, 2, 2, 3, 4, 5, 6]] = 1
    graph = from_matrix("undirected", matrix)
    fitted = fit_beliefs(graph, SERIAL)
    groups = [np.array(group, np.int32) for group in ([0, 1, 2, 7], [0, 1, 2], [0, 3, 6], [7], [1, 2, 3])]
    absorbed = absorb_groups(graph, fitted, NOTHING_ABSORBED, groups)
    assert absorbed.term[:4].tolist() == [np.inf, 0, 0, 0]
    expected = [tally(graph, fitted, absorbed, groups[each]).expected for each in (0, 4)]
    assert expected == pytest.approx([3, 2])
