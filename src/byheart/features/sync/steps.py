"""One sync, step by step: read what is new in the folder, then write what is new here.

It can be killed at any point. A file counts as read in the transaction that merges it, and as
written only once the manifest that names it is in place.
"""

from byheart.features.sync import arrivals, config, identity, pending, receiving, sending
from byheart.features.sync.exchange import Exchange
from byheart.memory import forget
from byheart.store import sync_state


def run(exchange: Exchange) -> None:
    _identify(exchange)
    try:
        all_read = receiving.receive(exchange)
    except receiving.Overtaken:
        _renew(exchange, identity.RESTORED, exchange.state.machine)
        all_read = receiving.receive(exchange)
    _record(exchange)
    _compare(exchange, all_read)
    _record(exchange)
    forget.scrub(exchange.call.core)
    sending.send(exchange)
    _finish(exchange)


def drop(exchange: Exchange, machine: str) -> None:
    """After a `run`, so that this machine has all that the other one's files hold."""
    identity.drop(exchange.state, machine, exchange.listing)
    sending.send(exchange)
    _finish(exchange)


def _identify(exchange: Exchange) -> None:
    state, own, settings = exchange.state, exchange.config, exchange.call.core.settings
    home = identity.home(settings)
    copied = bool(state.machine) and identity.is_copy(state, home)
    state.name, state.home = identity.host(), home
    if own.machine not in ("", state.machine):
        _renew(exchange, identity.RESTORED, own.machine)
    elif copied:  # the files under the old id are the original's
        _renew(exchange, identity.COPIED, None)
    elif state.key_id != own.key_id:
        state.peers, state.seen = {}, {}
        _renew(exchange, None, state.machine)
    elif not own.machine:
        own.machine = state.machine
        config.save(settings, own)


def _renew(exchange: Exchange, notice: str | None, former: str | None) -> None:
    call, state = exchange.call, exchange.state
    if former:
        identity.drop(state, former, exchange.listing)
    identity.renew(state, exchange.config)
    if notice:
        exchange.notice, state.notice, state.noticed_at = notice, notice, call.now
    with exchange.store.write() as tx:
        if not sync_state.load(tx):
            tx.run("fill_outbox", scopes=sync_state.SCOPES, **call.caller.as_owner)
        tx.run("clear_sync_files")
        sync_state.save(tx, state)
    exchange.files.clear()
    config.save(call.core.settings, exchange.config)


def _record(exchange: Exchange) -> None:
    while ids := exchange.ids("outbox"):
        for batch in exchange.batches("Preparing", ids):
            with exchange.replica() as replica:
                replica.record(batch)


def _compare(exchange: Exchange, all_read: bool) -> None:
    if exchange.ids("arrivals"):
        with exchange.store.write() as tx:
            tx.run("delete_plain_arrivals")
    for batch in exchange.batches("Comparing", exchange.ids("arrivals")):
        with exchange.replica() as replica:
            arrivals.settle(replica, exchange.state, batch, all_read=all_read)
    for batch in exchange.batches("Linking", exchange.ids("sources_of_arrived_targets")):
        with exchange.replica() as replica:
            replica.link_up(batch)


def _finish(exchange: Exchange) -> None:
    """Remove this machine's outdated files, and note how the sync went."""
    state, listing = exchange.state, exchange.listing
    outdated = pending.own_files(state, listing) - pending.current_files(state)
    exchange.folder.remove(outdated, drafts_of=[state.machine, *state.inherited])
    for path in outdated:
        del listing[path]
    skipped = {path: why for path, why in exchange.skipped.items() if path in listing}
    state.problems, state.failure = described(skipped), ""
    with exchange.store.write() as tx:
        tx.run("delete_sync_files", paths=list(exchange.files.keys() - listing.keys()))
        for path in skipped:
            exchange.note_read(tx, path, "")
        sync_state.save(tx, state)
        tx.run("set_synced_at", at=exchange.call.now)


def described(skipped: dict[str, str]) -> list[str]:
    return [f"{path} {why}." for path, why in sorted(skipped.items())]
