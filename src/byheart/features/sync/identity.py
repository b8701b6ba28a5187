"""Which machine this store is. Two stores must never go on writing under one id.

A copied home and a restored backup both take a new id, and send all that they have again.
"""

import os
from collections.abc import Iterable

from byheart.features.sync import folder
from byheart.features.sync.config import Config
from byheart.features.sync.documents import Manifest, Page
from byheart.model import ids
from byheart.settings import Settings
from byheart.store.sync_state import Home, State

COPIED = "This home folder is a copy of another, so it now syncs as a machine of its own."
RESTORED = (
    "This store was restored from a backup, or a copy of it syncs too, so it now syncs under a "
    "new id."
)


def host() -> str:
    name = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME", "")
    return name.partition(".")[0] or "machine"


def home(settings: Settings) -> Home:
    return Home(os.stat(settings.home).st_ino, f"{host()}:{os.path.realpath(settings.home)}")


def is_copy(state: State, now: Home) -> bool:
    """A move or a new host name keeps the inode, and some disks change the inode alone."""
    return state.home.inode != now.inode and state.home.address != now.address


def is_overtaken(state: State, file: Page | Manifest) -> bool:
    """Whether the file shows a sending under this machine's id that this store did not make."""
    if file.machine == state.machine:
        return file.serial > state.serial or (
            file.serial == state.serial and file.token != state.token
        )
    return isinstance(file, Manifest) and file.seen.get(state.machine, 0) > state.serial


def drop(state: State, machine: str, paths: Iterable[str]) -> None:
    """This machine removes its files from now on. If it still lives, it writes them again."""
    serials = [folder.serial(path) for path in paths if folder.owner(path) == machine]
    serials += [state.serial] if machine == state.machine else []
    serials += [state.peers[machine].serial] if machine in state.peers else []
    state.dropped[machine] = max(serials, default=0)
    state.inherited = sorted({*state.inherited, machine})


def renew(state: State, config: Config) -> None:
    state.machine = config.machine = ids.new()
    state.key_id = config.key_id
    state.pages, state.manifest, state.announced, state.sent = {}, "", "", 0
    state.changed = state.serial + 1
    for peer in state.peers.values():
        peer.has = 0
