"""Many saves in one call."""

from typing import Any

from msgspec import Struct

from byheart.errors import ByheartError
from byheart.memory import parameters, remember, secrets
from byheart.memory.arguments import Remember
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.extra_arguments import RememberMany


class ItemResult(Struct, omit_defaults=True):
    result: str
    """As remember gives it, or `failed`."""
    id: str | None = None
    error: str | None = None


class Batch(Struct):
    results: list[ItemResult]
    failed: int


def remember_many(
    core: Core, caller: Caller, args: RememberMany, retry_key: str | None = None
) -> Batch:
    results = [
        _save(core, caller, item, retry_key and f"{retry_key}\n{number}")
        for number, item in enumerate(args.items)
    ]
    return Batch(results, sum(item.result == "failed" for item in results))


def _save(core: Core, caller: Caller, item: dict[str, Any], retry_key: str | None) -> ItemResult:
    try:
        args = parameters.parse(Remember, item)
        memory = remember.draft(core, caller, args)
        saved = remember.save(core, caller, args, memory, compare=False, retry_key=retry_key)
    except ByheartError as error:
        return ItemResult("failed", error=secrets.redact(str(error)))
    return ItemResult(saved.result, saved.id)
