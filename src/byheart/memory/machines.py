"""What replies say about the machines that share this memory through `byheart sync`."""

import os
from collections import Counter

from byheart import times
from byheart.memory import views
from byheart.memory.call import Call
from byheart.model.caller import Caller
from byheart.model.rows import Stored
from byheart.quoting import label
from byheart.records import Machine
from byheart.store import sync_state
from byheart.store.base import Transaction
from byheart.store.sync_state import State

_NOTICE_LIFE = 7 * times.DAY


def state(call: Call) -> State | None:
    """None while sync is off."""
    if not (call.caller.owns_machine and os.path.exists(call.core.settings.sync_path)):
        return None
    with call.read() as tx:
        return sync_state.load(tx)


def names(state: State) -> dict[str, str]:
    """By id, this machine first. Those with the same host name get a part of their id too."""
    found = {state.machine: state.name}
    for id, peer in state.peers.items():
        if peer.serial > state.dropped.get(id, -1):
            found[id] = peer.name
    uses = Counter(found.values())
    return {id: name if uses[name] == 1 else f"{name}-{id[:4]}" for id, name in found.items()}


def listed(call: Call) -> list[Machine]:
    if not (now := state(call)):
        return []
    with call.read() as tx:
        unsent, [(at,)] = bool(tx.all("any_in_outbox")), tx.all("synced_at")
    (_, own), *others = names(now).items()
    machines = [Machine(name=own, synced_at=times.iso(at), this=True)]
    for id, name in others:
        peer = now.peers[id]
        behind = unsent or peer.has < now.changed
        machines.append(Machine(name=name, synced_at=times.iso(peer.at), behind=behind))
    return machines


def notice(call: Call) -> str | None:
    """That a copied home or a restored backup was noticed lately."""
    now = state(call)
    return now.notice if now and now.notice and call.now - now.noticed_at < _NOTICE_LIFE else None


def status_note(call: Call) -> str | None:
    if not (now := state(call)):
        return None
    troubled = now.problems or now.failure
    trouble = "Sync has a problem, which `byheart doctor` names." if troubled else None
    return views.notes(notice(call), trouble, conflict_note(call))


def conflict_note(call: Call, *, everywhere: bool = False) -> str | None:
    with call.read() as tx:
        spaces = [space.id for space in call.visible(tx, "all" if everywhere else None)]
        if not (conflicts := len(tx.all("conflicted_documents", spaces=spaces))):
            return None
    return (
        f"Memories whose text was edited on two machines: {conflicts:,}. Review, in `byheart ui`, "
        "asks which version holds."
    )


def is_conflicted(tx: Transaction, caller: Caller, memory: Stored) -> bool:
    """Whether its text was edited on two machines, and no one has chosen yet."""
    return caller.owns_machine and bool(tx.all("is_conflicted", id=memory.id))


def conflict_advice(tx: Transaction, caller: Caller, memory: Stored) -> str | None:
    if not is_conflicted(tx, caller, memory):
        return None
    return (
        "Its text was edited on two machines, and the history has the other version. `revise` "
        "with the right text settles that."
    )


def erase_note(call: Call) -> str | None:
    """Where a memory that was just erased here still is."""
    if not (machines := listed(call)):
        with call.read() as tx:
            has_synced = call.caller.owns_machine and sync_state.load(tx)
        return "Sync is off, so its folder and other machines may have it." if has_synced else None
    note = "Each machine, when it next syncs, erases it from its store and its files in the folder."
    if behind := ", ".join(label(machine.name) for machine in machines if machine.behind):
        note += f" These machines have not caught up, and may have it until then: {behind}."
    return note
