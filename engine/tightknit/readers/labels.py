"""Give the nodes their labels."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from tightknit.graph.names import Names, as_text


def with_listed_labels(names: tuple[Names, ...], listed: Sequence[tuple[Names, ...]]) -> tuple[Names, ...]:
    """Take the labels and literals from the formats' own lists of nodes. Earlier lists win."""
    done = []
    for side, ours in enumerate(names):
        theirs = [each for sides in listed for each in (sides if len(names) == 1 else sides[-side:][:1])]
        done.append(
            replace(
                ours, labels=_looked_up(ours, theirs, "labels"), literals=_looked_up(ours, theirs, "literals")
            )
        )
    return tuple(done)


def _looked_up(names: Names, lists: Sequence[Names], what: str) -> pa.Array | None:
    found = [
        as_text(getattr(listed, what)).take(pc.index_in(as_text(names.ids), as_text(listed.ids)))
        for listed in lists
        if getattr(listed, what) is not None
    ]
    merged = pc.coalesce(*found) if found else None
    return merged if merged is not None and merged.null_count < len(merged) else None
