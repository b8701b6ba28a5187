"""What keeps sync from working, for `doctor`."""

import os
from collections.abc import Iterator

from byheart import times
from byheart.errors import ByheartError
from byheart.features.sync import config as configs
from byheart.features.sync.folder import Folder
from byheart.memory import machines
from byheart.memory.call import Call
from byheart.quoting import label

_LONG_ABSENCE = 30 * times.DAY
_NAMED = 3


def faults(call: Call) -> Iterator[tuple[str, str, str]]:
    """A check's name, the problem and its fix."""
    if not (call.caller.owns_machine and os.path.exists(call.core.settings.sync_path)):
        return
    try:
        Folder(configs.require(call.core.settings).folder).listing()
    except ByheartError as error:
        yield "sync-stopped", error.cause, error.fix
        return
    state = machines.state(call)
    if state and state.failure:
        yield "sync-stopped", state.failure, "Then run `byheart sync`."
    if state and (skipped := state.problems):
        more = f" And {len(skipped) - _NAMED:,} more." * (len(skipped) > _NAMED)
        yield (
            "sync-skipped",
            f"Files were skipped: {' '.join(skipped[:_NAMED])}{more}",
            "Run `byheart sync` on the machine that wrote them, and then here. All machines need "
            "the same key.",
        )
    for machine in machines.listed(call):
        if machine.behind and call.now - times.parse(machine.synced_at, "at") > _LONG_ABSENCE:
            yield (
                "sync-absent",
                f"{label(machine.name)} has not synced since {times.day(machine.synced_at)}. What "
                "was erased since then is still on it, and in its files.",
                f"Sync there. If it is gone, run `byheart sync --drop {label(machine.name)}`.",
            )
