"""Times in event logs, as microseconds since 1970 in UTC, and the window that selects among them."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Floats, Ints
from tightknit.errors import InputError
from tightknit.readers.options import ReadOptions
from tightknit.readers.values import Locate, is_unknown, matches
from tightknit.storage.columns import is_text, text_array, to_arrow, to_numpy

NO_TIME = -(2**63)
DAY = 86_400_000_000

_UNITS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
_UNITS |= {"d": 86_400, "day": 86_400, "w": 604_800, "week": 604_800, "y": 31_557_600, "year": 31_557_600}
_NUMERIC_DATE = re.compile(r"(\d\d?)([/.\-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_COUNTED = ("unix", "excel")
_EXCEL_1970, _LEAST_UNIX = 25_569, 1e8
_FORMAT_CURE = "Say how times are written with --time-format, such as %d/%m/%Y."


@dataclass(frozen=True)
class Window:
    length: int | None
    until: int | None

    @classmethod
    def parse(cls, options: ReadOptions) -> "Window | None":
        if options.time is None:
            return None
        length = None
        if options.window is not None:
            found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *([a-z]+?)s?", options.window.strip().lower())
            if not found or found[2] not in _UNITS or not float(found[1]):
                raise InputError(
                    f"--window: '{options.window}' is no length of time. Give one like 90min, 12h, 30d or 8w."
                )
            length = round(float(found[1]) * _UNITS[found[2]] * 1e6)
        return cls(
            length,
            None if options.until is None else moment(options.until, "--until", options.time_format)[1],
        )

    def bounds(self, latest: int) -> tuple[int, int]:
        """A row is inside if its time is after the first of these, and not after the second."""
        until = latest if self.until is None else self.until
        return NO_TIME if self.length is None else max(NO_TIME, until - self.length), until


def moment(text: str, option: str, layout: str | None) -> tuple[int, int]:
    """The first and the last microsecond of a date or time that the user typed, as ISO or like the rows."""
    iso = re.match(r"\d{4}-\d\d-\d\d", text) is not None
    cure = "Write it like 2024-12-31T18:00."
    start = int(read_times(text_array([text]), None if iso else layout, lambda _: option, cure)[0])
    if start == NO_TIME:
        raise InputError(f"{option}: '{text}' is not a time. {cure}")
    counted = not iso and (layout == "unix" or re.fullmatch(r"\d{9,}(\.\d*)?", text))
    return start, start + (DAY - 1) * (":" not in text and start % DAY == 0 and not counted)


def spell_time(time: int) -> str:
    return str(np.datetime64(time, "us").astype("datetime64[s]")).replace("T", " ")


def read_times(cells: pa.Array, layout: str | None, locate: Locate, cure: str = _FORMAT_CURE) -> Ints:
    """NO_TIME marks an empty cell. A time without a zone is in UTC."""
    kind = cells.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _micros(pc.cast(cells, pa.timestamp("us", getattr(kind, "tz", None)), safe=False))
    if not (is_text(kind) or pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        raise InputError(f"{locate(0)} holds {kind} where a time belongs. Name another column.")
    if layout in (None, *_COUNTED) and len(cells):
        for target in (pa.timestamp("us"), pa.timestamp("us", "UTC"), pa.float64())[
            0 if is_text(kind) else 2 :
        ]:
            try:
                pc.cast(cells[:10], target, safe=False)
                typed = pc.cast(cells, target, safe=False)
            except pa.ArrowInvalid:
                continue
            return (
                _from_numbers(to_numpy(typed, np.nan), layout, locate, cure)
                if target == pa.float64()
                else _micros(typed)
            )
    coded = pc.utf8_trim_whitespace(pc.cast(cells, pa.large_string())).dictionary_encode(
        null_encoding="encode"
    )
    codes, texts = to_numpy(coded.indices), coded.dictionary
    known = np.flatnonzero([text is not None and not is_unknown(text) for text in texts.to_pylist()])
    times = np.full(len(texts), NO_TIME)
    if len(known):
        times[known] = _from_text(
            texts.take(to_arrow(known)), layout, lambda at: locate(int((codes == known[at]).argmax())), cure
        )
    return times[codes]


def _micros(times: pa.Array) -> Ints:
    return to_numpy(times.view(pa.int64()), NO_TIME)


def _from_numbers(values: Floats, unit: str | None, locate: Locate, cure: str) -> Ints:
    """Unix times in seconds, or by their size in ms, µs or ns; or dates such as 20241231."""
    known, size = np.isfinite(values), np.abs(values)
    if (size[known] >= 9e18).any():
        raise InputError(
            f"{locate(int((size >= 9e18).argmax()))}: the number is too large for a time. {cure}"
        )
    if unit == "excel":
        values, size = (np.clip(values, 0, 1e6) - _EXCEL_1970) * 86_400, np.zeros(len(values))
    for digits, layout in () if unit else ((1e4, "%Y%m%d"), (1e10, "%Y%m%d%H%M%S")):
        if known.any() and (values[known] >= 1900 * digits).all() and (values[known] < 2200 * digits).all():
            texts = pc.cast(to_arrow(np.where(known, values, values[known][0]).astype(np.int64)), pa.string())
            dates = pc.strptime(texts, layout, "us", error_is_null=True)
            if not dates.null_count:
                return np.where(known, _micros(dates), NO_TIME)
    if unit is None and known.any() and size[known].max() < _LEAST_UNIX:
        row = int(known.argmax())
        raise InputError(
            f"{locate(row)}: the time {values[row]:g} could count seconds, days or years. Pass --time-format "
            "unix for seconds, excel for a spreadsheet's days, or %Y."
        )
    scale = np.select([size < 1e11, size < 1e14, size < 1e17], [1e6, 1e3, 1.0], 1e-3)
    return np.where(known, np.round(np.where(known, values, 0) * scale).astype(np.int64), NO_TIME)


def _from_text(texts: pa.Array, layout: str | None, locate: Locate, cure: str) -> Ints:
    import pandas as pd

    if layout in (None, *_COUNTED):
        if matches(texts, r"^-?\d+([.,]\d*)?$").all():
            return _from_numbers(
                to_numpy(pc.cast(pc.replace_substring(texts, ",", "."), pa.float64())), layout, locate, cure
            )
        layout = None
    cells = texts.to_pylist()
    day_first = layout is None and _day_first(cells, locate, cure)
    iso = matches(texts, r"^\d{4}\D")
    try:
        times = np.full(len(cells), NO_TIME)
        for chosen, first in ((iso, False), (~iso, day_first)):
            parsed = pd.to_datetime(
                np.array(cells, object)[chosen],
                format=layout or "mixed",
                dayfirst=first,
                utc=True,
                errors="coerce",
            )
            times[chosen] = parsed.as_unit("us").asi8
    except (ValueError, re.error) as error:
        raise InputError(
            f"{locate(0)}: the time '{cells[0][:60]}' cannot be read ({error}). {cure}"
        ) from None
    # Without a year, the parser would take today's date.
    wrong = (times == NO_TIME) | (~matches(texts, r"\d{4}|\d\d?[/.\-]\w+[/.\-]\d\d") & (layout is None))
    if wrong.any():
        at = int(wrong.argmax())
        raise InputError(f"{locate(at)}: '{cells[at][:60]}' is not a time. {cure}")
    return times


def _day_first(cells: list[str], locate: Locate, cure: str) -> bool:
    dates = [
        (at, int(found[1]), int(found[3]), found[2])
        for at, cell in enumerate(cells)
        if (found := _NUMERIC_DATE.match(cell))
    ]
    day_first = any(first > 12 or mark == "." for _, first, _, mark in dates)
    month_first = any(second > 12 for _, _, second, _ in dates)
    unclear = [at for at, first, second, _ in dates if first != second]
    if unclear and day_first == month_first:
        raise InputError(
            f"{locate(unclear[0])}: in '{cells[unclear[0]][:60]}', the day or the month could be first. "
            f"{cure}"
        )
    return day_first
