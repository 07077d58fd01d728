"""The one error that users can cure themselves."""


class InputError(ValueError):
    """The input or the options are wrong. The message gives the cause and the cure."""
