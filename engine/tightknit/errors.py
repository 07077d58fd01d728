"""The errors that users can cure themselves."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The input or the options are wrong. The message gives the cause and the cure."""


class Unavailable(InputError):
    """Something that the user named does not answer. It may be named wrongly, or answer later."""


class Damaged(InputError):
    """Something that tightknit stored is not as it was written."""


class Absent(InputError):
    """An input is not there. It may be named wrongly, or be yet to come."""


@contextmanager
def within(where: object) -> Iterator[None]:
    """Say in which file or table an error lies."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In {where}: {error}") from None
