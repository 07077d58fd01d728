"""Fit and score each model on each fold, and sum up."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa
from upath import UPath

from tightknit.graph.adjacency import Adjacency
from tightknit.graph.graph import GraphData
from tightknit.models.blocks.predictor import BlockPredictor
from tightknit.models.fitting import fit_model, observe
from tightknit.models.registry import sampler_of
from tightknit.models.sampler import Predictor
from tightknit.prediction.folds import Folds, ListedFolds, cut
from tightknit.prediction.scores import RECALLS, Scores, score
from tightknit.prediction.sketches import one_block
from tightknit.results.record import Findings
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.progress import stage
from tightknit.runtime.threads import SERIAL
from tightknit.storage.places import remove, write_whole

BASELINE = "popularity"
MEASURES = ("auc_pr", "auc_roc", "log_likelihood")


@dataclass(frozen=True)
class Contest:
    models: Sequence[str]
    folds: int
    seed: int
    sweeps: int | None = None
    chains: int | None = None


def evaluate_models(
    graph: GraphData, contest: Contest, runtime: Runtime, checkpoints: UPath | None
) -> Findings:
    for model in contest.models:
        # A graph past a model's limit is refused before any other model is fitted.
        sampler_of(model).effort(observe(graph.adjacency, graph.missing, SERIAL), warm=False)
    folds = cut(graph.adjacency, graph.missing, contest.folds, contest.seed)
    scored: dict[str, list[Scores]] = {model: [] for model in (*contest.models, BASELINE)}
    with stage("Scoring folds", contest.folds * len(scored)) as advance:
        for fold in range(contest.folds):
            seen = folds.seen_edges(fold)
            for model, scores in scored.items():
                folder = checkpoints / f"{model}-{fold}" if checkpoints else None
                scores.append(score_fold(model, folds, fold, seen, contest, runtime, folder))
                advance(1)
    return _findings(scored, isinstance(folds, ListedFolds))


def score_fold(
    model: str,
    folds: Folds,
    fold: int,
    seen: Adjacency,
    contest: Contest,
    runtime: Runtime,
    checkpoints: UPath | None = None,
) -> Scores:
    saved = checkpoints.with_suffix(".json") if checkpoints else None
    if saved and saved.exists():
        return Scores(**json.loads(saved.read_bytes()))
    missing = folds.missing(fold)
    if model == BASELINE:
        predictor = popularity(seen, len(missing))
    else:
        effort = contest.sweeps, contest.chains
        predictor = fit_model(model, seen, missing, runtime, contest.seed, *effort, checkpoints).predictor()
    trial = folds.trial(fold, predictor, seen)
    scores = score(trial.probabilities, trial.linked, trial.weights)
    if saved and checkpoints:
        saved.parent.mkdir(parents=True, exist_ok=True)
        write_whole(saved, json.dumps(asdict(scores)).encode())
        remove(checkpoints)
    return scores


def popularity(seen: Adjacency, missing: int) -> Predictor:
    """A pair's rate is in proportion to its ends' degrees, each raised by a half so that none is zero."""
    weights = seen.degrees + 0.5
    rows, columns = (weights[side.start : side.stop].sum() for side in (seen.sides[0], seen.sides[-1]))
    in_all = seen.edges * seen.cells / (seen.cells - missing) * (1 if seen.two_sided else 2)
    return BlockPredictor([one_block(weights, in_all / (rows * columns))], poisson=True)


def _findings(scored: dict[str, list[Scores]], listed: bool) -> Findings:
    rows = [
        {"model": model, "fold": fold + 1, **{name: getattr(scores, name) for name in MEASURES}}
        for model, by_fold in scored.items()
        for fold, scores in enumerate(by_fold)
    ]
    precisions = [np.mean([scores.precisions for scores in by_fold], axis=0) for by_fold in scored.values()]
    curves = {
        "model": [model for model in scored for _ in RECALLS],
        "recall": np.tile(RECALLS, len(scored)),
        "precision": np.concatenate(precisions),
    }
    models = {model: _spread(by_fold) for model, by_fold in scored.items()}
    summary = {
        "models": models,
        "best": max(models, key=lambda model: models[model]["auc_pr"]),
        "folds": len(scored[BASELINE]),
        "non_edges": "all" if listed else "sampled",
        "notes": []
        if listed
        else ["The graph has too many cells to score them all, so non-edges were sampled."],
    }
    return Findings({"scores": pa.Table.from_pylist(rows), "curves": pa.table(curves)}, {}, summary)


def _spread(by_fold: list[Scores]) -> dict[str, float]:
    found: dict[str, float] = {}
    for name in MEASURES:
        values = [getattr(scores, name) for scores in by_fold]
        found |= {name: float(np.mean(values)), f"{name}_sd": float(np.std(values, ddof=1))}
    return found
