"""byheart's own tools: one for each operation."""

from collections.abc import Mapping
from typing import Any

from byheart.mcp.catalogue import Catalogue, Json, Offer, json_result
from byheart.memory import operations, parameters
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.instructions import instructions
from byheart.memory.operations import Operation
from byheart.version import VERSION


def catalogue() -> Catalogue:
    tools = {operation.name: _tool(operation) for operation in operations.CORE}
    return Catalogue(name="byheart", version=VERSION, instructions=instructions, tools=tools)


def _tool(operation: Operation) -> Offer:
    def call(core: Core, caller: Caller, arguments: Mapping[str, Any]) -> Json:
        return json_result(operations.run(core, caller, operation.name, arguments))

    hints = {"readOnlyHint": operation.effect == "reads", "openWorldHint": False}
    if operation.effect != "reads":
        # An edit keeps the old version, so only what can erase is destructive.
        hints["destructiveHint"] = operation.effect == "deletes"
        hints["idempotentHint"] = operation.idempotent
    listing: Json = {
        "name": operation.name,
        "description": operation.description,
        "inputSchema": parameters.schema(operation.arguments, advanced=False),
        "annotations": hints,
    }
    if operation.name in ("remember", "recall"):
        listing["_meta"] = {
            "anthropic/alwaysLoad": True
        }  # Claude Code hides the others until asked
    return Offer(listing, call)
