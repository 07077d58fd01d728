"""Options that several verbs share."""

import os
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from tightknit.declared import Options
from tightknit.readers.options import ReadOptions

Location = Annotated[str, BeforeValidator(lambda given: _as_text(given))]
"""A path or URL."""

Source = Annotated[Any, "source"]
"""An input: a path or URL, or in Python also the object itself. The fingerprint covers its content."""


def _as_text(given: Any) -> Any:
    return str(given) if isinstance(given, os.PathLike) or hasattr(given, "fs") else given


class RunOptions(Options):
    """How and where to compute. Only the seed bears on the result."""

    seed: int = Field(0, ge=0, lt=2**63)
    """The seed of all random choices."""
    cluster: Any = None
    """A Dask scheduler's address, a profile (.toml), or "local". Default: Dask's setting, else local."""
    workers: int | None = Field(None, ge=1, le=4096)
    """How many threads, or cluster workers, to use. Default: all cores."""
    scratch: Location | None = None
    """Where temporary stores go. On a cluster, a folder that every worker sees."""
    quiet: bool = False
    """Show no progress and no notes."""


class GraphOptions(RunOptions, ReadOptions):
    """For every verb that takes a graph."""


class OutputOptions(Options):
    replace: bool = False
    """Replace a different output of tightknit's that is already there."""


class AnalysisOptions(OutputOptions, GraphOptions):
    """For every verb that turns a graph into a result folder."""

    out: Location | None = None
    """The folder to write the result to."""

    def settings(self) -> dict[str, Any]:
        """The seed and the verb's own options as JSON, inputs left out."""
        own = type(self).model_fields.keys() - AnalysisOptions.model_fields.keys() - set(self.sources())
        return self.model_dump(mode="json", include={"seed", *own})


class GroupingOptions(AnalysisOptions):
    """For the verbs that find groups."""

    previous: Source = None
    """An earlier result: keep its group ids, start from its groups, and say what changed."""
    ledger: Source = None
    """The result computed last, where that is not the previous one: its group ids are not reused."""


class IngestOptions(OutputOptions, GraphOptions):
    pass
