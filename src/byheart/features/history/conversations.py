"""Finds a project's conversations in each client's files, and reads what is new in them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from byheart.features.history.pace import Pace
from byheart.formats.transcripts import READERS
from byheart.formats.transcripts.steps import Step, Transcript
from byheart.history_index.history import History
from byheart.model.rows import Space, StoredEpisode
from byheart.repo import checkout as checkouts
from byheart.store import episodes
from byheart.times import Deadline

_BATCH_SECONDS = 1
"""A few episodes can take long to read, and a kill must not cost more than this."""


class Checkpoint(Struct, omit_defaults=True):
    folder: str
    """Where it was held. Of another project's conversation, nothing else is read or kept."""
    signature: str = ""
    """As it was when read to its end."""
    position: int = 0
    """Where the first of the open episodes starts."""
    open: list[str] = []
    """The ids of the last episodes, which what follows may still change."""
    skipped: int = 0
    skipped_to: int = -1
    """The position of the last record that `skipped` counts."""


class Found(Struct):
    client: str
    transcript: Transcript
    checkpoint: Checkpoint

    @property
    def name(self) -> str:
        return _name(self.client, self.transcript)


def _name(client: str, transcript: Transcript) -> str:
    return f"{client} {transcript.id} {transcript.path}"


class Survey:
    """The conversations that the clients have now, sorted by whose they are."""

    def __init__(self, roots: Sequence[str], known: dict[str, Checkpoint]) -> None:
        self.ours: list[Found] = []
        self.others: dict[str, Checkpoint] = {}
        """Those that were not known yet."""
        self.unreadable: list[str] = []
        is_ours = cache(lambda folder: _is_within(folder, roots))
        for client, reader in READERS.items():
            try:
                transcripts = list(reader.find(roots))
            except OSError as error:
                self.unreadable.append(str(error))
                continue
            for transcript in transcripts:
                name = _name(client, transcript)
                if (checkpoint := known.get(name)) is None:
                    checkpoint = Checkpoint("")
                    with suppress(OSError):
                        checkpoint.folder = reader.folder(transcript)
                if is_ours(checkpoint.folder):
                    self.ours.append(Found(client, transcript, checkpoint))
                elif checkpoint.folder and name not in known:
                    self.others[name] = checkpoint

    def due(self) -> list[Found]:
        return [f for f in self.ours if f.transcript.signature != f.checkpoint.signature]


def _is_within(folder: str, roots: Sequence[str]) -> bool:
    """A repository inside a working tree is a project of its own."""
    if not os.path.isabs(folder) or "\0" in folder:
        return False
    path = Path(os.path.realpath(folder))
    if not any(map(path.is_relative_to, roots)):
        return False
    checkout = checkouts.find(path)
    return checkout is not None and str(checkout.root) in roots


def checkpoints(history: History, space: Space) -> dict[str, Checkpoint]:
    with history.store.read() as tx:
        return episodes.checkpoints(tx, space.id, "conversation", Checkpoint)


def is_of(session: str | None, id: str) -> bool:
    """Whether a hook's session is this conversation. Gemini's files have the start of its id."""
    return bool(session and id and session.startswith(id) and (len(id) == 8 or id == session))


def catch_up(
    history: History, space: Space, roots: Sequence[str], pace: Pace, but: str | None = None
) -> list[str]:
    """Returns what could not be read. `but` is a session to leave for later."""
    survey = Survey(roots, checkpoints(history, space))
    due = [found for found in survey.due() if not is_of(but, found.transcript.id)]
    # What is added last gets its vector first. In a hurry, the newest must be sure of its turn.
    due.sort(key=lambda found: found.transcript.modified, reverse=pace.hurried)
    batch, deadline = _Batch(history, space, survey.others, pace), pace.deadline()
    for done, found in enumerate(due, 1):
        try:
            for read, dropped, checkpoint in _read(found, roots):
                batch.add(found.name, read, dropped, checkpoint)
                if deadline.left() < 0:
                    batch.write()
                    return survey.unreadable
        except OSError as error:
            survey.unreadable.append(str(error))
        pace.progress("Reading conversations", done, len(due))
    batch.write()
    return survey.unreadable


class _Batch:
    def __init__(
        self, history: History, space: Space, checkpoints: dict[str, Checkpoint], pace: Pace
    ) -> None:
        self._history, self._space, self._pace = history, space, pace
        self._checkpoints = checkpoints
        self._read: list[StoredEpisode] = []
        self._dropped: list[str] = []
        self._due = Deadline(_BATCH_SECONDS)

    def add(
        self, name: str, read: list[StoredEpisode], dropped: list[str], checkpoint: Checkpoint
    ) -> None:
        self._read += read
        self._dropped += dropped
        self._checkpoints[name] = checkpoint
        if len(self._read) >= self._pace.batch or self._due.left() < 0:
            self.write()

    def write(self) -> None:
        if not self._checkpoints:
            return
        with self._history.writer(self._space, optional=self._pace.hurried) as writer:
            writer.remove(self._dropped)
            writer.put(self._read)
            for name, checkpoint in self._checkpoints.items():
                writer.checkpoint("conversation", name, checkpoint)
        self._read, self._dropped, self._checkpoints = [], [], {}
        self._due = Deadline(_BATCH_SECONDS)


def _read(
    found: Found, roots: Sequence[str]
) -> Iterator[tuple[list[StoredEpisode], list[str], Checkpoint]]:
    """Episodes, the ids of earlier ones that are no longer cut so, and the checkpoint after."""
    from byheart.features.history import exchanges, subjects

    reader, transcript, state = READERS[found.client], found.transcript, replace(found.checkpoint)

    def steps(position: int) -> Iterator[Step]:
        for step in reader.read(transcript, position):
            if step.kind == "unknown" and step.position > state.skipped_to:
                state.skipped, state.skipped_to = state.skipped + 1, step.position
            yield step

    if state.position:
        first = next(exchanges.read(reader.read(transcript, state.position), transcript), None)
        if not first or (first.id, first.position) != (state.open[0], state.position):
            state.position, state.skipped, state.skipped_to = 0, 0, -1  # it was written anew
    former = list(state.open)
    for stretches, is_last in subjects.cut(exchanges.read(steps(state.position), transcript)):
        made = (exchanges.episode(s, found.client, transcript.id, roots) for s in stretches)
        read = [episode for episode in made if episode]
        former = [id for id in former if all(id != stretch[0].id for stretch in stretches)]
        if stretches:
            state.position = stretches[0][0].position
            state.open = [stretch[0].id for stretch in stretches]
        if is_last:
            yield read, former, replace(state, signature=transcript.signature)
        else:
            yield read, [], replace(state, open=state.open + former)
