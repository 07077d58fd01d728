"""The page of `evaluate`."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tightknit.arrays import Floats
from tightknit.report.fitted import MODEL_NAMES
from tightknit.report.groups import COLOURS, swatch
from tightknit.report.markup import Body, bar, section, table, tag, times
from tightknit.report.payload import rounded
from tightknit.report.pictures import evenly
from tightknit.results.record import Record
from tightknit.wording import counted

BASELINE = "popularity"

_CURVE_POINTS = 500


def ranked_scores(record: Record) -> list[tuple[str, Mapping[str, Any]]]:
    return sorted(record.findings.summary["models"].items(), key=lambda item: -item[1]["auc_pr"])


def curves(record: Record) -> Iterator[tuple[str, Floats, Floats]]:
    """Each model's recall and precision, best model first."""
    points = record.findings.tables["curves"]
    models = np.array(points["model"].to_pylist())
    for model, _ in ranked_scores(record):
        here = np.flatnonzero(models == model)
        here = np.union1d(here[evenly(len(here), _CURVE_POINTS)], here[-1:])
        yield model, points["recall"].to_numpy()[here], points["precision"].to_numpy()[here]


def _verdict(models: list[tuple[str, Mapping[str, Any]]], baseline: float) -> tuple[str, str]:
    """The headline, and what was found. A gap within the spread between folds crowns nobody."""
    best, score, spread = MODEL_NAMES[models[0][0]], models[0][1]["auc_pr"], models[0][1]["auc_pr_sd"]
    headline = f"{best} predicts held-out edges better than popularity"
    found = (
        f"{best} has an average precision of {score:.3g}, against {baseline:.3g} for popularity, which knows "
        "only how many edges each node has."
    )
    if models[1:]:
        second, theirs = MODEL_NAMES[models[1][0]], models[1][1]["auc_pr"]
        found += f" {second} follows with {theirs:.3g}."
        close = score - theirs < spread
        headline = f"{best} and {second} predict about equally well" if close else f"{best} predicts best"
    return (headline if score - baseline > spread else "No model clearly beats popularity"), found


def describe(record: Record) -> Body:
    scores = ranked_scores(record)
    baseline = dict(scores)[BASELINE]["auc_pr"]
    models = [(model, figures) for model, figures in scores if model != BASELINE]
    colour = {model: place for place, (model, _) in enumerate(models)} | {BASELINE: COLOURS}
    headline, found = _verdict(models, baseline)
    folds = counted(record.findings.summary["folds"], "fold")
    assumed = (
        f"The pairs of nodes were cut at random into {folds}. Each model "
        "ranked the pairs of a fold that it had not seen, from the likeliest edge down."
    )
    rows = [
        [
            [swatch(colour[model]), tag("b", MODEL_NAMES[model])],
            [f"{each['auc_pr']:.3g}", bar(each["auc_pr"] / (scores[0][1]["auc_pr"] or 1))],
            f"± {each['auc_pr_sd']:.2g}",
            "baseline" if model == BASELINE else times(each["auc_pr"], baseline),
        ]
        for model, each in scores
    ]
    lines = [
        {
            "name": MODEL_NAMES[model],
            "x": rounded(recall, 4),
            "y": rounded(precision),
            "colour": colour[model],
        }
        for model, recall, precision in curves(record)
    ]
    headers = ("Model", "#Average precision", "#Spread over folds", "#Against popularity")
    meaning = "Average precision (AUC-PR) is 1 if every held-out edge ranks above every pair without one."
    reading = (
        "Going down a model's ranking, recall is the share of the held-out edges found so far, and precision "
        "the share of its guesses that were right. Higher is better."
    )
    sections = [
        section("scores", "The scores", meaning, table(headers, rows)),
        section("curves", "Precision and recall", reading, tag("div.card", tag("div", id="charts"))),
    ]
    chart = {"title": "Precision", "x": "Recall", "lines": lines, "shares": True}
    return Body(headline, assumed, found, sections, {"charts": [chart]})
