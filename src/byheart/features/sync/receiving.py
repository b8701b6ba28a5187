"""Reads the files that are new or have changed, whoever wrote them."""

from byheart.features.sync import documents, folder, identity
from byheart.features.sync.documents import Manifest, Page
from byheart.features.sync.envelope import Unreadable
from byheart.features.sync.exchange import Exchange
from byheart.store.sync_state import Peer


class Overtaken(Exception):
    """Another store has sent under this machine's id."""


def receive(exchange: Exchange) -> bool:
    """Returns whether all the files that the machines' latest manifests name have been read."""
    state, manifests = exchange.state, []
    unread = [path for path in exchange.listing if not exchange.name_of(path)]
    # Its own come first, so that it learns of a second store before it records anything.
    unread.sort(key=lambda path: (folder.owner(path) != state.machine, folder.order(path)))
    for done, path in enumerate(unread, 1):
        if file := _open(exchange, path):
            if identity.is_overtaken(state, file):
                raise Overtaken
            if isinstance(file, Manifest):
                manifests.append((path, file))
            else:
                _take_page(exchange, path, file)
        exchange.call.progress("Receiving", done, len(unread))
    manifests.sort(key=lambda found: -found[1].serial)
    whole = [_take_manifest(exchange, path, manifest) for path, manifest in manifests]
    return all(whole)


def _open(exchange: Exchange, path: str) -> Page | Manifest | None:
    try:
        return exchange.envelope.open(exchange.folder.read(path))
    except FileNotFoundError:  # its machine has just replaced it
        del exchange.listing[path]
    except OSError as error:
        exchange.skipped[path] = f"cannot be read ({error.strerror})"
    except Unreadable as error:
        exchange.skipped[path] = str(error)
    return None


def _take_page(exchange: Exchange, path: str, page: Page) -> None:
    with exchange.call.read() as tx:
        rows = tx.all("documents_by_id", ids=[id for id, _ in page.documents])
    ours = {id: body for id, _, body in rows}
    new = [documents.decode(body) for id, body in page.documents if bytes(body) != ours.get(id)]
    with exchange.replica() as replica:
        replica.meet(page.projects, latest=False)
        replica.merge(new)
        exchange.note_read(replica.tx, path, page.name)


def _take_manifest(exchange: Exchange, path: str, manifest: Manifest) -> bool:
    """Returns False if pages that it names are still to come. Then it is read again later."""
    state, sender = exchange.state, manifest.machine
    peer = state.peers.get(sender)
    latest = sender != state.machine and (not peer or manifest.serial >= peer.serial)
    whole = {name for _, name in exchange.files.values()}.issuperset(manifest.pages)
    if latest:
        has = manifest.seen.get(state.machine, 0)
        state.peers[sender] = Peer(manifest.host, manifest.at, manifest.serial, has)
    _raise_to(state.dropped, manifest.dropped)
    if whole:
        _raise_to(state.seen, manifest.seen)
    done = whole or not latest
    with exchange.replica() as replica:
        replica.meet(manifest.projects, latest=latest)
        exchange.note_read(replica.tx, path, manifest.name if done else "")
    return done


def _raise_to(ours: dict[str, int], theirs: dict[str, int]) -> None:
    for machine, serial in theirs.items():
        ours[machine] = max(serial, ours.get(machine, 0))
