"""Tables and ids that are Python objects, as Arrow."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from tightknit.errors import InputError
from tightknit.graph.names import Names
from tightknit.readers.listing import Listing, Rows, rows_of, sample_of, table_parts
from tightknit.readers.naming import PANDAS_INDEX
from tightknit.storage.columns import text_array


def library_of(source: Any) -> set[str]:
    """The packages that an object's classes come from, so that none is imported only to test for it."""
    return {kind.__module__.partition(".")[0] for kind in type(source).__mro__}


def table_listing(source: Any) -> Listing:
    """A DataFrame, an Arrow table, a dict of columns, or a list of rows."""
    library, origin = library_of(source), "the table"
    if "networkx" in library and not hasattr(source, "is_directed"):
        # A view of edges is also a mapping, to their attributes.
        source = list(source)
    if "dask" in library and hasattr(source, "to_delayed"):
        parts = (partial(_load_partition, part, number) for number, part in enumerate(source.to_delayed()))
        return Listing("the Dask DataFrame", "", _named(source.columns), parts, typed=True)
    if "pandas" in library and source.ndim == 2:
        origin, table, names = "the DataFrame", _frame_table(source), _named(source.columns)
    elif isinstance(source, Mapping):
        table = _table_of(list(source.values()))
        names = [str(name) for name in source]
    elif hasattr(source, "__arrow_c_stream__") and "pandas" not in library:
        table = source if isinstance(source, pa.Table) else pa.table(source)
        names = table.column_names
    elif isinstance(source, Iterable) and not isinstance(source, str | bytes) and not hasattr(source, "read"):
        table, names = _rows_table(source)
    else:
        raise InputError(
            f"A {type(source).__name__} cannot be read as a graph. Give a path, a DataFrame, a matrix or a "
            "networkx graph."
        )
    return Listing(origin, "", names, table_parts(table, origin), sample_of(table), typed=True)


def python_ids(values: Sequence[Any]) -> Names:
    """Distinct ids in their own type. Where Arrow has none for them, as text beside each one's repr."""
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    kinds = set(map(type, values))
    if kinds <= {str}:
        return Names(text_array(values))
    if len(kinds) == 1:
        try:
            ids = pa.array(values)
            if not pa.types.is_nested(ids.type) and not ids.null_count:
                return Names(ids)
        except (pa.ArrowException, OverflowError):
            pass
    texts, literals = list(map(str, values)), list(map(repr, values))
    if len(set(texts)) < len(texts):
        texts = literals
    if len(set(texts)) < len(set(values)):
        raise InputError(
            "Two nodes are written alike, so results could not tell them apart. Relabel the nodes."
        )
    return Names(
        text_array(texts), literals=text_array(literals) if all(map(_is_literal, literals)) else None
    )


def column_of(values: Any) -> pa.Array:
    """Python values in their own type, or as text where they have several."""
    try:
        column = pa.array(values, from_pandas=True)
        if not pa.types.is_nested(column.type):
            return column
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    import pandas as pd

    return text_array(None if pd.isna(value) is True else str(value) for value in values)


def _is_literal(text: str) -> bool:
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return False
    return True


def _load_partition(partition: Any, number: int, positions: Sequence[int]) -> Rows:
    table = _frame_table(partition.compute(scheduler="sync").iloc[:, list(positions)])
    return rows_of(table.columns, f"partition {number} of the Dask DataFrame, row", 0)


def _named(columns: Any) -> list[str]:
    """Names, unless they are the positions that pandas gives by default."""
    numbered = list(columns) == list(range(len(columns)))
    return ["" if numbered or name == PANDAS_INDEX else name for name in map(str, columns)]


def _frame_table(frame: Any) -> pa.Table:
    return _table_of([frame.iloc[:, place] for place in range(frame.shape[1])])


def _rows_table(source: Any) -> tuple[pa.Table, list[str]]:
    if isinstance(source, np.ndarray):
        names = list(source.dtype.names or [""] * source.shape[1])
        return _table_of([source[name] for name in names] if source.dtype.names else list(source.T)), names
    rows = list(source)
    if not all(isinstance(row, tuple | list | np.ndarray) and len(row) == len(rows[0]) for row in rows):
        raise InputError(
            "Each edge in a list must be a tuple, such as (source, target), and all of one length."
        )
    columns = [list(column) for column in zip(*rows, strict=True)]
    # A pair in Python is an edge by its form, so there is no header to doubt.
    return _table_of(columns), ["source", "target", *[""] * len(columns)][: len(columns)]


def _table_of(columns: list[Any]) -> pa.Table:
    if not all(hasattr(column, "__len__") and len(column) == len(columns[0]) for column in columns):
        raise InputError("The table's columns must be sequences of one length.")
    return pa.table([column_of(column) for column in columns], [str(place) for place in range(len(columns))])
