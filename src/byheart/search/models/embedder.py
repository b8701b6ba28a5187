"""An embedding model as search uses it: unit vectors, and cosines on a scale common to all."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from byheart.search.language import is_english
from byheart.search.models.spec import ModelSpec

Floats = NDArray[np.floating[Any]]


class Backend(Protocol):
    def embed(self, texts: Sequence[str], *, query: bool = False, urgent: bool = True) -> Floats:
        """One vector for each text. Work that is not `urgent` takes one core, and can wait."""

    def knows(self, word: str) -> bool:
        """Whether this is surely a real word, and so no typo."""


def unit(vectors: Floats) -> Floats:
    lengths = np.sqrt((vectors * vectors).sum(-1, keepdims=True))
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def to_int8(vectors: Floats) -> NDArray[np.int8]:
    """Each vector fills the range by itself. Its scale is not kept: cosines ignore it."""
    peaks = np.maximum(np.abs(vectors).max(-1, keepdims=True), 1e-9)
    return np.asarray(np.rint(vectors * (127 / peaks)), np.int8)


class Embedder:
    def __init__(self, choice: ModelSpec, backend: Backend) -> None:
        self.choice = choice
        self._backend = backend
        self.steepness = 0.5 / (choice.calibration.related - choice.calibration.unrelated)
        self.knows = backend.knows

    def reads(self, text: str) -> bool:
        return self.choice.calibration.multilingual or is_english(text)

    def query(self, text: str) -> Floats:
        return unit(self._backend.embed([text], query=True)[0])

    def passages(self, texts: Sequence[str], *, urgent: bool = True) -> list[bytes]:
        """The vectors to store. One is empty where the model would give only noise."""
        vectors = [b""] * len(texts)
        if rows := [row for row, text in enumerate(texts) if self.reads(text)]:
            embedded = self._backend.embed([texts[row] for row in rows], urgent=urgent)
            for row, vector in zip(rows, to_int8(embedded), strict=True):
                vectors[row] = vector.tobytes()
        return vectors

    def restore(self, stored: bytes) -> Floats:
        return unit(np.frombuffer(stored, np.int8).astype(np.float32))

    def similarity(self, cosines: Floats) -> Floats:
        """About 0 for unrelated texts and 0.5 for a question and its answer, for any model."""
        return (cosines - self.choice.calibration.unrelated) * self.steepness
