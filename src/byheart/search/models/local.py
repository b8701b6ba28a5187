"""Runs the embedding model and the reranker on this machine's processor."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer, Truncation

from byheart.errors import ModelError
from byheart.search.models.embedder import Floats, unit
from byheart.search.models.spec import GRAPH, TOKENIZER, Manifest

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Batches stay small enough for the processor's cache, which beats larger ones.
_BATCH_TOKENS = 256
# Each batch runs on one thread. Whole batches share out better than single operators do.
_THREADS = ThreadPoolExecutor(min(_CORES, 4), thread_name_prefix="byheart-model")


class _Network:
    def __init__(self, path: Path, manifest: Manifest) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False
        try:
            self._session = onnxruntime.InferenceSession(
                path / GRAPH, options, providers=["CPUExecutionProvider"]
            )
            self._tokenizer = Tokenizer.from_file(path / TOKENIZER).compile()
        except Exception as error:  # neither library has a base class for its errors
            raise ModelError(f"Cannot load {path}: {error}.", "Choose another model.") from error
        self._inputs = {entry.name for entry in self._session.get_inputs()}
        self._truncation = Truncation(manifest.max_tokens)

    def is_one_token(self, word: str) -> bool:
        return len(self._tokenizer.encode(word, add_special_tokens=False, padding=None)) == 1

    def run(
        self,
        inputs: Sequence[str | tuple[str, str]],
        reduce: Callable[[Floats, NDArray[np.int64]], Floats],
        *,
        parallel: bool,
    ) -> Floats:
        """`reduce` turns a batch's output and attention mask into one row for each input."""
        encoded = [
            self._tokenizer.encode(
                item, padding=None, truncation=self._truncation, encode_special_tokens=True
            )
            for item in inputs
        ]

        def run_batch(rows: list[int]) -> Floats:
            feed = _pad([encoded[row] for row in rows])
            try:
                output = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
            except Exception as error:
                raise ModelError(f"The model failed: {error}.", "Choose another one.") from error
            return reduce(output, feed["attention_mask"])

        batches = list(_by_length([len(encoding) for encoding in encoded]))
        spread = _THREADS.map if parallel and len(batches) > 1 else map
        results = np.concatenate(list(spread(run_batch, batches)))
        return results[np.argsort([row for rows in batches for row in rows])]


def _by_length(lengths: list[int]) -> Iterator[list[int]]:
    """Groups rows of like length, longest first, so that little is spent on padding."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        width = lengths[batch[0]] if batch else 0
        if width * (len(batch) + 1) > _BATCH_TOKENS or lengths[row] < 0.85 * width:
            yield batch
            batch = []
        batch.append(row)
    yield batch


def _pad(batch: list[Encoding]) -> dict[str, NDArray[np.int64]]:
    ids, types, mask = np.zeros((3, len(batch), len(batch[0])), np.int64)
    for row, encoding in enumerate(batch):
        length = len(encoding)
        ids[row, :length] = encoding.ids
        types[row, :length] = encoding.type_ids
        mask[row, :length] = 1
    positions = np.tile(np.arange(ids.shape[1], dtype=np.int64), (len(batch), 1))
    return {
        "input_ids": ids,
        "token_type_ids": types,
        "attention_mask": mask,
        "position_ids": positions,
    }


class LocalEmbedder:
    def __init__(self, path: Path, manifest: Manifest, *, centred: bool = False) -> None:
        self._network = _Network(path, manifest)
        self._manifest = manifest
        self._centre = np.array(manifest.centre, np.float32) if centred else None

    def embed(self, texts: Sequence[str], *, query: bool = False, urgent: bool = True) -> Floats:
        prefix = self._manifest.query_prefix if query else self._manifest.passage_prefix
        vectors = self._network.run([prefix + text for text in texts], self._pool, parallel=urgent)
        return vectors if self._centre is None else unit(vectors) - self._centre

    def knows(self, word: str) -> bool:
        return self._network.is_one_token(word)

    def _pool(self, output: Floats, mask: NDArray[np.int64]) -> Floats:
        if output.ndim == 2:  # the export pools by itself
            return output
        if self._manifest.first_token:
            return output[:, 0]
        match self._manifest.pooling:
            case "lasttoken":
                return np.asarray(output[np.arange(len(output)), mask.sum(1) - 1])
            case "max":
                return np.asarray(np.where(mask[..., None], output, -np.inf).max(1))
            case "weightedmean":
                mask = mask * mask.cumsum(1)
        return np.asarray(np.einsum("btw,bt->bw", output, mask.astype(np.float32)))


class Reranker:
    def __init__(self, path: Path, manifest: Manifest) -> None:
        self._network = _Network(path, manifest)

    def score(self, query: str, passages: Sequence[str]) -> Floats:
        """One logit for each passage: above 0, it probably answers the query."""
        pairs = [(query, passage) for passage in passages]
        return self._network.run(pairs, lambda output, _: output.reshape(-1), parallel=True)
