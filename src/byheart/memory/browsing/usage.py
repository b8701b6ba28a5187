"""What the caller's clients did, day by day."""

from datetime import date

from msgspec import Struct

from byheart import times
from byheart.memory import surfacing
from byheart.memory.browsing import listing
from byheart.memory.caller import Caller
from byheart.memory.conversation import Conversation
from byheart.memory.core import Core

_MEASURES = {
    "remember": "saves",
    "remember_many": "saves",
    "recall": "recalls",
    "injected": "injected",
}


class Usage(Struct):
    days: list[date]
    """Oldest first, in UTC."""
    amounts: dict[str, dict[str, list[int]]]
    """For each client, busiest first: its `saves`, `recalls` and `injected` characters a day."""


def daily(core: Core, caller: Caller, days: int) -> Usage:
    core.activity.by_client(caller)  # which writes the counts that wait
    first = core.now() // times.DAY - days + 1
    with core.store.read() as tx:
        rows = tx.all("activity_by_day", org=caller.org, owner=caller.member, first=first)
    amounts: dict[str, dict[str, list[int]]] = {}
    for day, client, event, amount in rows:
        if event in _MEASURES and day < first + days:
            own = amounts.setdefault(client, {name: [0] * days for name in _MEASURES.values()})
            own[_MEASURES[event]][day - first] += amount
    busiest = sorted(amounts.items(), key=lambda c: -sum(c[1]["saves"] + c[1]["recalls"]))
    dates = [times.to_datetime((first + n) * times.DAY).date() for n in range(days)]
    return Usage(dates, dict(busiest))


def briefing(core: Core, caller: Caller) -> str:
    """What a hook would inject if a conversation began now."""
    unrecorded = Conversation(core.settings.home, None, 0)
    return surfacing.at_start(listing.uncounted(core), caller, unrecorded)
