"""The store of episodes, and the one place that writes them with their index.

It is a SQLite file apart from the memories, wherever those are. So no export, backup, sync or
server has a way to an episode, and a long reading holds up no save.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from byheart.errors import NotFound, StoreError
from byheart.history_index import erased, index
from byheart.lazy import cached_property
from byheart.model import ids
from byheart.model.caller import LOCAL_MEMBER, LOCAL_ORG
from byheart.model.rows import DESCRIBES, Space, StoredEpisode
from byheart.search import indexing, terms
from byheart.store import episodes
from byheart.store.base import Transaction
from byheart.store.sqlite import database
from byheart.store.sqlite.store import SqliteStore

if TYPE_CHECKING:
    from byheart.search.engine import Engine

LEARNED, DECLINED = "history", "declined"
_BATCH = 1000


class _Store(SqliteStore):
    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with super().connection() as connection:
                yield connection
        except database.Damaged as error:  # no backup has it
            fix = f"Delete the folder {self.path.parent}, and run `byheart learn` in each project."
            raise StoreError(error.cause, fix) from error


class History:
    def __init__(self, path: Path, memories: Callable[[], "Engine"]) -> None:
        """`memories` gives the engine whose models this shares."""
        self.store, self._memories = _Store(path), memories

    @cached_property
    def index(self) -> index.Index:
        return index.Index(self.store, self._memories())

    def spaces(self, scope: str = LEARNED) -> list[Space]:
        """One for each project that is learned. Asking does not create the file."""
        if not self.store.path.exists():
            return []
        with self.store.read() as tx:
            return _spaces(tx, scope)

    def space_of(self, project: str | None, scope: str = LEARNED) -> Space | None:
        return next((space for space in self.spaces(scope) if space.project == project), None)

    def get(self, id: str) -> StoredEpisode | None:
        with self.store.read() as tx:
            return next(reversed(episodes.select(tx, "episodes_by_id", ids=[id])), None)

    def ids_starting(self, prefix: str) -> list[str]:
        if not prefix.startswith(ids.EPISODE) or not ids.is_prefix(prefix[len(ids.EPISODE) :]):
            return []
        first, last = (ids.EPISODE + end for end in ids.range_of(prefix[len(ids.EPISODE) :]))
        with self.store.read() as tx:
            return [id for (id,) in tx.all("episode_ids_between", first=first, last=last)]

    def start(self, project: str) -> Space:
        with self.store.write() as tx:
            return _open_space(tx, project, LEARNED)

    def move(self, space: Space, project: str) -> Space:
        with self.store.write() as tx:
            tx.run("move_history", space=space.id, project=project)
        return replace(space, project=project)

    def stop(self, project: str) -> None:
        """Deletes all that was derived. What was forgotten stays so, should learning resume."""
        with self.store.write() as tx:
            for space in _spaces(tx, LEARNED):
                if space.project == project:
                    for table in ("episodes", "passages", "postings", "checkpoints"):
                        tx.run(f"clear_{table}", space=space.id)
                    tx.run("decline_space", space=space.id)
                    _scrub_later(tx)
            _open_space(tx, project, DECLINED)
        self.scrub()

    @contextmanager
    def writer(self, space: Space, *, optional: bool = False) -> Iterator["EpisodeWriter"]:
        """Episodes and the checkpoint after them go in together, so a kill repeats nothing."""
        with self.store.write(optional=optional) as tx:
            if all(space.id != other.id for other in _spaces(tx, LEARNED)):
                raise NotFound("Learning was switched off meanwhile.", "Run `byheart learn` again.")
            yield EpisodeWriter(tx, space.id)

    def forget(self, wanted: Sequence[str]) -> list[str]:
        """Returns the ids that were episodes'."""
        with self.store.write() as tx:
            if found := episodes.select(tx, "episodes_by_id", ids=list(wanted)):
                _delete(tx, found)
                tx.run_many("add_tombstone", ({"kind": "id", "value": e.id} for e in found))
                _scrub_later(tx)
        self.scrub()
        return list(dict.fromkeys(episode.id for episode in found))

    def dismissed(self) -> set[str]:
        """The ids of the suggested rules that the user does not want."""
        with self.store.read() as tx:
            return {id for (id,) in tx.all("tombstones", kind="id")}

    def dismiss(self, rules: Iterable[str]) -> None:
        with self.store.write() as tx:
            tx.run_many("add_tombstone", ({"kind": "id", "value": id} for id in rules))

    def erase_words(self, texts: Iterable[str]) -> None:
        """Of memories that are being erased. `scrub` then removes the traces."""
        sentences = [sentence for text in texts for sentence in erased.sentences(text) if sentence]
        fingerprints = set(map(erased.fingerprint, sentences))
        eraser = erased.Eraser(fingerprints)
        with self.store.write() as tx:
            tx.run_many("add_tombstone", ({"kind": "words", "value": f} for f in fingerprints))
            for space in _spaces(tx, LEARNED):
                for old in _holding(tx, space, sentences):
                    if (text := eraser.mask(old.text)) != old.text:
                        _replace(tx, old, replace(old, text=text))
                        _scrub_later(tx)

    def scrub(self) -> bool:
        """Removes what deleted text left in the file. False if that must be tried again."""
        with suppress(StoreError):
            with self.store.read() as tx:
                meta: dict[str, str] = dict(tx.all("all_meta"))
            if due := meta.get("scrub"):
                if not self.store.scrub():
                    return False
                with self.store.write(optional=True) as tx:
                    tx.run("delete_meta", key="scrub", value=due)
            return True
        return False

    def reindex(self) -> None:
        """As the index needs when `terms.VERSION` has risen. The vectors are made again."""
        after = 0
        while True:
            with self.store.write() as tx:
                batch = episodes.select(tx, "episodes_after", after=after, limit=_BATCH)
                if not batch:
                    tx.run("set_meta", key="terms", value=str(terms.VERSION))
                    return
                index.drop(tx, batch)
                index.add(tx, batch)
            after = batch[-1].seq


