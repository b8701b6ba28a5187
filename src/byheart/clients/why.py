"""What hooks sent lately, and why. The texts are read now, since the log holds only ids."""

from contextlib import suppress
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from byheart import times
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.errors import ByheartError
from byheart.features.hooks import sent_log
from byheart.model import limits
from byheart.model.arguments import ById, Show

_TEXT = 400


class Sent(Struct, omit_defaults=True):
    id: str
    reason: str
    text: str | None = None
    """Its start, as it reads now. None if it is gone, or on a server that does not answer."""
    kind: str | None = None
    unhelpful: int = 0

    @property
    def is_memory(self) -> bool:
        """Only a memory can be rated."""
        return self.kind not in (None, "episode")


class Delivery(Struct):
    at: str
    client: str
    event: str
    subagent: bool
    memories: list[Sent]
    """With none, it was a note, such as the suggestion to save something."""


class Why(Struct):
    sent: list[Delivery]
    """Newest first."""
    more: bool


def recent(api: Api, limit: int, *, everywhere: bool = False) -> Why:
    here = set(sent_log.keys_of(api.project()))
    logged = sent_log.newest_first(api.core.settings.home)
    entries = list(islice((e for e in logged if everywhere or here & set(e.project)), limit + 1))
    shown = entries[:limit]
    found = _look_up(api, list({id for entry in shown for id, _ in entry.reasons}))
    deliveries = []
    for entry in shown:
        sent = [replace(found.get(id, Sent(id, "")), reason=why) for id, why in entry.reasons]
        deliveries.append(
            Delivery(times.iso(entry.at), entry.client, entry.event, entry.subagent, sent)
        )
    return Why(deliveries, more=len(entries) > limit)


def _look_up(api: Api, ids: list[str]) -> dict[str, Sent]:
    found = {}
    with suppress(ByheartError):  # the team server may be away
        for start in range(0, len(ids), limits.ITEMS):
            reply = api.run(operations.GET, ById(ids=ids[start : start + limits.ITEMS]))
            for id, memory in reply.memories.items():
                text = f"{memory.title}: {memory.text}" if memory.title else memory.text
                found[id] = Sent(id, "", _start(text), memory.kind, memory.unhelpful)
    # Only `show` reads an episode. A person's call stays on this machine.
    here = Api(api.core, replace(api.caller, person=True), counts_as_use=False)
    for id in set(ids) - set(found):
        with suppress(ByheartError):
            shown = here.run(operations.SHOW, Show(id=id))
            found[id] = Sent(id, "", _start(shown.text), shown.kind)
    return found


def _start(text: str) -> str:
    return text if len(text) <= _TEXT else text[: _TEXT - 1] + "…"
