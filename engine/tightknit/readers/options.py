"""How to read a graph."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tightknit.declared import Options

Column = Annotated[str | int, Field(union_mode="left_to_right")]
"""A column's name, or its position from 1."""

Format = Literal["text", "parquet", "xlsx", "mtx", "npz", "graphml", "gml", "gexf", "pajek", "metis"]


class ReadOptions(Options):
    usual_sheets: ClassVar[tuple[str, ...]] = ("edges", "edge", "edges?list", "links")

    kind: Literal["undirected", "directed", "bipartite"] | None = None
    """The kind of graph. Default: what the format declares, and otherwise undirected."""
    source: Column | None = None
    """The column where edges start: a name, or a position from 1. Default: found by name, or the first."""
    target: Column | None = None
    """The column where edges end. Default: found by name, or the second."""
    header: bool | None = None
    """Whether the first row names the columns. Default: judged from the rows."""
    value: Column | None = None
    """The column of weights, or 'none'. A weight of 0 is no edge. Default: a column named weight."""
    min_value: float | None = None
    """A row is an edge only if its weight is at least this."""
    where: str | None = Field(None, max_length=10_000)
    """Keep only the rows that meet a condition, such as "status == 'ok' and amount > 10"."""
    time: Column | None = None
    """The column of times, for --window and --until."""
    window: str | None = None
    """Keep only the rows in this last stretch of time, such as 12h, 30d or 8w."""
    until: Annotated[str, BeforeValidator(str)] | None = None
    """The date or time at which the window ends. Default: the latest time in the input."""
    time_format: str | None = None
    """How times are written: unix, excel, or like %d/%m/%Y. Needed only where they are ambiguous."""
    skip_incomplete: bool = False
    """Skip and count the rows that lack an end point, a weight or a time."""
    nodes: Annotated[Any, "source"] = None
    """A table of nodes, with a column of ids and a column of labels to show for them."""
    label: Column | None = None
    """The node table's column, or the nodes' attribute, that holds the labels. Default: found by name."""
    format: Format | None = None
    """The input's format. Default: judged from its name and its first line."""
    matrix: bool | None = None
    """Whether a table is a matrix, with a row and a column for each node. Default: judged from the rows."""
    separator: str | None = None
    """What separates the columns: one character, 'tab' or 'space'. Default: judged from the rows."""
    comments: bool | None = None
    """Whether lines that start with # or % are comments. Default: yes, but stop at one like an edge."""
    quotes: bool = True
    """Whether double quotes enclose cells. With --no-quotes they are part of the text."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark of numbers. Needed only where they could be read in two ways."""
    encoding: str | None = None
    """The text's encoding, such as cp1252 or utf-16. Default: UTF-8."""
    sheet: str | None = None
    """The workbook's sheet. Default: the only one, or the one named edges."""

    @model_validator(mode="after")
    def _window_has_times(self) -> Self:
        limited = self.window is not None or self.until is not None
        if limited and self.time is None:
            raise ValueError("--window and --until need --time, which names the column of times")
        if self.time is not None and not limited:
            raise ValueError("--time needs --window or --until, which say what times to keep")
        return self
