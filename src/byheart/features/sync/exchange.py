"""What the steps of one sync share: the state, the folder's files, and what came of it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from byheart.features.sync.config import Config
from byheart.features.sync.documents import PAGE
from byheart.features.sync.envelope import Envelope
from byheart.features.sync.folder import Folder
from byheart.features.sync.replica import Replica, Tally
from byheart.memory import writing
from byheart.memory.call import Call
from byheart.store import sync_state
from byheart.store.base import Transaction
from byheart.times import Deadline

# A save that finds SQLite locked looks again every 100 ms, and would miss any shorter gap.
_TURN_SECONDS, _PAUSE_SECONDS = 1.0, 0.11


class Exchange:
    """Only one runs at a time for a store. Whoever makes it holds the lock."""

    def __init__(self, call: Call, config: Config) -> None:
        self.call, self.config, self.store = call, config, call.core.store
        self.folder, self.envelope = Folder(config.folder), Envelope(config)
        self.listing = self.folder.listing()
        with call.read() as tx:
            self.state = sync_state.load(tx) or sync_state.State()
            self.files = {path: (mark, name) for path, mark, name in tx.all("sync_files")}
            """Those that were read: the signature, and the name that each was written under."""
        self.tally = Tally()
        self.skipped: dict[str, str] = {}
        """Why, by path."""
        self.notice: str | None = None
        self._turn = Deadline(_TURN_SECONDS)

    @contextmanager
    def replica(self) -> Iterator[Replica]:
        """One transaction. The state is saved with it."""
        if self._turn.left() < 0:
            time.sleep(_PAUSE_SECONDS)
            self._turn = Deadline(_TURN_SECONDS)
        with writing.writer(self.call) as writer:
            yield Replica(writer, self.state, self.tally)
            sync_state.save(writer.tx, self.state)

    def name_of(self, path: str) -> str:
        """Nothing, unless the file has been read as it is now."""
        signature, name = self.files.get(path, ("", ""))
        return name if signature == self.listing.get(path) else ""

    def note_read(self, tx: Transaction, path: str, name: str) -> None:
        self.files[path] = self.listing[path], name
        tx.run("set_sync_file", path=path, signature=self.listing[path], name=name)

    def ids(self, statement: str) -> list[str]:
        with self.call.read() as tx:
            return [id for (id,) in tx.all(statement)]

    def batches(self, step: str, ids: list[str]) -> Iterator[list[str]]:
        for start in range(0, len(ids), PAGE):
            yield ids[start : start + PAGE]
            self.call.progress(step, min(start + PAGE, len(ids)), len(ids))
