"""How lines of delimited text split into cells. This is the definition; Arrow's faster one must agree."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from tightknit.errors import InputError
from tightknit.readers import limits
from tightknit.readers.naming import usual_ends
from tightknit.readers.values import is_number

SPACE = " "
SEPARATORS = {"\t": "tab", "::": "'::'", ";": "semicolon", ",": "comma", "|": "'|'", SPACE: "space"}
MARKERS = ("#", "%")

_WORD = re.compile(r'"((?:[^"]|"")*)"(?![^ \t])|([^ \t]+)')
# networkx ends each line of an edge list with the edge's attributes.
_ATTRIBUTES = re.compile(r"(?m)^([^{\n]*[ \t,;])\{(?:[^\n]*?'weight': (?:np\.\w+\()?([^,})\n]*))?[^\n]*\}$")

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quotes: bool = True
    attributes: bool = False

    def split(self, line: str) -> list[str]:
        if self.separator == SPACE:
            if self.quotes and '"' in line:
                return [(quoted.replace('""', '"') or bare).strip() for quoted, bare in _WORD.findall(line)]
            cells = [cell for cell in line.replace("\t", " ").split(" ") if cell]
            # A lone # after the end points starts a remark.
            return cells[: cells.index("#", 2)] if "#" in line and "#" in cells[2:] else cells
        if self.quotes and '"' in line and len(self.separator) == 1:
            return [cell.strip() for cell in next(self._reader([line], strict=False))]
        return [cell.strip() for cell in line.split(self.separator)]

    def records(self, lines: Sequence[str], first: int, origin: str) -> Iterator[tuple[int, list[str]]]:
        """Each row that holds anything, with its line's number. A quoted cell may span lines."""
        place = 0
        while place < len(lines):
            line, taken = lines[place], 1
            if self.ends_in_quotes(line) and not is_comment(line):
                reader = self._reader((lines[at] + "\n" for at in range(place, len(lines))), strict=True)
                try:
                    cells, taken = [cell.strip() for cell in next(reader)], reader.line_num
                except csv.Error:
                    raise InputError(
                        f"{origin}, line {first + place:,} opens a quote that does not close. Close it, or "
                        "pass --no-quotes if quotes are part of the text."
                    ) from None
            else:
                cells = self.split(line)
            if any(cells):
                yield first + place, cells
            place += taken

    @property
    def spans_lines(self) -> bool:
        return self.quotes and self.separator not in (SPACE, "::")

    def ends_in_quotes(self, line: str) -> bool:
        if '"' not in line or not self.spans_lines:
            return False
        return bool(next(self._reader([line + "\n"], strict=False))[-1].endswith("\n"))

    def _reader(self, lines: Iterator[str] | list[str], strict: bool) -> Any:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)


def is_comment(line: str) -> bool:
    return line.lstrip(" \t").startswith(MARKERS)


def flatten_attributes(text: str) -> str:
    """Put each edge's weight in place of the dictionary that networkx writes."""
    return _ATTRIBUTES.sub(lambda found: found[1] + (found[2] or "1"), text)


def find_dialect(lines: Sequence[str], separator: str | None, quotes: bool) -> Dialect:
    """Judge the separator from the first lines."""
    data = list(islice((line for line in lines if line.strip() and not is_comment(line)), 200))
    data = data or [line for line in lines[:200] if line.strip()]
    attributes = bool(data) and all(re.search(r"[ \t,;]\{('.*)?\}$", line) for line in data)
    if attributes:
        data = [flatten_attributes(line) for line in data]
    return Dialect(_chosen(separator) if separator else _judged(data, quotes), quotes, attributes)


def _chosen(separator: str) -> str:
    known = {name.strip("'"): text for text, name in SEPARATORS.items()} | {"\\t": "\t"}
    found = known.get(separator.lower(), separator)
    if found != "::" and (len(found) != 1 or not found.isascii() or found in '"\r\n\0'):
        raise InputError(f"--separator: '{separator}' is not one ASCII character, 'tab' or 'space'.")
    return found


def _judged(lines: Sequence[str], quotes: bool) -> str:
    scores = {}
    for separator in SEPARATORS:
        rows = [Dialect(separator, quotes).split(line) for line in lines]
        # Titles sit at the top, so the later rows tell most.
        body = rows[min(10, len(rows) // 2) :]
        if 2 * sum(len(row) > 1 for row in body) < len(body):
            continue
        if separator != SPACE and all(_are_numbers(row[0]) for row in body if len(row) > 1):
            continue
        if separator == "\t" and _only_aligned(rows, lines):
            continue
        width, count = max(
            Counter(len(row) for row in rows if len(row) > 1).items(),
            key=lambda pair: pair[1],
            default=(0, 0),
        )
        headed = any(usual_ends(row) for row in rows[:10] if len(row) == width <= 200)
        # The right separator leaves ids that are in both columns. Spaces must split all rows alike.
        shares = not {row[0] for row in rows}.isdisjoint(row[1] for row in rows if len(row) > 1 and row[1])
        if separator == SPACE:
            regular = count == len(rows) > 0
            headed, shares = headed and regular, regular and (shares or _within_ids(rows))
        scores[separator] = (headed, shares or separator == "\t", separator != SPACE, count)
    return max(scores, key=scores.__getitem__) if scores else _any_separator(lines)


def _within_ids(rows: list[list[str]]) -> bool:
    """Whether | or :: is a part of both ids in every row, as in sp|P04637|P53 or an IPv6 address."""
    return any(
        all(row[0].strip(mark).count(mark) == row[1].count(mark) > 0 for row in rows) for mark in ("|", "::")
    )


def _only_aligned(rows: list[list[str]], lines: Sequence[str]) -> bool:
    """Whether tabs merely line up words, of which each row has equally many."""
    counts = {len(line.split()) for line in lines}
    ragged = len(set(map(len, rows))) > 1 or not any(row[1] for row in rows if len(row) > 1)
    return len(counts) == 1 and min(counts) > 1 and ragged and not any('"' in line for line in lines)


def _any_separator(lines: Sequence[str]) -> str:
    return next((separator for line in lines for separator in SEPARATORS if separator in line), SPACE)


def _are_numbers(cell: str) -> bool:
    """Whether a cell is several numbers with spaces between them, and so was not split."""
    words = cell.split()
    return len(words) > 1 and all(map(is_number, words))
