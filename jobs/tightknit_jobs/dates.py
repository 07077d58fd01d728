"""Dates in a job's paths: {date}, {date-1} for the day before, {date:%Y/%m/%d} for another format."""

import re
from datetime import date, timedelta

from tightknit.errors import InputError

_PLACEHOLDER = re.compile(r"\{date(?P<days>[+-]\d{1,4})?(?::(?P<format>[^{}]+))?\}")


def has_date(text: str) -> bool:
    return _PLACEHOLDER.search(text) is not None


def fill_date(text: str, day: date) -> str:
    def spell(found: re.Match[str]) -> str:
        return (day + timedelta(int(found["days"] or 0))).strftime(found["format"] or "%Y-%m-%d")

    return _PLACEHOLDER.sub(spell, text)


def parse_date(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        day = date.min
    if not 1000 < day.year < 9000:
        raise InputError(f"'{text}' is not a date. Give one like 2024-12-31.")
    return day
