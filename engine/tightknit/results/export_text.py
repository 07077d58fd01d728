"""Lines of text built a column at a time, and the groups as a GMT file."""

from typing import BinaryIO, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from tightknit.errors import InputError
from tightknit.graph.names import as_text

Part: TypeAlias = str | pa.Array | pa.ChunkedArray


def joined(*parts: Part) -> pa.Array:
    """The parts end to end, row by row. A row with a null is null."""
    columns = [pa.scalar(p, pa.large_string()) if isinstance(p, str) else as_text(p) for p in (*parts, "")]
    text = pc.binary_join_element_wise(*columns)
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def write_lines(stream: BinaryIO, *parts: Part) -> None:
    lines = joined(*parts, "\n")
    whole = pa.LargeListArray.from_arrays([0, len(lines)], lines)
    stream.write(pc.binary_join(whole, pa.scalar("", pa.large_string()))[0].as_buffer())


def refuse_any(text: pa.Array | pa.ChunkedArray, pattern: str, cause: str) -> None:
    """An id that a format would alter is refused."""
    if len(unfit := text.filter(pc.match_substring_regex(text, pattern))):
        raise InputError(f"The name {unfit[0].as_py()!r} cannot be written: {cause}. Export to .csv instead.")


def write_gmt(groups: pa.Table, members: pa.Table, stream: BinaryIO) -> None:
    """A line for each group, or for each side of one: a name, a description, and the members' ids."""
    nodes = as_text(members["node"])
    refuse_any(nodes, r"[\t\r\n]", "GMT has no way to hold a tab or a line break")
    sets = pa.table({"group": members["group"], "side": members["side"], "node": nodes})
    sets = sets.group_by(["group", "side"], use_threads=False).aggregate([("node", "list")])
    sets = sets.append_column("rank", groups["rank"].take(pc.index_in(sets["group"], groups["group"])))
    sets = sets.sort_by([("rank", "ascending"), ("side", "descending")])
    suffix = pc.if_else(pc.equal(sets["side"], "node"), "", joined("_", sets["side"], "s"))
    listed = pc.binary_join(sets["node_list"], pa.scalar("\t", pa.large_string()))
    write_lines(stream, "group_", sets["group"], suffix, "\trank ", sets["rank"], "\t", listed)
