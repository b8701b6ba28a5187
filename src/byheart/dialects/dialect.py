"""Declares another server's tools, prompts and resources, from the functions that serve them.

A function's docstring is its description, and the type of its last parameter gives its arguments.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, TypeVar, cast

from msgspec import Struct

from byheart.api.pipeline import Api, Effect
from byheart.errors import ByheartError, InvalidInput
from byheart.features.hooks.briefing import UNREAD
from byheart.mcp import catalogue
from byheart.mcp.catalogue import Catalogue, Endpoint, Json, text_result
from byheart.model import parameters

T = TypeVar("T", bound=Struct)
Handler = TypeVar("Handler", bound=Callable[[Api, Any], Any])

REPLY = 100_000
"""Characters. The originals return memories whole, so this is more than a native reply has."""


class BadArgument(InvalidInput):
    """An argument was refused before the tool ran. `argument` names it."""


class Dialect:
    """`failed` makes a result of a tool's error, and `finish` of what its function returns."""

    def __init__(
        self,
        failed: Callable[[ByheartError], Json],
        finish: Callable[[Any], Json] = lambda r: text_result(r) if isinstance(r, str) else r,
    ) -> None:
        self._failed, self._finish = failed, finish
        self.tools: list[Endpoint] = []
        self._prompts: list[Endpoint] = []
        self._resources: list[Endpoint] = []

    def catalogue(self, name: str, version: str, **details: Any) -> Catalogue:
        lists: Json = {"tools": self.tools, "prompts": self._prompts, "resources": self._resources}
        return Catalogue(name=name, version=version, **lists | details)

    def tool(
        self,
        name: str,
        effect: Effect,
        *,
        idempotent: bool | None = None,
        for_readers: bool = False,
        aliases: Mapping[str, str] | None = None,
        raw: Sequence[str] = (),
        refined: Mapping[str, Json] | None = None,
        **listing: Any,
    ) -> Callable[[Handler], Handler]:
        """`read` and `schema` take the options. `listing` adds keys to its entry, or sets them."""

        def declare(handler: Handler) -> Handler:
            arguments = _arguments_of(handler)

            def call(api: Api, given: Mapping[str, Any]) -> Json:
                try:
                    with api.guard(name, "reads" if for_readers else effect) as api:
                        result = self._finish(handler(api, read(arguments, given, aliases, raw)))
                except ByheartError as error:
                    result = self._failed(error)
                if api.budget and api.budget.left_unread:
                    result["content"] = [*result["content"], *text_result(UNREAD)["content"]]
                return result

            entry = {
                "name": name,
                "description": _description(handler),
                "inputSchema": schema(arguments, refined),
                "annotations": catalogue.annotations(effect, idempotent),
            }
            self.tools.append(Endpoint(entry | listing, call))
            return handler

        return declare

    def prompt(self, name: str) -> Callable[[Handler], Handler]:
        """Its function returns a `prompt_result`."""

        def declare(handler: Handler) -> Handler:
            described = parameters.describe(_arguments_of(handler)).values()
            listed = {p.name + "*" * p.required: p.about.help for p in described}
            get = _reader(name, handler)
            self._prompts.append(catalogue.prompt(name, _description(handler), listed, get))
            return handler

        return declare

    def resource(self, uri: str, name: str, description: str = "") -> Callable[[Handler], Handler]:
        """The URI's variables are its function's arguments."""

        def declare(handler: Handler) -> Handler:
            about, get = description or _description(handler), _reader(name, handler)
            self._resources.append(catalogue.resource(uri, name, about, get))
            return handler

        return declare


def _arguments_of(handler: Callable[..., Any]) -> type[Struct]:
    *_, arguments = (hint for name, hint in handler.__annotations__.items() if name != "return")
    return cast(type[Struct], arguments)


def _description(handler: Callable[..., Any]) -> str:
    return " ".join((handler.__doc__ or "").split())


def _reader(name: str, handler: Callable[[Api, Any], Any]) -> catalogue.Handler:
    def get(api: Api, given: Mapping[str, Any]) -> Any:
        with api.guard(name, "reads") as api:
            return handler(api, read(_arguments_of(handler), given))

    return get


def read(
    arguments: type[T],
    given: Mapping[str, Any],
    aliases: Mapping[str, str] | None = None,
    raw: Sequence[str] = (),
) -> T:
    """As generously as native arguments, but unknown ones are dropped, as the originals do.

    `aliases` gives the real name for each other name. The `raw` ones keep any JSON as it came.
    """
    known = parameters.describe(arguments)
    values = {real: given[other] for other, real in (aliases or {}).items() if other in given}
    values |= {name: value for name, value in given.items() if name in known and value is not None}
    kept = {name: values.pop(name) for name in raw if name in values}
    try:
        for name, value in kept.items():
            parameters.check_storable(name, value)
        parsed = parameters.parse(arguments, values)
    except InvalidInput as error:
        raise BadArgument(error.cause, error.fix, argument=error.argument) from None
    for name, value in kept.items():
        setattr(parsed, name, value)
    return parsed


def schema(arguments: type[Struct], refined: Mapping[str, Json] | None = None) -> Json:
    """With defaults and ranges. `refined` adds keys to arguments; `required: True` lists one so."""
    listed = parameters.schema(arguments, advanced=False)
    for name, details in listed["properties"].items():
        parameter = parameters.describe(arguments)[name]
        if not parameter.required and parameter.default is not None:
            details["default"] = parameter.default
        if parameter.type in ("integer", "number") and parameter.about.least is not None:
            details |= {"minimum": parameter.about.least, "maximum": parameter.about.most}
        details |= (refined or {}).get(name, {})
        if details.get("required") is True:
            del details["required"]
            listed.setdefault("required", []).append(name)
    return listed


def renamed(message: str, names: Mapping[str, str]) -> str:
    """The core's message, with a dialect's names for the tools and arguments that it quotes."""
    return re.sub(r"`(\w+)`", lambda quoted: f"`{names.get(quoted[1], quoted[1])}`", message)


def protocol_error(code: int, message: str) -> NoReturn:
    """Ends a call with a JSON-RPC error instead of a result."""
    from mcp import MCPError

    raise MCPError(code, message)
