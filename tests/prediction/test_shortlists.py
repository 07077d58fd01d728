import numpy as np
import pytest

from tightknit.graph.build import from_pairs
from tightknit.models.blocks.predictor import BlockDraw, BlockPredictor
from tightknit.prediction import recommending
from tightknit.runtime.threads import SERIAL


def test_a_hub_that_wanders_between_groups_does_not_choose_for_them(monkeypatch):
    """Node 0 is in group 0 only in the draws that are sketched. Groups link within themselves."""
    monkeypatch.setattr(recommending, "SCREENING_BUDGET", 0)
    monkeypatch.setattr(recommending, "_SHORTLIST_BUDGET", 0)
    graph = from_pairs("undirected", (200, 200), np.array([0, 0]), np.array([1, 2]))
    rates, draws = np.array([[0.2, 0.001], [0.001, 0.2]], np.float32), []
    for draw in range(24):
        groups = np.repeat(np.arange(2, dtype=np.int32), 100)
        groups[0] = draw % 3 != 2
        draws.append(BlockDraw(groups, np.ones(200, np.float32), rates, 0.0))
    found = recommending.recommend_targets(BlockPredictor(draws, False), graph, 5, SERIAL)
    assert np.allclose(found.probabilities[found.sources > 0], 0.2)


@pytest.mark.parametrize("top", [1, 4, 30])
def test_the_best_places_are_those_of_a_stable_sort(top):
    scores = np.random.default_rng(0).integers(-1, 6, (50, 30)).astype(float)
    assert np.array_equal(recommending._best_places(scores, top), np.argsort(-scores, kind="stable")[:, :top])
