"""Where this store stands with the other machines, and which memories they have yet to hear of."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from byheart.store.base import Transaction

SCOPES = ("project", "user")
"""Those that travel."""
SETTLED = "settled"
"""The action with which a person keeps a memory's text, and rejects another machine's."""


class Peer(Struct):
    """Another machine, by its latest manifest."""

    name: str
    at: int
    serial: int
    has: int
    """The last of this machine's sendings that it has read whole."""


class Home(Struct):
    """Tells the home folder from a copy of it."""

    inode: int = 0
    address: str = ""


class State(Struct, kw_only=True):
    """A machine numbers its sendings with a `serial`. No clock decides anything."""

    machine: str = ""
    name: str = ""
    home: Home = msgspec.field(default_factory=Home)
    key_id: str = ""
    serial: int = 0
    """Of the last sending that was begun."""
    token: str = ""
    """Random, and in that sending's files. It shows whether they are this store's."""
    sent: int = 0
    """The serial of the last sending that was finished."""
    sent_at: int = 0
    changed: int = 0
    """The serial of the last sending with a change that was made here."""
    pages: dict[int, str] = {}
    manifest: str = ""
    announced: str = ""
    """A digest of what the manifest says."""
    seen: dict[str, int] = {}
    """For each machine, the serial up to which this store has all its changes."""
    peers: dict[str, Peer] = {}
    dropped: dict[str, int] = {}
    """Machines that are gone, with their last serial. One that sends again is back."""
    inherited: list[str] = []
    """Those of them whose files this machine removes."""
    problems: list[str] = []
    """The files that were skipped, each with the reason."""
    failure: str = ""
    """Why a server's last sync stopped."""
    notice: str = ""
    noticed_at: int = 0


def load(tx: Transaction) -> State | None:
    """None until the first sync."""
    rows = tx.all("sync_state")
    return msgspec.json.decode(rows[0][0], type=State) if rows else None


def save(tx: Transaction, state: State) -> None:
    tx.run("set_sync_state", state=msgspec.json.encode(state).decode())


def note_changes(tx: Transaction, ids: Iterable[str]) -> None:
    """It does nothing in a store that has never synced."""
    tx.run_many("add_to_outbox", ({"id": id} for id in ids))


def note_erased(tx: Transaction, ids: Iterable[str]) -> list[str]:
    """Returns them, with the other ids that those memories had."""
    erased = list(ids)
    erased += [id for (id,) in tx.all("take_merged_ids", ids=erased)]
    tx.run_many("add_erased_id", ({"id": id} for id in erased))
    tx.run("blank_documents", ids=erased)
    note_changes(tx, erased)
    return erased


def erased_among(tx: Transaction, ids: Iterable[str]) -> set[str]:
    return {id for (id,) in tx.all("erased_among", ids=list(ids))}


def kept_ids(tx: Transaction, ids: Iterable[str]) -> dict[str, str]:
    """For those that were merged into another memory, that memory's id."""
    return dict(tx.all("kept_ids", ids=list(ids)))
