"""The options of `predict`, `recommend` and `evaluate`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from tightknit.api.options.common import AnalysisOptions, Location, OutputOptions, RunOptions, Source


def _distinct(given: Any) -> Any:
    if isinstance(given, str):
        return (given,)
    return [name for at, name in enumerate(given) if name not in given[:at]] if type(given) is list else given


class PredictOptions(OutputOptions, RunOptions):
    out: Location | None = None
    """The file to write the table to: .csv or .parquet."""


class RecommendOptions(PredictOptions):
    top: int = Field(10, ge=1, lt=2**31)
    """How many targets to recommend to each source."""


class EvaluateOptions(AnalysisOptions):
    model: Annotated[tuple[Literal["rib", "irm", "rdirm", "epm"], ...], BeforeValidator(_distinct)] = Field(
        ("rib",), min_length=1
    )
    """A model to score. Give several to compare them on the same folds."""
    folds: int = Field(10, ge=2, le=1000)
    """Into how many parts the cells are cut. Each part is held out once."""
    sweeps: int | None = Field(None, ge=1)
    """Sweeps of each chain, burn-in included. Default: what `fit` would use."""
    chains: int | None = Field(None, ge=1, le=256)
    """Chains for each model and fold. Default: what `fit` would use."""
    missing: Source = None
    """Pairs (source, target) whose value is unknown. They are neither fitted nor scored."""
