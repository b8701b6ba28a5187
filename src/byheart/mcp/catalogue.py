"""What a server offers, as plain data and functions. Nothing here needs the SDK."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from byheart.memory.caller import Caller
from byheart.memory.core import Core

Json = dict[str, Any]
Handler = Callable[[Core, Caller, Mapping[str, Any]], Json]
"""Gets the arguments, and returns the MCP result in its wire form."""


class Offer(Struct, frozen=True):
    """A tool, a prompt or a resource."""

    listing: Json
    handler: Handler


class Catalogue(Struct, frozen=True, kw_only=True):
    name: str
    version: str
    instructions: Callable[[Core, Caller], str | None]
    tools: dict[str, Offer]

    def capabilities(self) -> Json:
        return {"tools": {"listChanged": False}}


def json_result(reply: object) -> Json:
    text = msgspec.json.encode(reply).decode()
    return text_result(text) | {"structuredContent": msgspec.to_builtins(reply)}


def text_result(text: str, *, failed: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": failed}
