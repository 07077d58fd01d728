import numpy as np
import pytest

from benchmarks.planted_overlaps import planted_overlaps
from tightknit.errors import InputError
from tightknit.graph.build import from_pairs
from tightknit.models.fitting import fit_model
from tightknit.prediction.evaluating import popularity
from tightknit.prediction.folds import ListedFolds, SampledFolds, cut
from tightknit.prediction.scores import score
from tightknit.runtime.threads import SERIAL

KINDS = ["undirected", "directed", "bipartite"]
NO_CELLS = np.empty((0, 2), np.int32)


def planted(kind, nodes, edges, groups, **more):
    return from_pairs(kind, *planted_overlaps(kind, nodes, edges, groups, seed=1, **more)[:3])


def pairs_of(graph):
    return set(zip(*(end.tolist() for end in graph.pairs()), strict=True))


def non_edges(graph):
    lower, higher = np.meshgrid(graph.sides[0], graph.sides[-1], indexing="ij")
    free = (lower < higher) & ((higher - lower != graph.column_offset) | (graph.kind == "bipartite"))
    rows, columns = graph.pairs()
    free[rows, columns - graph.column_offset] = False
    return np.stack([lower[free], higher[free]], axis=1).astype(np.int32)


@pytest.mark.parametrize("kind", KINDS)
def test_each_known_cell_is_held_out_once_and_hidden_from_its_fit(kind):
    graph = planted(kind, 30, 100, 3)
    unknown = non_edges(graph)[::9]
    folds, edges, held = cut(graph, unknown, 4, 0), pairs_of(graph), []
    for fold in range(4):
        listed, seen = list(map(tuple, folds.missing(fold).tolist())), folds.seen_edges(fold)
        assert listed == sorted(listed)
        assert pairs_of(seen) == edges - set(listed)
        cells = sorted(set(listed) - set(map(tuple, unknown.tolist())))
        assert len(cells) == len(listed) - len(unknown)
        assert folds.trial(fold, popularity(seen, 0), seen).linked.tolist() == [
            cell in edges for cell in cells
        ]
        held += cells
    assert len(held) == len(set(held)) == graph.cells - len(unknown)


@pytest.mark.parametrize("kind", KINDS)
def test_sampled_folds_tell_the_fit_nothing_of_what_is_held_out(kind):
    graph = planted(kind, 30, 100, 3)
    folds = SampledFolds(graph, NO_CELLS, 4, 0)
    held = [pairs_of(graph) - pairs_of(folds.seen_edges(fold)) for fold in range(4)]
    assert sorted(pair for pairs in held for pair in pairs) == sorted(pairs_of(graph))
    assert len(folds.missing(0)) == 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("model", ["rib", "epm"])
def test_the_sampled_score_is_that_of_all_non_edges(kind, model, monkeypatch):
    monkeypatch.setattr("tightknit.prediction.folds._LEAST_SAMPLE", 10_000)
    graph = planted(kind, 1000, 10_000, 25, even=False)
    folds = SampledFolds(graph, NO_CELLS, 5, 0)
    seen = folds.seen_edges(0)
    predictor = fit_model(model, seen, NO_CELLS, SERIAL, 0, 12, 1).predictor()
    trial = folds.trial(0, predictor, seen)
    edges, others = np.array(sorted(pairs_of(graph) - pairs_of(seen))), non_edges(graph)
    linked = np.arange(len(edges) + len(others)) < len(edges)
    whole = score(
        predictor.probabilities(*np.concatenate([edges, others]).T), linked, np.where(linked, 1, 0.2)
    )
    sampled = score(trial.probabilities, trial.linked, trial.weights)
    assert len(trial.linked) < len(linked) / 8
    assert trial.weights.sum() == pytest.approx(graph.cells / 5, rel=0.05)
    assert sampled.auc_pr == pytest.approx(whole.auc_pr, rel=0.05)
    assert sampled.auc_roc == pytest.approx(whole.auc_roc, abs=0.005)
    assert trial.weights @ trial.probabilities == pytest.approx(len(edges), rel=0.1)


def test_only_large_sparse_graphs_are_sampled():
    assert isinstance(cut(planted("directed", 1500, 3000, 5), NO_CELLS, 2, 0), ListedFolds)
    assert isinstance(cut(planted("directed", 1700, 3000, 5), NO_CELLS, 2, 0), SampledFolds)


def test_more_folds_than_edges_are_refused():
    with pytest.raises(InputError, match="Lower --folds"):
        cut(planted("undirected", 30, 8, 2), NO_CELLS, 10, 0)
