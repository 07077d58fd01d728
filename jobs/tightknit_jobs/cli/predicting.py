"""The commands `predict`, `recommend` and `evaluate`."""

from typing import TYPE_CHECKING, Any

import click

import tightknit as tk
from tightknit.api.options.predicting import EvaluateOptions, PredictOptions, RecommendOptions
from tightknit.wording import counted
from tightknit_jobs.cli.options import declared, given
from tightknit_jobs.cli.printing import print_json, print_line, print_table, print_whereabouts

if TYPE_CHECKING:
    from tightknit.api.predict import Predictions

_ROWS_SHOWN = 20


@click.command()
@click.argument("result")
@click.argument("pairs")
@declared(PredictOptions)
def predict(result: str, pairs: str, as_json: bool, **options: Any) -> None:
    """Give each listed pair its probability of an edge."""
    from tightknit.api.predict import predicted

    _show(predicted(result, pairs, given(options)), as_json)


@click.command()
@click.argument("result")
@declared(RecommendOptions)
def recommend(result: str, as_json: bool, **options: Any) -> None:
    """List each source's most likely new targets."""
    from tightknit.api.predict import recommended

    _show(recommended(result, given(options)), as_json)


@click.command()
@click.argument("graph")
@declared(EvaluateOptions)
def evaluate(graph: str, as_json: bool, **options: Any) -> None:
    """Compare models on held-out cells."""
    result = tk.evaluate(graph, **given(options))
    summary = result.summary
    if as_json:
        print_json(summary)
        return
    measures = ("auc_pr", "auc_roc", "log_likelihood")
    rows = [
        [model, *(f"{scores[name]:#.3g} ± {scores[f'{name}_sd']:.2g}" for name in measures)]
        for model, scores in summary["models"].items()
    ]
    print_table(("model", "AUC-PR", "AUC-ROC", "log-likelihood a cell"), rows)
    print_line(
        f"Means ± standard deviations over {summary['folds']} folds. Best by AUC-PR: {summary['best']}."
    )
    print_whereabouts(result.path)


def _show(predictions: "Predictions", as_json: bool) -> None:
    """Without a file to go to, JSON has every row and the terminal the first few."""
    table, count = predictions.table, counted(len(predictions.table), "row")
    if as_json:
        print_json({**predictions.summary, **({} if predictions.out else {"pairs": table.to_pylist()})})
    elif predictions.out:
        print_line(f"{count} in {predictions.out}")
    else:
        rows = [list(row.values()) for row in table[:_ROWS_SHOWN].to_pylist()]
        print_table(table.column_names, [[str(source), str(target), *rest] for source, target, *rest in rows])
        if len(table) > len(rows):
            print_line(f"{count}; the first {len(rows)} are shown. Pass --out FILE to keep them all.")
