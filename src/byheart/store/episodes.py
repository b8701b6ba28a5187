"""Reading the rows of episodes, and of how far their sources have been read."""

from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict

from byheart.model.rows import StoredEpisode
from byheart.store.base import Transaction

T = TypeVar("T")


def select(tx: Transaction, statement: str, /, **parameters: Any) -> list[StoredEpisode]:
    found = []
    for *values, files, text in tx.all(statement, **parameters):
        episode = StoredEpisode(*values)
        episode.files, episode.text = msgspec.json.decode(files), text
        found.append(episode)
    return found


def by_seq(tx: Transaction, seqs: list[int]) -> dict[int, StoredEpisode]:
    return {episode.seq: episode for episode in select(tx, "episodes_by_seq", seqs=seqs)}


def columns(episode: StoredEpisode) -> dict[str, Any]:
    return asdict(episode) | {"files": msgspec.json.encode(episode.files).decode()}


def checkpoints(tx: Transaction, space: int, source: str, state: type[T]) -> dict[str, T]:
    decode = msgspec.json.Decoder(state).decode
    return {name: decode(text) for name, text in tx.all("checkpoints", space=space, source=source)}


def set_checkpoint(tx: Transaction, space: int, source: str, name: str, state: object) -> None:
    text = msgspec.json.encode(state).decode()
    tx.run("set_checkpoint", space=space, source=source, name=name, state=text)
