"""Tell a file's format, and hand it to that format's reader."""

import importlib
import re
from collections.abc import Iterator
from typing import Any

from tightknit.errors import InputError
from tightknit.readers.delimited import read_delimited
from tightknit.readers.inputs import STANDARD_INPUT, Input, Stream, input_files
from tightknit.readers.listing import Listing
from tightknit.readers.options import ReadOptions
from tightknit.readers.partitioned import add_folder_columns
from tightknit.readers.room import Room
from tightknit.readers.text import blocks
from tightknit.storage.places import is_address

_READERS = {
    "parquet": "parquet.read_parquet",
    "xlsx": "workbook.read_workbook",
    "mtx": "market.read_market",
    "npz": "npz.read_npz",
    "graphml": "xml_graphs.read_xml",
    "gexf": "xml_graphs.read_xml",
    "gml": "gml.read_gml",
    "pajek": "pajek.read_pajek",
    "metis": "metis.read_metis",
}
_EXTENSIONS = {name: name for name in _READERS} | {
    "pq": "parquet",
    "xlsm": "xlsx",
    "graph": "metis",
    "paj": "pajek",
}
# These go by the first bytes, since their extensions are also used for plain edge lists.
_OPENINGS = {
    "parquet": rb"PAR1\x15",
    "mtx": rb"%+ ?MatrixMarket",
    "pajek": rb"(\s*%[^\r\n]*[\r\n])*+\s*\*(vertices|network)\b",
    "graphml": rb"\s*<(\?xml|graphml|gexf|!--|!DOCTYPE)",
    "gml": rb"(\s*(#[^\n]*\n|(Creator|Version)\b[^\n]*\n))*+\s*graph\s*\[",
}
_NOT_READ = {
    "tar": "is an archive. Unpack it, and give the file of edges",
    "tgz": "is an archive. Unpack it, and give the file of edges",
    **dict.fromkeys(
        ("xls", "ods", "xlsb"), "is a kind of workbook that is not read. Save it as .xlsx or CSV"
    ),
    **dict.fromkeys(
        ("json", "jsonl", "dot", "gv", "adjlist", "sif", "gdf", "dl", "pkl", "mat", "npy"),
        "is in a format that is not read. Export it as an edge list or GraphML, or pass --format text if it "
        "is one",
    ),
}


def names_files(source: Any) -> bool:
    return is_address(source) or (
        isinstance(source, list | tuple) and bool(source) and all(map(is_address, source))
    )


def file_listings(source: Any, options: ReadOptions) -> Iterator[Listing]:
    """A listing for each file. Its parts must be taken before the next listing is."""
    addresses = [source] if is_address(source) else list(source)
    piped = [Input(None)] if STANDARD_INPUT in addresses else []
    first = None
    for file in [*map(Input, input_files([each for each in addresses if each != STANDARD_INPUT])), *piped]:
        with file.open() as stream:
            name = options.format or _format_of(stream)
            if name == "text":
                listing = read_delimited(blocks(stream, options.encoding), stream.name, options, first)
            else:
                stream.room = None if name == "mtx" else Room()
                module, function = _READERS[name].split(".")
                listing = getattr(importlib.import_module(f"tightknit.readers.{module}"), function)(
                    stream, options
                )
            add_folder_columns(listing, file, options)
            first = first or (listing if listing.columns else None)
            yield listing


def _format_of(stream: Stream) -> str:
    opening, extension = stream.peek(1 << 16).removeprefix("\ufeff".encode()), stream.source.extension
    for name, pattern in _OPENINGS.items():
        if re.match(pattern, opening, re.IGNORECASE):
            return name
    if extension in _NOT_READ:
        raise InputError(f"{stream.name} {_NOT_READ[extension]}.")
    return _EXTENSIONS.get(extension, "text") if opening else "text"
