"""Writes the pages that have changed or were lost, and then a manifest that names them all."""

import os
from typing import Any

from msgspec import Raw

from byheart.features.sync import folder, pairing, pending
from byheart.features.sync.documents import PAGE, Manifest, Page
from byheart.features.sync.exchange import Exchange
from byheart.store import sync_state


def send(exchange: Exchange) -> None:
    call, state = exchange.call, exchange.state
    lost = {page for page, name in state.pages.items() if not _is_intact(exchange, name)}
    with call.read() as tx:
        pages = sorted(lost | pending.unsent_pages(tx, state))
        outdated = state.sent != state.serial or pending.needs_manifest(call, tx, state)
        projects = pairing.shared(tx, call.caller)
    if not pages and not outdated and _is_intact(exchange, state.manifest):
        return
    # Noted first, or after a kill these files would look like another store's.
    state.serial, state.token = state.serial + 1, os.urandom(4).hex()
    with exchange.store.write() as tx:
        sync_state.save(tx, state)
    sender: dict[str, Any] = {"machine": state.machine, "projects": projects}
    sender |= {"serial": state.serial, "token": state.token}
    written = []
    for done, page in enumerate(pages, 1):
        name = state.pages[page] = folder.file_name(state.serial, state.token, page)
        written.append(_write(exchange, Page(_documents(exchange, page), name=name, **sender)))
        call.progress("Sending", done, len(pages))
    if pages or state.changed > state.seen.get(state.machine, 0):
        state.seen[state.machine] = state.serial
    name = state.manifest = folder.file_name(state.serial, state.token, "manifest")
    names = list(state.pages.values())
    manifest = Manifest(state.name, call.now, names, state.seen, state.dropped, name=name, **sender)
    written.append(_write(exchange, manifest))
    state.sent, state.sent_at = state.serial, call.now
    state.announced = pending.announcement(state, projects)
    with exchange.store.write() as tx:
        for path, name in written:
            exchange.note_read(tx, path, name)
        sync_state.save(tx, state)


def _is_intact(exchange: Exchange, name: str) -> bool:
    return exchange.name_of(folder.path_of(exchange.state.machine, name)) == name != ""


def _documents(exchange: Exchange, page: int) -> list[tuple[str, Raw]]:
    with exchange.call.read() as tx:
        rows = tx.all("documents_between", start=page * PAGE, stop=(page + 1) * PAGE)
    return [(id, Raw(body)) for id, body in rows]


def _write(exchange: Exchange, file: Page | Manifest) -> tuple[str, str]:
    path = folder.path_of(file.machine, file.name)
    exchange.listing[path] = exchange.folder.write(path, exchange.envelope.seal(file))
    return path, file.name