class EpisodeWriter:
    def __init__(self, tx: Transaction, space: int) -> None:
        self.tx, self._space = tx, space

    def put(self, read: Sequence[StoredEpisode]) -> None:
        """Adds each, or updates it, unless it was forgotten. Secrets must be redacted already."""
        if not read:
            return
        tx, added = self.tx, list[StoredEpisode]()
        forgotten = {id for (id,) in tx.all("tombstones", kind="id")}
        eraser = erased.Eraser(each for (each,) in tx.all("tombstones", kind="words"))
        known = {_key(episode): episode for episode in self._with_ids(e.id for e in read)}
        for new in {_key(episode): episode for episode in read}.values():
            if new.id in forgotten:
                continue
            new.space, new.text = self._space, eraser.mask(new.text)
            if (old := known.get(_key(new))) is None:
                [(new.seq,)] = tx.all("add_episode", **episodes.columns(new))
                added.append(new)
            elif old.origin == new.origin or old.at < new.at:  # a fork copies its start
                _replace(tx, old, replace(new, seq=old.seq))
        _index(tx, added)

    def remove(self, ids: Iterable[str]) -> None:
        _delete(self.tx, self._with_ids(ids))

    def remove_commits(self, hashes: Iterable[str]) -> None:
        where = {"space": self._space, "source": "commit", "origins": list(hashes)}
        _delete(self.tx, episodes.select(self.tx, "episodes_by_origin", **where))

    def checkpoint(self, source: str, name: str, state: object) -> None:
        episodes.set_checkpoint(self.tx, self._space, source, name, state)

    def drop_checkpoints(self, source: str, names: Iterable[str]) -> None:
        self.tx.run("delete_checkpoints", space=self._space, source=source, names=list(names))

    def _with_ids(self, ids: Iterable[str]) -> list[StoredEpisode]:
        found = episodes.select(self.tx, "episodes_by_id", ids=list(ids))
        return [episode for episode in found if episode.space == self._space]


def _key(episode: StoredEpisode) -> str:
    return episode.origin if episode.source == "commit" else episode.id


def _spaces(tx: Transaction, scope: str) -> list[Space]:
    return [space for row in tx.all("history_spaces") if (space := Space(*row)).scope == scope]


def _open_space(tx: Transaction, project: str, scope: str) -> Space:
    address = {"org": LOCAL_ORG, "owner": LOCAL_MEMBER, "project": project, "place": ""}
    rows = tx.all("find_space", **address, scope=scope)
    return Space(*(rows or tx.all("add_space", **address, scope=scope))[0])


def _index(tx: Transaction, rows: Sequence[StoredEpisode]) -> None:
    index.add(tx, rows)
    tx.run_many(
        "add_episode_file",
        (
            {"space": episode.space, "path": path, "episode": episode.seq}
            for episode in rows
            if episode.weight >= DESCRIBES
            for path in episode.files
        ),
    )


def _replace(tx: Transaction, old: StoredEpisode, new: StoredEpisode) -> None:
    if new != old:
        tx.run("update_episode", **episodes.columns(new))
        tx.run("clear_episode_files", episode=old.seq)
        index.drop(tx, [old])
        _index(tx, [new])


def _delete(tx: Transaction, rows: Sequence[StoredEpisode]) -> None:
    index.drop(tx, rows)
    tx.run("delete_episodes", seqs=[episode.seq for episode in rows])


def _scrub_later(tx: Transaction) -> None:
    tx.run("set_meta", key="scrub", value=ids.new())


def _holding(tx: Transaction, space: Space, sentences: list[set[str]]) -> list[StoredEpisode]:
    """The episodes that have enough of a sentence's terms to be worth reading."""
    postings = indexing.postings(tx, [space], list(set().union(*sentences)))
    holders = {term: indexing.slots_in(rows) for term, rows in postings.items()}
    slots: set[int] = set()
    for sentence in sentences:
        counts = Counter(slot for term in sentence for slot in holders.get(term, ()))
        slots.update(s for s, count in counts.items() if count >= erased.needed(len(sentence)))
    return episodes.select(tx, "episodes_in_slots", space=space.id, slots=list(slots))
