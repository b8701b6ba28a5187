"""Command line arguments and flags, derived from an operation's arguments."""

from collections.abc import Collection
from typing import Any

import click
from msgspec import Struct

from byheart.model import parameters
from byheart.model.parameters import Parameter

_SINGULAR = {"tags": "tag", "files": "file", "ids": "id"}
_METAVARS = {"integer": "N", "number": "X", "object": "JSON"}


def derive(arguments: type[Struct], positional: Collection[str] = ()) -> list[click.Parameter]:
    """Values stay text here. The core reads them, so every surface gives the same errors."""
    described = parameters.describe(arguments)
    return [
        *(_argument(described[name]) for name in positional),
        *(_option(parameter) for name, parameter in described.items() if name not in positional),
    ]


def _argument(parameter: Parameter) -> click.Argument:
    nargs = -1 if parameter.type == "array" else 1
    return click.Argument([parameter.name], required=parameter.required, nargs=nargs)


def _option(parameter: Parameter) -> click.Option:
    name, help = parameter.name, parameter.about.help
    flag = name.replace("_", "-")
    if parameter.type == "boolean":
        opposite = "" if parameter.default is False else f"/--no-{flag}"
        return click.Option([f"--{flag}{opposite}", name], is_flag=True, default=None, help=help)
    flags = [f"--{_SINGULAR[name]}", f"--{flag}"] if name in _SINGULAR else [f"--{flag}"]
    many = parameter.type == "array"
    return click.Option(
        [*flags, name],
        multiple=many,
        metavar="|".join(parameter.choices) or _METAVARS.get(parameter.type),
        help=f"{help} Repeatable." if many else help,
    )


def given(values: dict[str, Any]) -> dict[str, Any]:
    """The arguments that the user gave. A list given once may hold commas, as in `--tag a,b`."""
    return {
        name: value[0] if isinstance(value, tuple) and len(value) == 1 else value
        for name, value in values.items()
        if value is not None and value != ()
    }
