"""The one error that users can cure themselves."""


class InputError(ValueError):
    """The input or the options are wrong. The message gives the cause and the cure."""


class Unavailable(InputError):
    """Something that the user named does not answer. It may be named wrongly, or answer later."""


class Damaged(InputError):
    """Something that tightknit stored is not as it was written."""


class Absent(InputError):
    """An input is not there. It may be named wrongly, or be yet to come."""
