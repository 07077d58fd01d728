"""Each sampler visits the partitions of a tiny graph as often as the posterior says.

SWEEPS in the environment sets a longer run, with a tolerance that shrinks to match.
"""

import os
from collections import Counter

import numpy as np
import pytest

from tests.models.enumeration import canonical, posterior
from tightknit.graph.build import from_pairs
from tightknit.models.fitting import observe
from tightknit.models.registry import sampler_of
from tightknit.runtime.threads import SERIAL

SWEEPS = int(os.environ.get("SWEEPS", "4000"))
MATRICES = {
    "undirected": np.array([[0, 1, 1, 0], [0, 0, 1, np.nan], [0, 0, 0, 0], [0, 0, 0, 0]]),
    "directed": np.array([[0, 1, 1], [1, 0, np.nan], [0, 0, 0]]),
    "bipartite": np.array([[1, 1, 0], [1, np.nan, 0], [0, 0, 1]]),
}


def distance_from_posterior(model, kind, partition_size=None):
    """The total variation between the visit frequencies and the posterior."""
    matrix = MATRICES[kind]
    adjacency = from_pairs(kind, matrix.shape, *np.nonzero(matrix == 1), partition_size)
    data = observe(adjacency, np.argwhere(np.isnan(matrix)) + np.array([0, adjacency.column_offset]), SERIAL)
    assert data.small == (partition_size is None)
    sampler, rng, visits = sampler_of(model)(data, SERIAL), np.random.default_rng(1), Counter()
    state = sampler.start((0, 0), None)
    for _ in range(SWEEPS):
        state = sampler.sweep(state, rng)[0]
        labels = state["groups"].tolist()
        visits[tuple(canonical(labels[side.start : side.stop]) for side in adjacency.sides)] += 1
    expected = posterior(model, kind, matrix)
    return sum(abs(visits[labels] / SWEEPS - chance) for labels, chance in expected.items()) / 2


TOLERANCE = 0.005 + 7 / SWEEPS**0.5


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize("model", ["irm", "rib", "rdirm"])
def test_visits_match_the_posterior(model, kind):
    assert distance_from_posterior(model, kind) < TOLERANCE


@pytest.mark.parametrize(("model", "kind"), [("irm", "bipartite"), ("rib", "directed")])
def test_two_sided_visits_match_across_partitions(model, kind):
    assert distance_from_posterior(model, kind, partition_size=2) < TOLERANCE
