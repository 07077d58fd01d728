"""The other tables that users bring: groups of nodes, and pairs of nodes."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.errors import InputError
from tightknit.graph.names import as_text
from tightknit.readers.formats import file_listings, names_files
from tightknit.readers.inputs import Input, input_files
from tightknit.readers.layout import is_header
from tightknit.readers.listing import Listing
from tightknit.readers.naming import named_like, squash, two_things, usual_ends
from tightknit.readers.objects import column_of, library_of, table_listing
from tightknit.readers.options import ReadOptions
from tightknit.readers.pieces import cast_ids, common_type
from tightknit.readers.plan import find_ends
from tightknit.readers.text import lines
from tightknit.readers.values import is_blank, matches, numbers, plain, text_ids, typed_ids
from tightknit.storage.cells import unescape_cells
from tightknit.storage.columns import text_array, to_arrow
from tightknit.storage.places import is_address

NODE_NAMES = "node", "nodeid", "vertex(id)?|member(id)?", "id", "name|gene|protein|user(id)?|item(id)?"

_GROUP_NAMES = "group(id)?", "(block|community|cluster|module|modularityclass|class|partition|set)(id)?"
_SIDES = {"row": "rows?|sources?", "column": "col(umn)?s?|targets?", "node": "nodes?|"}

Chooser = Callable[[Listing], dict[str, int]]


class _PairOptions(ReadOptions):
    usual_sheets = ("pairs", "missing")


class _GroupOptions(ReadOptions):
    usual_sheets = ("groups", "known", "blocks", "nodes")


def read_pairs(source: Any, reading: Mapping[str, Any] | None = None) -> pa.Table:
    """The columns `source` and `target`, in the order given.

    `reading` is the graph's. Columns that are named as its end points were have those roles, in any order.
    """

    def choose(listing: Listing) -> dict[str, int]:
        names = [squash(name) for name in listing.columns]
        ends = {end: squash((reading or {}).get(end, "")) for end in ("source", "target")}
        if two_things(*ends.values()) and set(ends.values()) <= set(names):
            return {end: names.index(name) for end, name in ends.items()}
        return dict(zip(("source", "target"), find_ends(listing, ReadOptions()), strict=True))

    return read_columns(source, choose, ("source", "target"), _PairOptions())


def read_memberships(source: Any) -> pa.Table:
    """The columns `node` and `group`, with `side` and `strength` where given, in the order given.

    Takes a table, a GMT file, a dict or Series from node to group, or a dict or list of sets of nodes.
    """
    if is_address(source) and Input(input_files(source)[0]).extension == "gmt":
        return _read_gmt(source)
    if isinstance(source, Mapping) and {"node", "group"} <= source.keys():
        return read_columns(source, _membership_columns, ("node", "group"))
    if "pandas" in library_of(source) and source.ndim == 1:
        if len(source) and all(map(_is_collection, source)):
            source = _spread(source.items())
        elif source.name == "node":
            source = {"node": source, "group": source.index}
        else:
            source = {"node": source.index, "group": source}
    elif "pandas" in library_of(source):
        source = source.reset_index([name for name in source.index.names if name and name not in source])
    elif isinstance(source, Mapping):
        if source and all(_is_collection(members) for members in source.values()):
            source = _spread(source.items())
        else:
            source = {"node": list(source), "group": list(source.values())}
    elif not names_files(source) and not hasattr(source, "columns") and isinstance(source, Iterable):
        groups = list(source)
        if not all(map(_is_collection, groups)):
            raise InputError(
                "Give groups as a table, as a dict from node to group, or as a list of sets of nodes."
            )
        if len(groups) > 1 and all(isinstance(group, tuple | list) and len(group) == 2 for group in groups):
            raise InputError(
                "These pairs could be (node, group), or groups of two. Give dict(pairs), or a list of sets."
            )
        source = _spread(enumerate(groups, 1))
    return read_columns(source, _membership_columns, ("node", "group"), _GroupOptions())


def read_columns(
    source: Any, choose: Chooser, required: Sequence[str], options: ReadOptions | None = None
) -> pa.Table:
    """Some columns of a table, under new names. Rows may not leave the `required` ones empty."""
    files = read_each(source, choose, required, options)
    first = files[0][1]
    for listing, table in files:
        if set(table.column_names) != set(first.column_names):
            raise InputError(f"{listing.origin} does not have the columns of the files before it.")
    columns = {}
    for name in first.column_names:
        column = _joined([chunk for _, table in files for chunk in table[name].chunks])
        as_it_is = files[-1][0].typed or name in ("side", "strength")
        columns[name] = column if as_it_is else text_ids(column, escaped=False)
    return pa.table(columns)


def read_each(
    source: Any, choose: Chooser, required: Sequence[str], options: ReadOptions | None = None
) -> list[tuple[Listing, pa.Table]]:
    """The chosen columns of each file that has rows, with the cells of text files still as text."""
    listings = (
        file_listings(source, options or ReadOptions()) if names_files(source) else [table_listing(source)]
    )
    files, origin = [], "the table"
    for listing in listings:
        origin = listing.origin
        columns = _read_listing(listing, choose, required) if listing.columns else {}
        if any(map(len, columns.get(required[0], ()))):
            files.append((listing, pa.table({name: _joined(chunks) for name, chunks in columns.items()})))
    if not files:
        raise InputError(f"{origin} has no rows. Give a table with the columns {' and '.join(required)}.")
    return files


def _joined(chunks: list[pa.Array]) -> pa.Array:
    kind = common_type({chunk.type for chunk in chunks})
    return pa.concat_arrays([cast_ids(chunk, kind) for chunk in chunks])


def _read_listing(listing: Listing, choose: Chooser, required: Sequence[str]) -> dict[str, list[pa.Array]]:
    parts = list(listing.parts)
    if listing.first_row:
        cells, part = listing.first_row
        first_two = list(range(min(2, len(cells))))
        seen = [column for each in parts for column in each(first_two).columns]
        recurring = pc.is_in(text_array(cells[:2]), pa.chunked_array(seen, pa.large_string())).to_pylist()
        cure = f"Put a header above it that names the columns: {', '.join(required)}."
        if is_header(cells[:2], recurring, listing.sample, listing.origin, cure):
            listing.columns = cells
        else:
            parts.insert(0, part)
    chosen = choose(listing)
    columns: dict[str, list[pa.Array]] = {name: [] for name in chosen}
    for part in parts:
        rows = part(list(chosen.values()))
        for name, cells in zip(chosen, map(plain, rows.columns), strict=True):
            if name == "strength":
                cells = to_arrow(np.nan_to_num(numbers(cells, None, rows.locate, name), nan=1.0))
            elif name == "side":
                cells = _sides(cells, rows.locate)
            else:
                cells = typed_ids(cells, rows.locate) if listing.typed else unescape_cells(cells)
            if name in required and (blank := is_blank(cells)).any():
                raise InputError(
                    f"{rows.locate(int(blank.argmax()))} has no {name}. Fill it in, or remove the row."
                )
            columns[name].append(cells)
    return columns


def _sides(cells: pa.Array, locate: Callable[[int], str]) -> pa.Array:
    text = as_text(cells)
    fits = np.array([matches(text, rf"(?i)^\s*({pattern})\s*$") for pattern in _SIDES.values()])
    fits[-1] |= is_blank(text)
    if not fits.any(axis=0).all():
        row = int(fits.any(axis=0).argmin())
        raise InputError(f"{locate(row)} has the side '{text[row]}'. Write row, column or node.")
    return text_array(_SIDES).take(to_arrow(fits.argmax(axis=0)))


def _membership_columns(listing: Listing) -> dict[str, int]:
    columns = listing.columns
    extras = {
        name: place for name in ("side", "strength") if (place := named_like(columns, name)) is not None
    }
    node, group = named_like(columns, *NODE_NAMES), named_like(columns, *_GROUP_NAMES)
    if group is None and usual_ends(columns):
        raise InputError(f"{listing.origin} lists edges. Give a table with the columns node and group.")
    index = [0] if listing.named and not columns[0] and len(columns) > 2 else []
    others = [place for place in range(len(columns)) if place not in (node, group, *extras.values(), *index)]
    if len(others) == (node is None) + (group is None):
        node = others.pop(0) if node is None else node
        group = others.pop(0) if group is None else group
    if node is None or group is None:
        raise InputError(f"{listing.origin} needs the columns node and group. Put those names in its header.")
    return {"node": node, "group": group, **extras}


def _is_collection(members: Any) -> bool:
    return isinstance(members, Set | list | tuple | range | np.ndarray)


def _spread(groups: Iterable[tuple[Any, Any]]) -> dict[str, pa.Array]:
    # A set's order differs from run to run.
    rows = [
        (node, group)
        for group, nodes in groups
        for node in (sorted(nodes, key=repr) if isinstance(nodes, Set) else nodes)
    ]
    return {"node": column_of([node for node, _ in rows]), "group": column_of([group for _, group in rows])}


def _read_gmt(source: Any) -> pa.Table:
    """Each line is a group's name, a description, and its members, with tabs between."""
    nodes, groups, sides, descriptions = [], [], [], []
    for file in map(Input, input_files(source)):
        with file.open() as stream:
            for number, line in lines(stream, None):
                name, *rest = (cell.strip() for cell in line.split("\t"))
                if re.fullmatch(r"\s*(#[^\t]*)?", line):
                    continue
                if not name or not rest:
                    raise InputError(
                        f"{file.name}, line {number:,} is not GMT: a name, a description and members, with "
                        "tabs between."
                    )
                members = [member for member in rest[1:] if member]
                nodes += members
                descriptions += [rest[0] if rest[0] != name else ""] * len(members)
                half = re.fullmatch(r"(group_\d+)_(row|column)s", name)
                groups += [half[1] if half else name] * len(members)
                sides += [half[2] if half else "node"] * len(members)
    if not nodes:
        raise InputError(f"{source} has no groups with members. Check the file.")
    return pa.table(
        {
            "node": text_ids(text_array(nodes), escaped=False),
            "group": text_ids(text_array(groups), escaped=False),
            "description": text_array(descriptions),
            **({"side": text_array(sides)} if set(sides) != {"node"} else {}),
        }
    )
