"""Reads an operation's arguments generously, and describes them for schemas and flags."""

import re
from collections.abc import Mapping
from datetime import date
from functools import cache
from os import PathLike
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Struct

from byheart.errors import InvalidInput

T = TypeVar("T", bound=Struct)

MAX_DEPTH = 64
_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}
_IN_WORDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a JSON object",
}
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class About(Struct, frozen=True):
    """Annotates an argument. `most` bounds a number, or the length of a text or a list."""

    help: str = ""
    least: float | None = None
    most: float | None = None
    verbatim: bool = False
    """Keep the text as given. Other text is trimmed, and counts as absent when blank."""
    lower: bool = False
    advanced: bool = False
    """Accepted everywhere, but left out of the default tool list to keep that short."""


class Parameter(Struct, frozen=True):
    name: str
    type: str
    about: About
    required: bool
    default: Any
    choices: tuple[str, ...]
    items: str | None


@cache
def describe(arguments: type[Struct]) -> dict[str, Parameter]:
    names = arguments.__struct_fields__
    defaults = dict(zip(reversed(names), reversed(arguments.__struct_defaults__), strict=False))
    hints = get_type_hints(arguments, include_extras=True)
    return {
        name: _parameter(name, hints[name], defaults.get(name, msgspec.NODEFAULT)) for name in names
    }


def _parameter(name: str, hint: Any, default: Any) -> Parameter:
    about = About()
    if get_origin(hint) is Annotated:
        hint, about = get_args(hint)
    if get_origin(hint) in (Union, UnionType):
        hint = next(option for option in get_args(hint) if option is not NoneType)
    choices = get_args(hint) if get_origin(hint) is Literal else ()
    base = str if choices else get_origin(hint) or hint
    items = _TYPES[get_origin(get_args(hint)[0]) or get_args(hint)[0]] if base is list else None
    return Parameter(
        name, _TYPES[base], about, default is msgspec.NODEFAULT, default, choices, items
    )


def schema(arguments: type[Struct], *, advanced: bool) -> dict[str, Any]:
    """A flat JSON Schema: no unions and no references, which some model APIs refuse."""
    listed = [p for p in describe(arguments).values() if advanced or not p.about.advanced]
    properties: dict[str, Any] = {}
    for parameter in listed:
        details = {
            "type": parameter.type,
            "items": parameter.items and {"type": parameter.items},
            "enum": list(parameter.choices),
            "description": parameter.about.help,
        }
        properties[parameter.name] = {key: value for key, value in details.items() if value}
    required = [parameter.name for parameter in listed if parameter.required]
    return {"type": "object", "properties": properties} | (
        {"required": required} if required else {}
    )


def parse(arguments: type[T], given: Mapping[str, Any]) -> T:
    parameters = describe(arguments)
    if unknown := [f"`{name[:50]}`" for name in given if name not in parameters]:
        known = ", ".join(name for name, p in parameters.items() if not p.about.advanced)
        raise InvalidInput(
            f"Unknown argument {', '.join(unknown[:5])}. "
            + (f"The arguments are: {known}." if known else "This operation takes none.")
        )
    values = {}
    for name, parameter in parameters.items():
        try:
            value = None if given.get(name) is None else _read(parameter, given[name])
        except InvalidInput as error:
            error.argument = name
            raise
        if parameter.required and (
            value in (None, []) or (isinstance(value, str) and not value.strip())
        ):
            raise InvalidInput(
                f"`{name}` is missing or empty.",
                f"Give it as {_IN_WORDS[parameter.type]}.",
                argument=name,
            )
        if value is not None:
            values[name] = value
    return arguments(**values)


def _read(parameter: Parameter, value: Any) -> Any:
    name, about = parameter.name, parameter.about
    if isinstance(value, str) and not about.verbatim and not (value := value.strip()):
        return [] if parameter.type == "array" else None
    check_storable(name, value)
    try:
        exact = about.verbatim and parameter.items == "string"
        value = (
            msgspec.convert(value, list[str])
            if exact
            else _convert(parameter.type, parameter.items, value)
        )
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        shown = repr(value) if len(repr(value)) < 200 else "what was given"
        raise InvalidInput(f"`{name}` must be {_IN_WORDS[parameter.type]}, not {shown}.") from None
    check_storable(name, value)
    if about.lower or parameter.choices:
        value = value.lower()
    if parameter.choices and value not in parameter.choices:
        raise InvalidInput(f"`{name}` must be one of: {', '.join(parameter.choices)}.")
    check_size(name, value, about.least, about.most)
    return value


def _convert(kind: str, items: str | None, value: Any) -> Any:
    match kind, value:
        case "string", str():
            return value
        case "string", date():
            return value.isoformat()
        case "string", int() | float() | PathLike() if not isinstance(value, bool):
            return str(value)
        case "string", [str(only)]:
            return only
        case "integer" | "number", str() | int() | float() if not isinstance(value, bool):
            number = float(value)
            if kind == "number" or number.is_integer():
                return number if kind == "number" else int(number)
        case "boolean", str() | int():
            return _BOOLEANS[str(value).lower()]
        case "object", str():
            return _convert(kind, None, msgspec.json.decode(value, type=dict))
        case "object", dict():
            return msgspec.json.decode(msgspec.json.encode(value))
        case "array", str():
            return _convert(kind, items, _split(value))
        case "array", list() | tuple() | set() if items == "string":
            texts = (_convert(items, None, item).strip() for item in value if item is not None)
            return list(dict.fromkeys(filter(None, texts)))
        case "array", list() | tuple() if items:
            return [_convert(items, None, item) for item in value]
        case "array", int() | dict():
            return _convert(kind, items, [value])
    raise TypeError


def _split(text: str) -> list[Any]:
    """A list sent as a string: JSON, Python's form of it, or items between commas."""
    if text.startswith("[") and text.endswith("]"):
        try:
            return msgspec.json.decode(text, type=list)
        except msgspec.DecodeError:
            return [item.strip(" '\"") for item in text[1:-1].split(",")]
    return text.split(",")


def check_size(name: str, value: Any, least: float | None, most: float | None) -> None:
    if isinstance(value, str | list):
        if most is not None and len(value) > most:
            unit = "characters" if isinstance(value, str) else "items"
            raise InvalidInput(
                f"`{name}` has {len(value):,} {unit}, and the limit is {most:,}.",
                "Shorten it, or split it over several calls.",
            )
    elif least is not None and most is not None and not least <= value <= most:
        raise InvalidInput(f"`{name}` must be between {least:,} and {most:,}.")


def check_storable(name: str, value: Any, depth: int = 0) -> None:
    """Refuse what JSON, UTF-8 or a database could not carry."""
    if isinstance(value, str):
        if "\0" in value:
            raise InvalidInput(f"`{name}` holds a NUL character.", "Send it as UTF-8 text.")
        if not value.isascii() and (half := re.search("[\ud800-\udfff]", value)):
            raise InvalidInput(
                f"`{name}` is not valid Unicode: character {half.end():,} is half of an emoji "
                f"(the lone surrogate U+{ord(half[0]):04X}), or a byte of another encoding.",
                "Send it again as UTF-8, with that character whole or left out.",
            )
    elif isinstance(value, dict | list | tuple):
        if depth >= MAX_DEPTH:
            raise InvalidInput(f"`{name}` is nested deeper than {MAX_DEPTH} levels.", "Flatten it.")
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            check_storable(name, item, depth + 1)
