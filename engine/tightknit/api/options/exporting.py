"""The options of `export`."""

from tightknit.api.options.common import OutputOptions


class ExportOptions(OutputOptions):
    table: str | None = None
    """For .csv and .parquet: the table to write, such as groups or changes. Default: members, or scores."""
    members_only: bool = False
    """For .graphml and .gexf: leave out the nodes that are in no group."""
