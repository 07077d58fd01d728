"""Cells as ids and as numbers."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Flags, Floats
from tightknit.errors import InputError
from tightknit.storage.cells import unescape_cells
from tightknit.storage.columns import is_text, text_array, text_buffers, to_arrow, to_numpy

Locate = Callable[[int], str]

_UNKNOWN = r"(?i)^(|na|n/a|#n/a|nan|null|none|<na>|\\n|-|\?|\.)$"
_NO_VALUE = r"^(\\N|#N/A|#NV|#NAME\?|#(REF|VALUE|NULL|NUM|DIV/0)!)$"
_PLAIN = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$|(?i)^[+-]?inf(inity)?$"
_NUMBER = re.compile(r"[+\-−]?([0-9]+([.,][0-9]*)*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_GROUPED = r"^[+-]?[1-9][0-9]{{0,2}}(\{0}[0-9]{{3}})+(\{1}[0-9]*)?$"


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_unknown(cell: str) -> bool:
    return re.match(_UNKNOWN, cell) is not None


def matches(cells: pa.Array, pattern: str) -> Flags:
    return to_numpy(pc.match_substring_regex(cells, pattern))


def plain(cells: pa.Array) -> pa.Array:
    """Cells without dictionary coding, and text in one layout."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    return pc.cast(cells, pa.large_string()) if is_text(cells.type) or cells.type == pa.null() else cells


def canonical_integers(cells: pa.Array) -> pa.Array | None:
    """The cells as int64, if writing those back gives the same text."""
    offsets, content = text_buffers(cells)
    if cells.null_count or not len(content) or content.max() > ord("9") or content.min() < ord("-"):
        return None
    try:
        numbers = pc.cast(cells, pa.int64())
    except pa.ArrowInvalid:
        return None
    first = content[offsets[:-1]]
    odd = np.flatnonzero(first <= ord("0"))
    longer = odd[offsets[odd + 1] - offsets[odd] > 1]
    padded = (first[longer] == ord("0")) | (content[offsets[longer] + 1] == ord("0"))
    return None if padded.any() else numbers


def text_ids(cells: pa.Array, escaped: bool = True) -> pa.Array:
    """Ids from text: int64 if all are canonical integers, and otherwise text."""
    numbers = canonical_integers(cells)
    if numbers is not None:
        return numbers
    return unescape_cells(cells) if escaped else cells


def typed_ids(cells: pa.Array, locate: Locate) -> pa.Array:
    kind = cells.type
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind):
        try:
            return pc.cast(cells, pa.large_string())
        except pa.ArrowInvalid:
            raise InputError(f"{locate(0)} starts ids of raw bytes. Give them as text or integers.") from None
    if getattr(kind, "extension_name", "") == "arrow.uuid":
        return text_array(value and str(value) for value in cells.to_pylist())
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        raise InputError(f"{locate(0)} holds {kind} where an id belongs. Give one id in each cell.")
    if pa.types.is_floating(kind):
        values = to_numpy(cells)
        inexact = np.abs(values) >= 2.0 ** (np.finfo(values.dtype).nmant + 1)
        if inexact.any():
            raise InputError(
                f"{locate(int(inexact.argmax()))} has an id that is too large for its floating-point column, "
                "so different ids may have become one. Load the ids as integers or as text."
            )
    return cells


def is_blank(cells: pa.Array) -> Flags:
    blank = to_numpy(cells.is_null(nan_is_null=True))
    return blank | (np.diff(text_buffers(cells)[0]) == 0) if is_text(cells.type) else blank


def lacks_id(cells: pa.Array) -> Flags:
    """Where a cell is blank, or has what databases and spreadsheets write for a value that is not there."""
    lacking = is_blank(cells)
    if is_text(cells.type):
        offsets, content = text_buffers(cells)
        if len(content):
            first = content.take(offsets[:-1], mode="clip")
            marked = np.flatnonzero(((first == ord("#")) | (first == ord("\\"))) & ~lacking)
            lacking[marked] = matches(cells.take(to_arrow(marked)), _NO_VALUE)
    return lacking


def numbers(cells: pa.Array, decimal: str | None, locate: Locate, what: str, exact: bool = True) -> Floats:
    """The cells as float64, NaN where unknown. Unless `exact`, it only matters which are 0."""
    if not is_text(cells.type) or decimal != "comma":
        try:
            return to_numpy(pc.cast(cells, pa.float64(), safe=False), np.nan)
        except pa.ArrowInvalid:
            pass
        except pa.ArrowNotImplementedError:
            raise InputError(f"{locate(0)} holds {cells.type} as its {what}, and not a number.") from None
    coded = pc.cast(cells, pa.large_string()).dictionary_encode(null_encoding="encode")
    codes = to_numpy(coded.indices)

    def refuse(wrong: Flags, cause: str) -> InputError:
        row = int(wrong[codes].argmax())
        return InputError(f"{locate(row)}: the {what} '{str(cells[row].as_py())[:60]}' {cause}")

    return _spelled_numbers(coded.dictionary, decimal, exact, refuse)[codes]


def _spelled_numbers(
    cells: pa.Array, decimal: str | None, exact: bool, refuse: Callable[[Flags, str], InputError]
) -> Floats:
    for pattern, replacement in (
        (r"^[\s\pZ]+|[\s\pZ]+$", ""),
        ("^−", "-"),
        ("(?i)^true$", "1"),
        ("(?i)^false$", "0"),
        (r"[\pZ'\x{2019}]([0-9]{3})", r"\1"),
    ):
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    known = ~(matches(cells, _UNKNOWN) | to_numpy(cells.is_null()))
    readings = {
        mark: _with_mark(cells, *marks)
        for mark, marks in (("point", ".,"), ("comma", ",."))
        if decimal in (None, mark)
    }
    failures = {mark: known & np.isnan(values) for mark, values in readings.items()}
    fitting = [readings[mark] for mark, failed in failures.items() if not failed.any()]
    if not fitting:
        hopeless = np.logical_and.reduce(list(failures.values()))
        if hopeless.any():
            raise refuse(hopeless, "is not a number. Correct it, or name another column.")
        raise refuse(failures["point"], "has a decimal comma, and other rows have a point. Use one mark.")
    differ = known & (fitting[0] != fitting[-1])
    if exact and differ.any():
        raise refuse(differ, "can be read in two ways. Pass --decimal point or --decimal comma.")
    return fitting[0]


def _with_mark(cells: pa.Array, mark: str, grouping: str) -> Floats:
    grouped = pc.match_substring_regex(cells, _GROUPED.format(grouping, mark))
    bare = pc.if_else(grouped, pc.replace_substring(cells, grouping, ""), cells)
    pointed = pc.replace_substring(bare, mark, ".")
    fits = pc.and_not(pc.match_substring_regex(pointed, _PLAIN), pc.match_substring(bare, grouping))
    values = np.full(len(cells), np.nan)
    values[to_numpy(fits)] = to_numpy(pc.cast(pointed.filter(fits), pa.float64()))
    return values
