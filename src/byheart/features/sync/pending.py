"""Whether a sync has anything to do. It runs often, so it loads little and opens no file."""

import hashlib
from collections.abc import Iterable

from byheart import times
from byheart.features.sync import documents, folder, identity, pairing
from byheart.features.sync.config import Config
from byheart.memory.call import Call
from byheart.store.base import Transaction
from byheart.store.sync_state import State

_HEARTBEAT = times.HOUR


def is_due(
    call: Call, tx: Transaction, config: Config, state: State, listing: dict[str, str]
) -> bool:
    settled = (config.machine, config.key_id, identity.home(call.core.settings), state.serial)
    return (
        (state.machine, state.key_id, state.home, state.sent) != settled
        or listing != {path: signature for path, signature, _ in tx.all("sync_files")}
        or own_files(state, listing) != current_files(state)
        or bool(tx.all("any_in_outbox") or unsent_pages(tx, state))
        or needs_manifest(call, tx, state)
    )


def unsent_pages(tx: Transaction, state: State) -> set[int]:
    return {page for (page,) in tx.all("unsent_pages", size=documents.PAGE, sent=state.sent)}


def current_files(state: State) -> set[str]:
    names = [*state.pages.values(), state.manifest]
    return {folder.path_of(state.machine, name) for name in names}


def own_files(state: State, paths: Iterable[str]) -> set[str]:
    """Those that this machine answers for: its own, and what is left of dropped machines'."""
    return {
        path
        for path in paths
        if (owner := folder.owner(path)) == state.machine
        or (owner in state.inherited and folder.serial(path) <= state.dropped[owner])
    }


def needs_manifest(call: Call, tx: Transaction, state: State) -> bool:
    """Now and then one is written just to tell the others that this machine syncs."""
    said = announcement(state, pairing.shared(tx, call.caller))
    return said != state.announced or abs(call.now - state.sent_at) > _HEARTBEAT


def announcement(state: State, projects: list[documents.Project]) -> str:
    said = documents.encode((state.name, state.seen, state.dropped, projects))
    return hashlib.blake2b(said, digest_size=8).hexdigest()
