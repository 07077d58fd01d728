"""An Excel sheet. It is read as the text that it would be saved as, so titles and headers go the same way."""

import csv
import io
import re
import zipfile
import zlib
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook

from tightknit.errors import InputError
from tightknit.readers import limits
from tightknit.readers.delimited import read_delimited
from tightknit.readers.inputs import Stream
from tightknit.readers.listing import Listing
from tightknit.readers.naming import named_like
from tightknit.readers.options import ReadOptions
from tightknit.readers.text import Block

# The attribute r, as in r="B7". The pattern starts with a plain letter, which is much faster to search for.
_REFERENCE = rb"""r(?<=\sr)\s*=\s*["']"""
_EXACT_DIGITS = 1e15


def read_workbook(stream: Stream, options: ReadOptions) -> Listing:
    try:
        content = stream.seekable()
        _check_size(content, stream.name)
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        name = _sheet_name(book, stream.name, options)
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows, above = sheet.to_python(), (sheet.start or (0, 0))[0]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise InputError(
            f"{stream.name} is damaged, or no .xlsx workbook ({error}). Save it again."
        ) from None
    # A title may start further left than its table.
    body = rows[min(20, len(rows) // 2) :]
    margin = min(
        (
            next(at for at, cell in enumerate(row) if cell != "")
            for row in body
            if any(cell != "" for cell in row)
        ),
        default=0,
    )
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_as_text(cell) for cell in row[margin:]] for row in rows)
    block = Block(b"\n" * above + text.getvalue().encode(), 1)
    as_saved = options.model_copy(update={"separator": ",", "quotes": True})
    listing = read_delimited(iter([block]), stream.name, as_saved)
    listing.format = f"sheet {name}"
    return listing


def _as_text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        # Excel keeps 15 digits. A longer number may be a rounded id, so it is not spelled as an exact one.
        return str(int(cell)) if abs(cell) < _EXACT_DIGITS else f"{cell:.15e}"
    return str(cell).replace("\r", "\n")


def _sheet_name(book: Any, origin: str, options: ReadOptions) -> str:
    asked = options.sheet
    names: list[str] = book.sheet_names
    if asked is not None:
        fitting = [name for name in names if name.casefold() == asked.casefold()]
    elif (place := named_like(names, *options.usual_sheets)) is not None:
        fitting = [names[place]]
    else:
        fitting = (
            names
            if len(names) == 1
            else [name for name in names if book.get_sheet_by_name(name, load_merged_cells=False).width > 1]
            or names[:1]
        )
    if len(fitting) != 1:
        raise InputError(
            f"{origin} has the sheets {', '.join(names[:20])}. "
            f"Call the right one '{options.usual_sheets[0]}'. The graph's can also be picked with --sheet."
        )
    return fitting[0]


def _check_size(content: BinaryIO, origin: str) -> None:
    """A sheet is loaded as a full rectangle, so one far cell would take all memory."""
    with zipfile.ZipFile(content) as archive:
        too_large = sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES
        too_large = too_large or any(_too_far(archive.read(name)) for name in archive.namelist())
    if too_large:
        raise InputError(
            f"{origin} is past the limit for workbooks: {limits.SHEET_CELLS:,} cells from A1 to a sheet's "
            f"last, and {limits.WORKBOOK_BYTES >> 20} MB unpacked. Save the sheet as CSV."
        )


def _too_far(sheet: bytes) -> bool:
    columns = {
        letters.upper() for letters in set(re.findall(_REFERENCE + rb"([A-Za-z]{1,9})[A-Za-z]*+[0-9]", sheet))
    }
    last = max(columns, key=lambda letters: (len(letters), letters), default=b"A")
    width = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(last[::-1]))
    height = limits.SHEET_CELLS // width
    long_rows = re.finditer(_REFERENCE + rb"[A-Za-z]*+0*+([0-9]{%d,30})" % len(str(height)), sheet)
    return any(int(row[1]) > height for row in long_rows)
