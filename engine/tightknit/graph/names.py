"""The user's ids for the nodes of one side, in canonical order."""

import ast
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Ints
from tightknit.storage.columns import table_of, text_array, text_buffers, to_arrow, to_numpy
from tightknit.storage.fingerprint import fingerprint


def as_text(ids: pa.Array) -> pa.Array:
    """The text by which ids match across files."""
    return pc.cast(ids, pa.large_string())


@dataclass(frozen=True, eq=False)
class Names:
    ids: pa.Array
    """Distinct and sorted, in the type that they came in."""
    labels: pa.Array | None = None
    """What to show in place of each id; null where a node has no label."""
    literals: pa.Array | None = None
    """Each id's repr, where Arrow cannot hold them (tuples, mixed types). `ids` is their text then."""

    def __len__(self) -> int:
        return len(self.ids)

    def find(self, ids: pa.Array | pa.ChunkedArray) -> Ints:
        """The number of each given id, matched by its text, or -1."""
        same_type = ids.type == self.ids.type
        found = pc.index_in(*((ids, self.ids) if same_type else (as_text(ids), as_text(self.ids))))
        return np.array(to_numpy(found, -1), np.int32)

    def objects(self, numbers: Ints) -> list[Any]:
        """The ids as the Python objects that the user gave."""
        if self.literals is None:
            return list(self.ids.take(to_arrow(numbers)).to_pylist())
        return [ast.literal_eval(text) for text in self.literals.take(to_arrow(numbers)).to_pylist()]

    def shown(self, numbers: Ints) -> list[str]:
        """Each node's label, or else its id."""
        text = as_text(self.ids.take(to_arrow(numbers)))
        if self.labels is not None:
            text = pc.coalesce(as_text(self.labels.take(to_arrow(numbers))), text)
        return list(text.to_pylist())

    def to_table(self) -> pa.Table:
        columns = {"node": self.ids, "label": self.labels, "literal": self.literals}
        return table_of({name: column for name, column in columns.items() if column is not None})

    @classmethod
    def from_table(cls, table: pa.Table) -> "Names":
        columns = {name: table[name].combine_chunks() for name in table.column_names}
        return cls(columns["node"], columns.get("label"), columns.get("literal"))

    @cached_property
    def fingerprint(self) -> str:
        table = self.to_table()
        return fingerprint(
            table.column_names, *(part for column in table.columns for part in _content(column))
        )


def _content(column: pa.ChunkedArray) -> list[Any]:
    """A column's values, free of how Arrow happens to lay them out."""
    values = column.combine_chunks()
    if pa.types.is_integer(values.type):
        return [str(values.type), to_numpy(values)]
    offsets, content = text_buffers(pc.coalesce(as_text(values), text_array([""])[0]))
    return [str(values.type).removeprefix("large_"), np.diff(offsets), content]
