"""Whether a row of text is a table's header, judged by its words and by the rows below it."""

import re
from collections.abc import Sequence
from typing import Literal

from tightknit.errors import InputError
from tightknit.readers.dialect import SPACE, Dialect
from tightknit.readers.naming import WEIGHTS, is_date, is_thing, named_like, squash, usual_ends
from tightknit.readers.options import ReadOptions
from tightknit.readers.values import is_number, is_unknown

Cells = list[str]
Verdict = Literal["header", "data", "doubtful"]
_ADDRESS = re.compile(r"\w@\w|://")
_COMPARED = re.compile(r"(?i)(`[^`]+`|[\w$]+)\s*(?:[<>=!]|(?:not\s+)?in\b)")


def recurs_below(cells: Cells, below: list[Cells]) -> bool:
    """Whether a cell is among the ids of other rows."""
    return not {cell for row in below if row[: len(cells)] != cells for cell in row[:2] if cell}.isdisjoint(
        cells
    )


def is_named(cells: Cells, below: list[Cells], options: ReadOptions) -> bool:
    return surely_header(cells, below, options) or sum(map(is_thing, cells[:50])) > 1


def surely_header(cells: Cells, below: list[Cells], options: ReadOptions) -> bool:
    asked = [
        name for name in (options.source, options.target, options.value, options.time) if name is not None
    ]
    asked += _COMPARED.findall(options.where or "")[:1]
    names = {squash(str(name)) for name in asked if not str(name).lstrip("$").isdigit()} - {"none"}
    if names and names <= set(map(squash, cells)):
        return True
    ends = usual_ends(cells)
    return ends is not None and not _shaped_alike(cells[ends[0]], below, ends[0])


def _shaped_alike(cell: str, below: list[Cells], place: int) -> bool:
    """Whether the cell has digits, and differs only in those from a cell below it."""
    shape = re.sub(r"\d+", "0", cell)
    return "0" in shape and any(re.sub(r"\d+", "0", row[place]) == shape for row in below if len(row) > place)


def _numeric_columns(first: Cells, below: list[Cells]) -> list[int]:
    def numeric(place: int) -> bool:
        cells = [
            row[place] for row in below if len(row) > place and row != first and not is_unknown(row[place])
        ]
        return bool(cells) and all(is_number(cell) or is_date(cell) for cell in cells)

    return [place for place in range(min(len(first), 50)) if numeric(place)]


def contrasts(first: Cells, below: list[Cells]) -> bool:
    """Whether a word stands above a column of numbers or dates."""
    return any(
        not (is_number(first[place]) or is_date(first[place]) or is_unknown(first[place]))
        for place in _numeric_columns(first, below)
    )


def judge_first_row(first: Cells, below: list[Cells], options: ReadOptions) -> Verdict:
    if options.header is not None:
        return "header" if options.header else "data"
    if surely_header(first, below, options) or (options.matrix and not is_number(first[0])):
        return "header"
    if not first[0] and sum(map(bool, first)) > 1 and _has_row_labels(first, below):
        return "header"
    agrees = any(is_number(first[place]) or is_date(first[place]) for place in _numeric_columns(first, below))
    if contrasts(first, below):
        like_ids = agrees or any(map(is_number, first[:2])) or recurs_below(first[:2], below)
        return "doubtful" if like_ids and named_like(first, WEIGHTS) is None else "header"
    if below and all(len(row) == len(first) + 1 for row in below) and not agrees:
        return "header"
    if (
        agrees
        or any(map(is_number, first[:2]))
        or len(first) < 2
        or not all(first[:2])
        or _ADDRESS.search(first[0])
    ):
        return "data"
    if all(map(is_thing, first[:2])) or usual_ends(first):
        return "doubtful"
    others = [row for row in below if row != first]
    recurs = any(cell == row[place] for row in others for place, cell in enumerate(first[: len(row)]) if cell)
    return (
        "data"
        if recurs or any(_shaped_alike(first[place], others, place) for place in (0, -1))
        else "doubtful"
    )


def _has_row_labels(first: Cells, below: list[Cells]) -> bool:
    """Whether an empty first cell is the corner of a matrix, or of a table saved with its row numbers."""
    labels = [row[0] for row in below]
    distinct = len(set(labels)) == len(labels) and all(labels)
    words = sum(not is_number(cell) and not is_unknown(cell) for row in below[:20] for cell in row[1:50])
    if 2 * words < len(below[:20]):
        return distinct or not any(map(is_number, first))
    return (distinct and all(map(is_number, labels))) or len(first) > 10 or sum(map(is_thing, first)) > 1


def is_header(cells: Cells, recurring: Sequence[bool], below: list[Cells], origin: str, cure: str) -> bool:
    """Settle a doubtful first row, given which of its two ids recur below."""
    things = [
        is_thing(cell.rstrip("12")) and not _shaped_alike(cell, below, place)
        for place, cell in enumerate(cells)
    ]
    if all(recurring) or (any(recurring) and not all(things)):
        return False
    if not any(recurring) and (any(things) or _unlike(cells, below)):
        return True
    raise InputError(f"The first row of {origin} ({', '.join(cells)[:80]}) could be a header or data. {cure}")


def _unlike(cells: Cells, below: list[Cells]) -> bool:
    """Whether the cells are plain words, above a column whose every id has a digit, an @ or a dot."""
    if not all(re.fullmatch(r"([^\W\d]| )+[12]?", cell) for cell in cells) or len(below) < 3:
        return False
    return any(
        all(re.search(r"[\d@.]", "".join(row[place : place + 1])) for row in below) for place in (0, 1)
    )


def commented_header(
    cells: Cells, dialect: Dialect, below: list[Cells], options: ReadOptions
) -> Cells | None:
    """The names in a last comment such as '# FromNodeId ToNodeId' or '#node1 node2'."""
    if options.header is False:
        return None
    glued = cells[0][1:2].isalpha()
    names = [cells[0].lstrip("#% "), *cells[1:]] if cells[0].strip("#% ") else cells[1:]
    if len(names) != len(below[0]):
        names = " ".join(names).replace(",", " ").split()
    if len(names) != len(below[0]) or len(names) < 2 or any(map(is_number, names)):
        return None
    wordy = (glued or options.header) and dialect.separator != SPACE and contrasts(names, below)
    return names if wordy or (options.header and glued) or is_named(names, below, options) else None
