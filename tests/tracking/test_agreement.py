import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score

import tightknit as tk
from tightknit.results.family import Family, strongest
from tightknit.tracking.agreement import best_match_f1, nmi


@pytest.mark.parametrize("seed", range(8))
def test_nmi_is_that_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    one = rng.integers(-1, seed, 200)
    other = np.where(rng.random(200) < 0.7, one, rng.integers(0, 1 + seed // 2, 200))
    assert nmi(one, other) == pytest.approx(normalized_mutual_info_score(one, other), abs=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_f1_is_that_of_plain_sets(seed):
    rng = np.random.default_rng(seed)
    known, found = ([set(rng.integers(0, 80, rng.integers(1, 15))) for _ in range(n)] for n in (6, 4))

    def family(sets):
        return Family.of(*np.array([(group, node) for group, nodes in enumerate(sets) for node in nodes]).T)

    best = [max(2 * len(one & other) / (len(one) + len(other)) for other in found) for one in known]
    assert best_match_f1(family(known), family(found)) == pytest.approx(np.mean(best))


def test_the_strongest_membership_is_the_first_among_equals():
    assert strongest(np.array([2, 0, 2, 0]), np.array([0.1, 0.5, 0.9, 0.5]), 3).tolist() == [1, -1, 2]


def test_a_result_against_known_groups():
    result = tk.mine(nx.ring_of_cliques(6, 10), quiet=True)
    assert (result.compare(result).nmi, result.compare(result).f1) == (1.0, 1.0)
    known = pd.DataFrame({"node": [*range(15), 999], "group": ["x"] * 10 + ["y"] * 6})
    comparison = result.compare(known)
    assert comparison.matches[["known", "precision", "recall"]].values.tolist() == [
        ["x", 1, 1],
        ["y", 0.5, 1],
    ]
    assert comparison.f1 == pytest.approx((1 + 2 / 3) / 2)
    assert comparison.reverse_f1 == pytest.approx((1 + 2 / 3) / 6)
    assert "'999'" in repr(comparison)


def test_known_rows_are_compared_with_rows_alone():
    pairs = [(f"a{g}{i}", f"d{g}{j}") for g in range(5) for i in range(9) for j in range(7)]
    result = tk.mine(pd.DataFrame(pairs, columns=["source", "target"]), kind="bipartite", quiet=True)
    known = pd.DataFrame([(account, account[1]) for account, _ in pairs], columns=["node", "group"])
    assert result.compare(known).f1 == 1.0
