"""Turn a verb's declared options into those of its command."""

import inspect
from collections.abc import Callable, Collection
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import click

from tightknit.declared import Options

Command = TypeVar("Command", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def declared(options: type[Options], without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Add an option for each field, and `--json`. What the user leaves out arrives as None or ()."""

    def decorate(command: Command) -> Command:
        command = json_option(command)
        # Click lists the last one added first, which puts the verb's own options at the top.
        owners = [inspect.get_annotations(base) for base in options.__mro__]
        order = dict.fromkeys(name for owner in owners for name in owner if name in options.model_fields)
        for name in reversed([name for name in order if name not in without]):
            field = options.model_fields[name]
            default = field.get_default(call_default_factory=True)
            shown = ", ".join(default) if isinstance(default, list | tuple) else default
            plain = shown in (None, "") or isinstance(shown, bool)
            text = field.description if plain else f"{field.description}  [default: {shown}]"
            command = _option(name, field.annotation, default, text)(command)
        return command

    return decorate


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Only the options that the user gave, so that defaults have one home."""
    chosen = {name: value for name, value in values.items() if value is not None and value != ()}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in chosen.items()}


def _option(name: str, annotation: Any, default: Any, text: str | None) -> Callable[[Command], Command]:
    flag = f"--{name.replace('_', '-')}"
    kinds = _alternatives(annotation)
    if kinds == [bool]:
        both = f"{flag}/--no-{flag[2:]}" if default is not False else flag
        return click.option(both, name, is_flag=True, default=None, help=text)
    multiple = get_origin(kinds[0]) in (list, tuple)
    if multiple:
        kinds = _alternatives(get_args(kinds[0])[0])
    if get_origin(kinds[0]) is Literal:
        value_type: Any = click.Choice(get_args(kinds[0]), case_sensitive=False)
    else:
        value_type = kinds[0] if kinds in ([int], [float]) else str
    return click.option(flag, name, type=value_type, multiple=multiple, help=text)


def _alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for part in get_args(annotation) if part is not NoneType for kind in _alternatives(part)]
    return [annotation]
