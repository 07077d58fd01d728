"""The options of `mine`."""

from numbers import Integral, Real
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from tightknit.api.options.beliefs import BeliefOptions
from tightknit.api.options.common import GroupingOptions


def _as_texts(given: Any) -> tuple[str, ...]:
    """Ids match by their text. A tuple is one id, as networkx has them; other collections hold several."""
    several = hasattr(given, "__iter__") and not isinstance(given, str | tuple)
    return tuple(map(_as_text, given if several else [given]))


def _as_text(node: Any) -> str:
    """pandas turns a column of integers into floats at the first gap, so 3.0 is the node 3."""
    whole = isinstance(node, Real) and not isinstance(node, Integral) and float(node).is_integer()
    return str(int(float(node)) if whole else node)


class MineOptions(BeliefOptions, GroupingOptions):
    top: int | None = Field(None, ge=1, le=100_000)
    """Report this many groups, significant or not. Default: the significant ones, 100 at most."""
    cliques: bool = False
    """Look only for groups in which every pair is linked."""
    around: Annotated[list[str], BeforeValidator(_as_texts)] | None = Field(None, min_length=1)
    """Look only for groups that hold this node. Give it again for more nodes."""
    exact: bool = False
    """Prove each group the best by branch and bound. For small graphs."""
    time_limit: float = Field(60.0, gt=0)
    """Seconds that --exact may take in all."""

    @model_validator(mode="after")
    def _one_way_to_search(self) -> Self:
        ways = {"--exact": self.exact, "--around": self.around, "--previous": self.previous is not None}
        if len(asked := [name for name, given in ways.items() if given]) > 1:
            raise ValueError(f"{' and '.join(asked)} each decide how to search. Leave one out")
        return self
