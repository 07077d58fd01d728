"""The top of a table: comments, titles, and whether a row is the header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from tightknit.errors import InputError
from tightknit.readers import limits
from tightknit.readers.dialect import SPACE, Dialect, is_comment
from tightknit.readers.naming import PANDAS_INDEX, WEIGHTS, is_date, is_thing, named_like, squash, usual_ends
from tightknit.readers.options import ReadOptions
from tightknit.readers.values import is_number, is_unknown

Cells = list[str]
Record = tuple[int, Cells]
Verdict = Literal["header", "data", "doubtful"]

_SAMPLE_ROWS = 200
_TITLE_ROWS = 20
_ADDRESS = re.compile(r"\w@\w|://")
_COMPARED = re.compile(r"(?i)(`[^`]+`|[\w$]+)\s*(?:[<>=!]|(?:not\s+)?in\b)")
_SHEET_ERROR = re.compile(r"#([A-Z/0]+[!?]|N/A)")


@dataclass(frozen=True)
class Layout:
    columns: Cells
    start: int
    """The number of the line at which the rows start."""
    sample: list[Cells]
    header: Cells = field(default_factory=list)
    """The header as it was written. It may come again where files were joined."""
    doubtful: Cells | None = None
    """A row just before `start` that may be a header or an edge."""
    titles: int = 0


def find_layout(
    lines: Sequence[str], dialect: Dialect, options: ReadOptions, origin: str, whole: bool
) -> Layout:
    """Judge from the first lines, which may be the `whole` file."""
    numbered = _first_records(lines, dialect, origin, whole)
    rows = [
        (line, cells)
        for line, cells in numbered
        if options.comments is False or not is_comment(lines[line - 1])
    ]
    if not rows:
        if numbered and options.comments is None:
            _check_remarks(numbered, len(numbered[-1][1]), [], origin)
        return Layout([], 1, [])
    # Titles sit at the top, so the later rows count twice.
    body = [cells for _, cells in rows + rows[min(_TITLE_ROWS, len(rows) // 2) :]]
    width = max(Counter(map(len, body)).items(), key=lambda pair: pair[::-1])[0]
    if max(map(len, body)) > limits.COLUMNS:
        raise InputError(
            f"{origin} has more than the limit of {limits.COLUMNS:,} columns. Give an edge list."
        )
    titles = _count_titles(rows, width, options)
    (line, first), below = rows[titles], [cells for _, cells in rows[titles + 1 :]]
    remarks = [record for record in numbered if record[0] < line and record not in rows[:titles]]
    verdict = judge_first_row(first, below, options)
    if verdict == "doubtful" and any(first[width:]):
        verdict = "data"
    commented = _commented_header(remarks[-1][1], dialect, [first, *below], options) if remarks else None
    if commented and (verdict != "header" or (options.header and not usual_ends(first))) and not titles:
        return Layout(commented, line, [first, *below], remarks[-1][1])
    if verdict != "header" and options.comments is None:
        _check_remarks(remarks, width, [first, *below], origin)
    if verdict == "data":
        return Layout([""] * width, line, [first, *below], titles=titles)
    after = next((number for number, _ in numbered if number > line), line + 1 + "".join(first).count("\n"))
    if verdict == "doubtful":
        return Layout([""] * len(first), after, below, doubtful=first, titles=titles)
    # Markdown and psql draw a line below the header.
    if dialect.separator == "|" and below and re.fullmatch(r"[-:+]{3,}", "".join(below[0])):
        after, below = rows[titles + 1][0] + 1, below[1:]
    # R leaves out the name of the column of row names.
    short = (
        bool(below) and all(len(cells) == len(first) + 1 for cells in below) and any(row[-1] for row in below)
    )
    columns = [name.strip(",;") if dialect.separator == SPACE else name for name in first]
    columns[0] = "" if columns[0] == PANDAS_INDEX else columns[0]
    return Layout([""] * short + columns, after, below, first, titles=titles)


def _first_records(lines: Sequence[str], dialect: Dialect, origin: str, whole: bool) -> list[Record]:
    found: list[Record] = []
    comments = next((place for place, line in enumerate(lines) if line.strip() and not is_comment(line)), 0)
    try:
        found += islice(dialect.records(lines, 1, origin), comments + _SAMPLE_ROWS)
    except InputError:
        # The first lines may end inside a quoted cell.
        if whole or len(found) < 2:
            raise
    return found


def _check_remarks(remarks: list[Record], width: int, rows: list[Cells], origin: str) -> None:
    """Above rows without a header, a line like '#python,#java' may be the first edge."""
    numeric = bool(rows) and all(is_number(row[0]) for row in rows)
    for line, cells in remarks:
        glued = cells[0][1:2] not in ("", " ", "%", "#")
        if glued and is_like_edge(cells, width) and (not numeric or _SHEET_ERROR.fullmatch(cells[0])):
            raise comment_or_edge(origin, line)


def is_like_edge(cells: Cells, width: int) -> bool:
    short = cells[0][1:2].isalnum() and len(cells) < width
    return (len(cells) == width or short) and bool(cells[0].strip("#% ")) and sum(map(bool, cells)) > 1


def comment_or_edge(origin: str, line: int) -> InputError:
    return InputError(
        f"{origin}, line {line:,} starts like a comment and is shaped like an edge. Pass --comments to skip "
        "such lines, or --no-comments if ids start with # or %."
    )


def _count_titles(rows: list[Record], width: int, options: ReadOptions) -> int:
    """How many rows stand above the table."""
    table = [cells for _, cells in rows]
    top = [(place, table[place], table[place + 1 :]) for place in range(min(_TITLE_ROWS, len(rows) - 1))]
    misfits = [
        sum(map(bool, cells)) < 2 or any(cells[width:]) or len(cells) < width - 1 for _, cells, _ in top
    ]
    for place, cells, below in top:
        set_apart = place == 0 or all(misfits[:place]) or rows[place][0] > rows[place - 1][0] + 1
        named = _is_named if set_apart and not any(cells[width:]) else _surely_header
        if sum(map(bool, cells)) > 1 and len(cells) >= width - 1 and named(cells, below, options):
            return place
        if not misfits[place] and (all(map(is_number, cells[:2])) or _recurs(cells[:2], below)):
            break
    # Without a known header, a row that starts with a number or names a node is no title.
    for place, cells, below in top:
        # A table of numbers starts at its last row of words.
        wordy = (
            not any(map(is_number, below[0]))
            and sum(map(bool, below[0])) > 1
            and _contrasts(below[0], below[1:])
        )
        like_data = is_number(cells[0]) or _recurs([cell for cell in cells if not is_number(cell)], below)
        if like_data or not (misfits[place] or (wordy and not _contrasts(below[0], [cells]))):
            return place
    return len(top) if width > 1 else 0


def _recurs(cells: Cells, below: list[Cells]) -> bool:
    """Whether a cell is among the ids of other rows."""
    return not {cell for row in below if row[: len(cells)] != cells for cell in row[:2] if cell}.isdisjoint(
        cells
    )


def _is_named(cells: Cells, below: list[Cells], options: ReadOptions) -> bool:
    return _surely_header(cells, below, options) or sum(map(is_thing, cells[:50])) > 1


def _surely_header(cells: Cells, below: list[Cells], options: ReadOptions) -> bool:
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


def _contrasts(first: Cells, below: list[Cells]) -> bool:
    """Whether a word stands above a column of numbers or dates."""
    return any(
        not (is_number(first[place]) or is_date(first[place]) or is_unknown(first[place]))
        for place in _numeric_columns(first, below)
    )


def judge_first_row(first: Cells, below: list[Cells], options: ReadOptions) -> Verdict:
    if options.header is not None:
        return "header" if options.header else "data"
    if _surely_header(first, below, options) or (options.matrix and not is_number(first[0])):
        return "header"
    if not first[0] and sum(map(bool, first)) > 1 and _has_row_labels(first, below):
        return "header"
    agrees = any(is_number(first[place]) or is_date(first[place]) for place in _numeric_columns(first, below))
    if _contrasts(first, below):
        like_ids = agrees or any(map(is_number, first[:2])) or _recurs(first[:2], below)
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


def _commented_header(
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
    wordy = (glued or options.header) and dialect.separator != SPACE and _contrasts(names, below)
    return names if wordy or (options.header and glued) or _is_named(names, below, options) else None
