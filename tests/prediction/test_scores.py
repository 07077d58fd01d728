import numpy as np
import pytest

from tightknit.prediction.scores import RECALLS, score


@pytest.mark.parametrize("seed", range(5))
def test_scores_follow_their_definitions_with_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    chances, weights = rng.integers(1, 12, 80) / 12, rng.integers(1, 4, 80)
    linked = rng.random(80) < chances
    scores = score(chances, linked, weights.astype(float))
    chances, linked = np.repeat(chances, weights), np.repeat(linked, weights)
    precisions = [linked[chances >= chance].mean() for chance in np.sort(chances[linked])[::-1]]
    gaps = chances[linked][:, None] - chances[~linked]
    assert scores.auc_pr == pytest.approx(np.mean(precisions))
    assert scores.auc_roc == pytest.approx(np.mean((np.sign(gaps) + 1) / 2))
    assert scores.log_likelihood == pytest.approx(np.log(np.where(linked, chances, 1 - chances)).mean())
    places = np.ceil(RECALLS * len(precisions) - 1e-9).astype(int) - 1
    assert scores.precisions == pytest.approx(np.array(precisions)[places])


def test_a_wrong_certainty_has_a_finite_cost():
    assert np.isfinite(score(np.array([0.0, 1.0]), np.array([True, False]), np.ones(2)).log_likelihood)
