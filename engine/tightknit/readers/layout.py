"""The top of a table: its comments and titles, its header, and where its rows start."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from tightknit.errors import InputError
from tightknit.readers import limits
from tightknit.readers.dialect import SPACE, Dialect, is_comment
from tightknit.readers.headers import (
    Cells,
    commented_header,
    contrasts,
    is_named,
    judge_first_row,
    recurs_below,
    surely_header,
)
from tightknit.readers.naming import PANDAS_INDEX, usual_ends
from tightknit.readers.options import ReadOptions
from tightknit.readers.values import is_number

Record = tuple[int, Cells]

_SAMPLE_ROWS = 200
_TITLE_ROWS = 20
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
    commented = commented_header(remarks[-1][1], dialect, [first, *below], options) if remarks else None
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
        named = is_named if set_apart and not any(cells[width:]) else surely_header
        if sum(map(bool, cells)) > 1 and len(cells) >= width - 1 and named(cells, below, options):
            return place
        if not misfits[place] and (all(map(is_number, cells[:2])) or recurs_below(cells[:2], below)):
            break
    # Without a known header, a row that starts with a number or names a node is no title.
    for place, cells, below in top:
        # A table of numbers starts at its last row of words.
        wordy = (
            not any(map(is_number, below[0]))
            and sum(map(bool, below[0])) > 1
            and contrasts(below[0], below[1:])
        )
        like_data = is_number(cells[0]) or recurs_below(
            [cell for cell in cells if not is_number(cell)], below
        )
        if like_data or not (misfits[place] or (wordy and not contrasts(below[0], [cells]))):
            return place
    return len(top) if width > 1 else 0
