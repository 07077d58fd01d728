"""Columns that live in folder names, such as date=2024-12-31/, as Spark and Hive write them."""

import re
from collections.abc import Sequence
from functools import partial
from urllib.parse import unquote

import pyarrow as pa

from tightknit.readers.inputs import Input
from tightknit.readers.listing import Listing, Part, Rows
from tightknit.readers.options import ReadOptions
from tightknit.storage.columns import text_array


def add_folder_columns(listing: Listing, file: Input, options: ReadOptions) -> None:
    """Add those that the options ask for, and the file lacks."""
    if file.path is None or not listing.named or listing.fixed:
        return
    naming = options.where, options.time, options.source, options.target
    asked = re.findall(r"\w+", " ".join(str(text) for text in naming if text).casefold())
    pairs = (folder.partition("=") for folder in file.path.parts[:-1])
    found = {
        name: unquote(value)
        for name, sign, value in pairs
        if sign and name.casefold() in asked and name not in listing.columns
    }
    if found:
        values = {
            place: None if value == "__HIVE_DEFAULT_PARTITION__" else value
            for place, value in enumerate(found.values(), len(listing.columns))
        }
        listing.columns = [*listing.columns, *found]
        listing.parts = (partial(_load, part, values) for part in listing.parts)


def _load(part: Part, values: dict[int, str | None], positions: Sequence[int]) -> Rows:
    stored = [place for place in positions if place not in values] or [0]
    rows = part(stored)
    columns = dict(zip(stored, rows.columns, strict=True))
    columns |= {
        place: pa.repeat(text_array([value])[0], len(rows.columns[0])) for place, value in values.items()
    }
    return Rows([columns[place] for place in positions], rows.locate)
