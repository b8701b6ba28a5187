"""Writes that are safe to send again: with the same idempotency key, one takes effect once."""

import hmac
from collections.abc import Mapping
from typing import Any

import msgspec

from byheart import times
from byheart.errors import ByheartError, InvalidInput, StoreError, VersionConflict
from byheart.memory import operations, parameters
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.team import standing
from byheart.team.credentials import issued

OPERATIONS = ("remember", "remember_many", "revise", "forget", "rate", "record_outcome")
"""Those whose reply can be kept: apart from `similar`, it holds no memory text and no secret."""

_KEPT = times.DAY


def run(core: Core, caller: Caller, name: str, given: Mapping[str, Any], key: str | None) -> Any:
    if not key or name not in OPERATIONS or caller.read_only:
        return operations.run(core, caller, name, given)
    standing.require(core.store, caller)
    parameters.check_storable("The body", given, -1)
    content = msgspec.json.encode([name, caller.project, given], order="sorted")
    request = hmac.new(key.encode(), content, "sha256").hexdigest()
    row = {"org": caller.org, "owner": caller.member, "digest": issued.digest(key)}
    now = core.now()
    with caller.acting(), core.store.write() as tx:
        tx.run("drop_old_retries", org=caller.org, owner=caller.member, before=now - _KEPT)
        first = tx.run("claim_retry", request=request, now=now, **row)
        claim = tx.all("claimed_retry", **row)
    earlier, kept, started = claim[0] if claim else (request, None, now)
    if earlier != request:
        raise InvalidInput("This Idempotency-Key came with another request. Use a new key.")
    if kept is not None:
        return msgspec.json.decode(kept)
    # The first try is still running, or its server died. What is safe to repeat is repeated.
    if not first and not operations.find(name).idempotent:
        raise VersionConflict(
            "A request with this Idempotency-Key has not finished, and may have taken effect. "
            "Retry in a moment."
        )
    try:
        reply = operations.run(core, caller, name, _dated(name, given, times.iso(started)))
    except ByheartError as error:
        if first and not isinstance(error, StoreError):  # which may come after the commit
            with caller.acting(), core.store.write() as tx:
                tx.run("release_retry", **row)
        raise
    kept = msgspec.json.encode(_without_text(msgspec.to_builtins(reply))).decode()
    with caller.acting(), core.store.write() as tx:
        tx.run("finish_retry", reply=kept, **row)
    return reply


def _dated(name: str, given: Any, at: str) -> Any:
    """A log entry repeats another only if its time does too, so every try has the first's time."""
    if name == "remember" and isinstance(given, dict):
        return given | {"at": given.get("at") or at}
    if name == "remember_many" and isinstance(items := given.get("items"), list):
        return given | {"items": [_dated("remember", item, at) for item in items]}
    return given


def _without_text(reply: Any) -> Any:
    if isinstance(reply, dict):
        return {k: [] if k == "similar" else _without_text(v) for k, v in reply.items()}
    return [_without_text(item) for item in reply] if isinstance(reply, list) else reply
