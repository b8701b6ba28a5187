"""Runs a sync: on request, and in a server's background. An idle one imports little."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec import Struct

from byheart import times
from byheart.errors import ByheartError, InvalidInput, NotFound, StoreError
from byheart.features.sync import config as configs
from byheart.features.sync import pairing, pending
from byheart.features.sync.config import Config
from byheart.features.sync.folder import Folder
from byheart.memory import machines, views
from byheart.memory.call import Call
from byheart.memory.core import Core
from byheart.model.arguments import Sync
from byheart.model.caller import Caller
from byheart.quoting import label
from byheart.store import sync_state

_MINUTE = 60 * times.SECOND


class Synced(Struct, omit_defaults=True):
    key: str | None
    """None once sync is off."""
    sent: int
    received: int
    skipped: list[str] = []
    note: str | None = None


def sync(call: Call, args: Sync) -> Synced:
    if args.off:
        return _switch_off(call, args)
    if args == Sync() and (reply := if_idle(call)):
        return reply
    with _locked(call.core):
        if args.folder is not None or args.key is not None:
            from byheart.features.sync import joining

            joining.switch_on(call, args)
        return _exchange(call, configs.require(call.core.settings), args)


def if_idle(call: Call) -> Synced | None:
    """The reply to a sync, if it has nothing to do."""
    config = configs.require(call.core.settings)
    return Synced(config.key, 0, 0) if _is_idle(call, config, asked=True) else None


def in_background(core: Core) -> None:
    """A failure is kept for `doctor`, and the next turn tries again."""
    if not os.path.exists(core.settings.sync_path):
        return
    call = Call(core, Caller(client="sync"))
    try:
        if not _is_idle(call, configs.require(core.settings), asked=False):
            with _locked(core):
                if config := configs.load(core.settings):
                    _exchange(call, config, Sync())
    except ByheartError as error:
        with _locked(core), suppress(StoreError), core.store.write(optional=True) as tx:
            if (state := sync_state.load(tx)) and state.failure != str(error):
                state.failure = str(error)
                sync_state.save(tx, state)


@contextmanager
def _locked(core: Core) -> Iterator[None]:
    """Saves do not take this lock. Only other syncs wait for it."""
    from filelock import FileLock

    with core.store.read():  # makes the home folder, or names its fault
        pass
    with FileLock(core.settings.home / "sync.lock"):
        yield


def _is_idle(call: Call, config: Config, *, asked: bool) -> bool:
    """If so, that counts as a sync. Only a person's request tries skipped files again."""
    paths = Folder(config.folder).listing()
    with call.read() as tx:
        state = sync_state.load(tx)
        if not state or state.failure or pending.is_due(call, tx, config, state, paths):
            return False
        if asked and tx.all("any_unread_file"):
            return False
        [(at,)] = tx.all("synced_at")
    if asked or abs(call.now - at) > _MINUTE:
        with suppress(StoreError), call.core.store.write(optional=True) as tx:
            tx.run("set_synced_at", at=call.now)
    return True


def _exchange(call: Call, config: Config, args: Sync) -> Synced:
    from byheart.features.sync import steps
    from byheart.features.sync.exchange import Exchange

    exchange, done = Exchange(call, config), []
    steps.run(exchange)
    alone = pending.own_files(exchange.state, exchange.listing) == exchange.listing.keys()
    if args.key and alone:  # the path may be mistyped
        done.append(f"No other machine's files are in {config.folder} yet.")
    if args.pair:
        done.append(f"Paired. The project is called {label(pairing.pair(call, args.pair))} here.")
        steps.run(exchange)
    if args.drop:
        steps.drop(exchange, _other_machine(exchange.state, args.drop))
        done.append(f"Dropped {label(args.drop)}, and removed its files.")
    tally, skipped = exchange.tally, steps.described(exchange.skipped)
    note = views.notes(exchange.notice, *done, machines.conflict_note(call, everywhere=True))
    return Synced(config.key, len(tally.sent), len(tally.received), skipped, note)


def _other_machine(state: sync_state.State, name: str) -> str:
    others = {found: id for id, found in machines.names(state).items() if id != state.machine}
    if name not in others:
        listed = ", ".join(map(label, others)) or "none"
        raise NotFound(f"There is no other machine {name!r}.", f"Other machines: {listed}.")
    return others[name]


def _switch_off(call: Call, args: Sync) -> Synced:
    if args != Sync(off=True):
        raise InvalidInput("`--off` takes no folder and no other option.")
    with _locked(call.core):
        was_on = os.path.exists(call.core.settings.sync_path)
        configs.save(call.core.settings, None)
    note = "Sync is off, and its key is deleted here. Your memories and the folder's files stay."
    return Synced(None, 0, 0, note=note if was_on else "Sync was off already.")
