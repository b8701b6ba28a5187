"""Declares a dialect's tools, prompts and resources, and guards every call of them."""

import re
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, Literal, NoReturn, TypeVar

from msgspec import Struct

from byheart.errors import ByheartError, InvalidInput
from byheart.mcp import catalogue
from byheart.mcp.catalogue import Json, Offer, text_result
from byheart.memory import parameters
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.team import standing

T = TypeVar("T", bound=Struct)
Effect = Literal["reads", "adds", "changes", "deletes"]

REPLY = 100_000
"""Characters. The originals return memories whole, so this is more than a native reply has."""


class BadArgument(InvalidInput):
    """An argument was refused before the tool ran."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        named = re.match(r"`(\w+)`", message)
        self.name = named[1] if named else ""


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
        raise BadArgument(str(error)) from None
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


def guarded(core: Core, caller: Caller, effect: Effect, work: Callable[[], Any]) -> Any:
    """What `operations.run` does around an operation, for work that is more than one."""
    try:
        standing.require(core.store, caller)
        if effect != "reads":
            standing.require_writer(caller, "This tool")
        with caller.acting():
            return work()
    except ByheartError as error:
        from byheart.memory import secrets

        error.args = (secrets.redact(str(error)),)
        raise


def renamed(message: str, names: Mapping[str, str]) -> str:
    """The core's message, with a dialect's names for the tools and arguments that it quotes."""
    return re.sub(r"`(\w+)`", lambda quoted: f"`{names.get(quoted[1], quoted[1])}`", message)


def protocol_error(code: int, message: str) -> NoReturn:
    """Ends a call with a JSON-RPC error instead of a result."""
    from mcp import MCPError

    raise MCPError(code, message)


class Offers:
    """Handlers are named as `module.function` within `package`, and imported at their first call.

    `failed` turns a tool's error into its result. `finish` makes a result of what a tool's handler
    returns; by default that is either text or a result already.
    """

    def __init__(
        self,
        package: str,
        failed: Callable[[ByheartError], Json],
        finish: Callable[[Any], Json] = lambda r: text_result(r) if isinstance(r, str) else r,
    ) -> None:
        self._package, self._failed, self._finish = package, failed, finish

    def _function(self, handler: str) -> Any:
        module, _, name = handler.rpartition(".")
        return getattr(import_module(f"{self._package}.{module}"), name)

    def tool(
        self,
        name: str,
        handler: str,
        arguments: type[Struct],
        effect: Effect,
        description: str,
        *,
        aliases: Mapping[str, str] | None = None,
        raw: Sequence[str] = (),
        refined: Mapping[str, Json] | None = None,
        listing: Json | None = None,
    ) -> Offer:
        """The handler gets `(core, caller, arguments)`. `listing` adds keys, or replaces them."""

        def call(core: Core, caller: Caller, given: Mapping[str, Any]) -> Json:
            caller = caller.reading() if effect == "reads" else caller

            def work() -> Any:
                return self._function(handler)(core, caller, read(arguments, given, aliases, raw))

            try:
                result = self._finish(guarded(core, caller, effect, work))
            except ByheartError as error:
                result = self._failed(error)
            if caller.haste and caller.haste.left_unread:
                from byheart.memory.briefing import UNREAD

                result["content"] = [*result["content"], *text_result(UNREAD)["content"]]
            return result

        hints = {"readOnlyHint": effect == "reads", "openWorldHint": False}
        if effect != "reads":
            hints["destructiveHint"] = effect == "deletes"
        entry = {
            "name": name,
            "description": description,
            "inputSchema": schema(arguments, refined),
            "annotations": hints,
        }
        return Offer(entry | (listing or {}), call)

    def prompt(self, name: str, handler: str, arguments: type[Struct], description: str) -> Offer:
        """The handler gets `(core, caller, arguments)`, and returns a `prompt_result`."""

        def get(core: Core, caller: Caller, given: Mapping[str, Any]) -> Any:
            function = self._function(handler)
            return guarded(
                core, caller, "reads", lambda: function(core, caller, read(arguments, given))
            )

        described = parameters.describe(arguments).values()
        listed = {p.name + "*" * p.required: p.about.help for p in described}
        return catalogue.prompt(name, description, listed, get)

    def resource(self, uri: str, handler: str, name: str, description: str) -> Offer:
        """The handler gets `(core, caller)`, and the URI's variables by name."""

        def get(core: Core, caller: Caller, given: Mapping[str, Any]) -> Any:
            function = self._function(handler)
            return guarded(core, caller, "reads", lambda: function(core, caller, **given))

        return catalogue.resource(uri, name, description, get)
