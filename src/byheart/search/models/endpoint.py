"""Embeddings from an OpenAI-compatible endpoint, such as OpenAI's or Ollama's."""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from byheart.errors import ModelError
from byheart.search.models.service import Service
from byheart.search.models.spec import ModelSpec

# OpenAI takes 2,048 inputs and 300,000 tokens a request, and 8,192 tokens an input. A token is
# at least a byte, so these bounds hold for any text.
_BATCH = 2048
_BATCH_BYTES = 300_000
_INPUT_BYTES = 8000


class _Item(msgspec.Struct):
    index: int
    embedding: list[float]


class _Reply(msgspec.Struct):
    data: list[_Item]


class EndpointEmbedder:
    def __init__(self, choice: ModelSpec) -> None:
        self._model = choice.name
        self._service = Service(choice.url or "", choice.key_variable)

    def embed(
        self, texts: Sequence[str], *, query: bool = False, urgent: bool = True
    ) -> NDArray[np.float32]:
        batches: list[list[str]] = [[]]
        size = 0
        for text in texts:
            data = text.encode()[:_INPUT_BYTES]
            if len(batches[-1]) == _BATCH or size + len(data) > _BATCH_BYTES:
                batches.append([])
                size = 0
            batches[-1].append(data.decode(errors="ignore"))
            size += len(data)
        rows = [row for batch in batches for row in self._request(batch, urgent)]
        if len({len(row) for row in rows}) != 1 or not rows[0]:
            raise ModelError(
                f"{self._service.url} sent vectors of uneven width.", "Check the model."
            )
        return np.array(rows, np.float32)

    def knows(self, word: str) -> bool:
        return len(word) < 7  # no vocabulary to ask, and short words have many real neighbours

    def _request(self, batch: list[str], urgent: bool) -> list[list[float]]:
        body = {"model": self._model, "input": batch, "encoding_format": "float"}
        reply = self._service.post("/embeddings", body, _Reply, seconds=10 if urgent else 120)
        items = sorted(reply.data, key=lambda item: item.index)
        if [item.index for item in items] != list(range(len(batch))):
            raise ModelError(f"{self._service.url} left out some embeddings.", "Check the model.")
        return [item.embedding for item in items]
