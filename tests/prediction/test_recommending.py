from functools import cache

import numpy as np
import pytest

from benchmarks.planted_overlaps import planted_overlaps
from tightknit.errors import InputError
from tightknit.graph.build import from_pairs
from tightknit.models.fitting import fit_model
from tightknit.prediction import recommending
from tightknit.prediction.recommending import pair_probabilities, recommend_targets
from tightknit.prediction.screening import upper_bounds
from tightknit.runtime.threads import SERIAL, Threads

pytestmark = [
    pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"]),
    pytest.mark.parametrize("model", ["irm", "rdirm", "rib", "epm"]),
]


@cache
def fitted(kind, model):
    """The graph, its predictor, and the dense probabilities with -1 for what may not be recommended."""
    graph = from_pairs(kind, *planted_overlaps(kind, 400, 3000, 8, seed=2, even=False)[:3])
    predictor = fit_model(model, graph, np.empty((0, 2), np.int32), SERIAL, 0, 30, 2).predictor()
    dense = pair_probabilities(predictor, graph, *np.indices(graph.shape).reshape(2, -1), SERIAL).reshape(
        graph.shape
    )
    rows, columns = graph.pairs()
    dense[rows, columns - graph.column_offset] = -1
    if kind == "undirected":
        dense[columns, rows] = -1
    if kind != "bipartite":
        np.fill_diagonal(dense, -1)
    return graph, predictor, dense


def checked(kind, model, top, runtime=SERIAL):
    """The recommended probabilities, and the best possible ones."""
    graph, predictor, dense = fitted(kind, model)
    found = recommend_targets(predictor, graph, top, runtime)
    best = -np.sort(-dense)[:, :top]
    assert np.array_equal(np.nonzero(best >= 0), [found.sources, found.ranks - 1])
    assert np.allclose(
        found.probabilities, dense[found.sources, found.targets - graph.column_offset], rtol=1e-5, atol=0
    )
    assert len(set(zip(found.sources.tolist(), found.targets.tolist(), strict=True))) == len(found.ranks)
    return found.probabilities, best[best >= 0]


@pytest.mark.parametrize("top", [5, 150, 390, 1000])
def test_a_small_graph_gets_the_dense_matrixs_best(kind, model, top):
    assert np.allclose(*checked(kind, model, top), rtol=2e-5, atol=0)


def test_no_probability_is_above_its_bound(kind, model):
    graph, predictor, dense = fitted(kind, model)
    bounds, dense = upper_bounds(predictor, graph, range(7, 90)), dense[7:90]
    assert (dense <= bounds * (1 + 1e-5)).all()
    assert np.median((bounds / dense)[dense > 0]) < 1.1


def test_shortlists_come_close_on_any_number_of_workers(kind, model, monkeypatch):
    monkeypatch.setattr(recommending, "SCREENING_BUDGET", 0)
    monkeypatch.setattr(recommending, "_SHORTLIST_BUDGET", 0)
    found, best = checked(kind, model, 5)
    assert np.mean(found / best) > 0.95
    monkeypatch.setattr(recommending, "_PAIRS_A_TASK", 1000)
    assert np.array_equal(found, checked(kind, model, 5, Threads(2))[0])


def test_too_many_rows_are_refused(kind, model, monkeypatch):
    monkeypatch.setattr(recommending, "MOST_ROWS", 1000)
    with pytest.raises(InputError, match="Lower --top"):
        checked(kind, model, 10)
