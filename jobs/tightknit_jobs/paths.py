"""A job's paths as absolute addresses, with their dates filled in."""

import datetime
import glob
import re
from pathlib import Path
from typing import Any

from tightknit.errors import InputError
from tightknit_jobs.dates import fill_date, has_date

_CREDENTIALS = re.compile(r"://([^/]*:[^/]*@|.*\?.*=)")


class Paths:
    """Turns a job's paths into addresses, and notes whether any has a date."""

    def __init__(self, base: Path, day: datetime.date) -> None:
        self._base, self._day = base, day
        self.dated = False
        self.undated: list[str] = []

    def fixed(self, name: str, given: str) -> str:
        if has_date(given):
            raise InputError(f"'{name}' cannot hold a date: it is the same for all runs of a job.")
        return self._absolute(name, given, str(self._base))

    def filled(self, given: str) -> str:
        self.dated |= has_date(given)
        return fill_date(given, self._day)

    def input(self, name: str, given: Any) -> str:
        if not isinstance(given, str) or not given:
            raise InputError(f"'{name}' must be a path or a URL, in quotes.")
        filled = self.filled(given)
        base = glob.escape(str(self._base)) if glob.has_magic(filled) else str(self._base)
        address = self._absolute(name, filled, base)
        if not has_date(given):
            self.undated.append(address)
        return address

    @staticmethod
    def _absolute(name: str, given: str, base: str) -> str:
        if _CREDENTIALS.search(given):
            raise InputError(
                f"'{name}' has a password or a query in its URL, which would end up in logs and manifests. "
                "Give credentials through the environment."
            )
        if "\0" in base + given:
            raise InputError(f"'{name}' has a null character in it. Correct the path.")
        if "://" in given:
            return given
        return str(Path.home() / given[2:] if given.startswith("~/") else Path(base, given))
