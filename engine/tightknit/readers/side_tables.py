"""The other tables that users bring: groups of nodes, and pairs of nodes."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
import pyarrow as pa

from tightknit.errors import InputError
from tightknit.readers.chosen_columns import read_columns
from tightknit.readers.formats import names_files
from tightknit.readers.gmt import read_gmt
from tightknit.readers.inputs import Input, input_files
from tightknit.readers.listing import Listing
from tightknit.readers.naming import named_like, squash, two_things, usual_ends
from tightknit.readers.options import ReadOptions
from tightknit.readers.plan import find_ends
from tightknit.readers.python_tables import column_of, library_of
from tightknit.storage.places import is_address

_NODE_NAMES = "node", "nodeid", "vertex(id)?|member(id)?", "id", "name|gene|protein|user(id)?|item(id)?"

_GROUP_NAMES = "group(id)?", "(block|community|cluster|module|modularityclass|class|partition|set)(id)?"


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
        return read_gmt(source)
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


def _membership_columns(listing: Listing) -> dict[str, int]:
    columns = listing.columns
    extras = {
        name: place for name in ("side", "strength") if (place := named_like(columns, name)) is not None
    }
    node, group = named_like(columns, *_NODE_NAMES), named_like(columns, *_GROUP_NAMES)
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
