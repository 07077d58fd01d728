"""The base of every set of options."""

import difflib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from tightknit.errors import InputError


class Options(BaseModel):
    """Validated options. A field's docstring is its help text on every face."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True, allow_inf_nan=False
    )

    @classmethod
    def sources(cls) -> list[str]:
        """The names of the options that are inputs."""
        return [name for name, field in cls.model_fields.items() if "source" in field.metadata]

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Validate `given`, with one plain message for whatever is wrong in it."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            causes = {cls.explain(problem) for problem in error.errors()}
            raise InputError(" ".join(sorted(causes))) from None

    @classmethod
    def explain(cls, problem: Mapping[str, Any]) -> str:
        name = ".".join(str(part) for part in problem["loc"])
        if problem["type"] == "extra_forbidden":
            close = difflib.get_close_matches(name, cls.model_fields, n=1)
            return f"There is no option '{name}'." + (f" Did you mean '{close[0]}'?" if close else "")
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        return f"Option '{name}': {cause}." if name else f"{cause}."
