"""GMT, in which gene sets are published."""

import re
from typing import Any

import pyarrow as pa

from tightknit.errors import InputError
from tightknit.readers.inputs import Input, input_files
from tightknit.readers.text import lines
from tightknit.readers.values import text_ids
from tightknit.storage.columns import text_array


def read_gmt(source: Any) -> pa.Table:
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
