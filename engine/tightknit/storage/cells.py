"""Cells that a spreadsheet would run as formulas: escaped in each CSV we write, restored when it is read."""

import pyarrow as pa
import pyarrow.compute as pc

# Cells that start with apostrophes get one more too, so that the reversal is exact.
_RISKY = r"'* *[=+\-@\t\r]"
# A spreadsheet that expects semicolons ignores our quotes, and starts a cell at each one and each line.
_BREAK, _RISKY_INSIDE = r"([;\r\n])", r"""('*[ "]*[=+\-@])"""
_NEGATIVE_NUMBER = r"^'*-[0-9]+(\.[0-9]+)?$"


def escape_cells(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before text that starts like a formula. Negative numbers need none."""
    cells = pc.replace_substring_regex(cells, _BREAK + _RISKY_INSIDE, r"\1'\2")
    return _replace(cells, f"^({_RISKY})", r"'\1")


def unescape_cells(cells: pa.Array) -> pa.Array:
    """Undo `escape_cells`."""
    if not pc.any(pc.match_substring(cells, "'")).as_py():
        return cells
    cells = pc.replace_substring_regex(cells, f"{_BREAK}'{_RISKY_INSIDE}", r"\1\2")
    return _replace(cells, f"^'({_RISKY})", r"\1")


def _replace(cells: pa.Array, pattern: str, replacement: str) -> pa.Array:
    replaced = pc.replace_substring_regex(cells, pattern, replacement, max_replacements=1)
    return pc.if_else(pc.match_substring_regex(cells, _NEGATIVE_NUMBER), cells, replaced)
