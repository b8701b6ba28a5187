"""What a server offers, as plain data and functions. Nothing here needs the SDK."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from byheart.api import operations
from byheart.api.pipeline import Api, Effect
from byheart.errors import ByheartError
from byheart.features import opening
from byheart.model import agent_rules
from byheart.model.rows import Record

Json = dict[str, Any]
Handler = Callable[[Api, Mapping[str, Any]], Any]


class Endpoint(Struct, frozen=True):
    """A tool, a prompt or a resource, with its entry in the list of those.

    The handler gets the arguments, or the variables of a resource's URI template. For a tool or a
    prompt it returns the MCP result in its wire form, and for a resource the value to send as JSON.
    """

    listing: Json
    handler: Handler


class Catalogue(Struct, frozen=True, kw_only=True):
    name: str
    version: str
    instructions: Callable[[Api], str | None]
    tools: list[Endpoint]
    prompts: list[Endpoint] = []
    resources: list[Endpoint] = []
    unknown_codes: Mapping[str, int] = {}
    """The JSON-RPC error for an unknown `tool`, `prompt` or `resource`, where it is not -32602."""
    unknown_tool: Callable[[str], Json] | None = None
    """Makes a result of that error's message, for a server that answers with one."""

    def capabilities(self) -> Json:
        capabilities: Json = {"tools": {"listChanged": False}}
        if self.prompts:
            capabilities["prompts"] = {"listChanged": False}
        if self.resources:
            capabilities["resources"] = {"listChanged": False, "subscribe": False}
        return capabilities

    def listing(self, method: object) -> Json | None:
        """The result of a list request, or None if this is none that the server answers."""
        match method:
            case "tools/list":
                return {"tools": [tool.listing for tool in self.tools]}
            case "prompts/list" if self.prompts:
                return {"prompts": [prompt.listing for prompt in self.prompts]}
            case "resources/list" if self.resources:
                return {"resources": [r.listing for r in self.resources if "uri" in r.listing]}
            case "resources/templates/list" if self.resources:
                templates = [r.listing for r in self.resources if "uriTemplate" in r.listing]
                return {"resourceTemplates": templates}
        return None

    def resource(self, uri: str) -> tuple[Endpoint, dict[str, str]] | None:
        for endpoint in self.resources:
            template = re.escape(endpoint.listing.get("uri") or endpoint.listing["uriTemplate"])
            if found := re.fullmatch(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", template), uri):
                return endpoint, found.groupdict()
        return None


def instructions(
    api: Api,
    tools: agent_rules.Tools = agent_rules.NATIVE,
    *,
    guide: str | None = None,
    id_of: Callable[[Record], str] = lambda memory: memory.id,
) -> str:
    """The rules, or `guide` in their place, and the user's own pins."""
    guide = guide or agent_rules.short(tools)
    try:
        pins = api.hurried().run(operations.PINS)
    except ByheartError as error:
        return f"{guide}\nMemory is not working at the moment: {error}"
    return opening.instructions(guide, pins, tools.recall, id_of)


def annotations(effect: Effect, idempotent: bool | None = None) -> Json:
    hints = {"readOnlyHint": effect == "reads", "openWorldHint": False}
    if effect != "reads":
        # An edit keeps the old version, so only what can delete is destructive.
        hints["destructiveHint"] = effect == "deletes"
        hints |= {} if idempotent is None else {"idempotentHint": idempotent}
    return hints


def json_result(reply: object) -> Json:
    text = msgspec.json.encode(reply).decode()
    return text_result(text) | {"structuredContent": msgspec.to_builtins(reply)}


def text_result(text: str, *, failed: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": failed}


def prompt_result(*texts: str, role: str = "user") -> Json:
    return {
        "messages": [{"role": role, "content": {"type": "text", "text": text}} for text in texts]
    }


def prompt(name: str, description: str, arguments: dict[str, str], handler: Handler) -> Endpoint:
    """`arguments` holds descriptions by name. A name that ends in `*` is required."""
    listed = [
        {"name": key.rstrip("*"), "description": about, "required": key.endswith("*")}
        for key, about in arguments.items()
    ]
    return Endpoint({"name": name, "description": description, "arguments": listed}, handler)


def resource(uri: str, name: str, description: str, handler: Handler) -> Endpoint:
    listing = {"name": name, "description": description, "mimeType": "application/json"}
    return Endpoint(listing | {"uriTemplate" if "{" in uri else "uri": uri}, handler)
