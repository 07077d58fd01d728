"""The verb `evaluate`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from upath import UPath

from tightknit.api.analysis import analysing
from tightknit.api.missing import with_missing
from tightknit.api.options.predicting import EvaluateOptions
from tightknit.api.result import Result
from tightknit.graph.graph import GraphData
from tightknit.prediction.evaluating import Contest, evaluate_models
from tightknit.results.record import Findings

if TYPE_CHECKING:
    import pandas as pd


class EvaluateResult(Result):
    """How well each model predicted held-out cells. `summary["models"]` has the means over the folds."""

    @property
    def scores(self) -> "pd.DataFrame":
        """AUC-PR, AUC-ROC and the log-likelihood a cell, for each model and fold."""
        return self.table("scores")

    @property
    def curves(self) -> "pd.DataFrame":
        """Each model's precision at each recall, averaged over the folds."""
        return self.table("curves")


def evaluate(graph: Any, /, **options: Any) -> EvaluateResult:
    """Compare models by cross-validation, on the same folds, beside a baseline that knows only degrees.

    The options are those of `tightknit evaluate`. With `out`, the result is also written there.

    >>> import networkx as nx, tightknit as tk
    >>> result = tk.evaluate(nx.ring_of_cliques(3, 8), model="epm", folds=3, sweeps=100, quiet=True)
    >>> result.summary["best"]
    'epm'
    """
    chosen = EvaluateOptions.parse(options)
    contest = Contest(chosen.model, chosen.folds, chosen.seed, chosen.sweeps, chosen.chains)
    with analysing("evaluate", graph, chosen) as analysis:

        def compute(carried: GraphData, checkpoints: UPath | None) -> Findings:
            return evaluate_models(carried, contest, analysis.session.runtime, checkpoints)

        data = with_missing(analysis.graph, chosen.missing)
        return EvaluateResult(replace(analysis, graph=data).produce(compute))
