"""The models that this process has loaded, and what it does when one is missing."""

import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from byheart.errors import ModelError
from byheart.search.models.spec import (
    DEFAULT,
    FORMER_DEFAULT,
    RERANKER,
    SHORT_NAMES,
    Manifest,
    ModelSpec,
    verify,
)

if TYPE_CHECKING:
    from byheart.search.models.embedder import Backend, Embedder
    from byheart.search.models.local import Reranker

Downloads = Literal["background", "wait", "progress", "never"]
"""A server downloads in the background, a program waits, and a command shows progress."""

# After a failed download, a machine that is offline should not pay for a new try at each call.
_RETRY_SECONDS = 600
_CALIBRATED = {spec.name: spec for spec in (DEFAULT, FORMER_DEFAULT)}
NO_RUNTIME = (
    "onnxruntime, which runs the models, has no build for this Python on this machine. Install "
    "byheart with Python 3.13 to search by meaning."
)


@cache
def _can_run() -> bool:
    from importlib.util import find_spec

    return find_spec("onnxruntime") is not None


class ModelCache:
    def __init__(self, path: Path, downloads: Downloads) -> None:
        self.path = path
        self._downloads = downloads
        self.may_download = downloads != "never"
        self._lock = threading.Lock()
        self._embedder: Embedder | None = None
        self._reranker: Reranker | None = None
        self._downloading: dict[ModelSpec, threading.Thread] = {}

    @property
    def loading(self) -> bool:
        return self._lock.locked()

    def embedder(self, spec: ModelSpec, *, may_wait: bool) -> "Embedder":
        """Raises ModelError, with the reason, while the model cannot serve."""
        with self._lock:
            if self._embedder is None or self._embedder.spec != spec:
                self._embedder = self.load(spec, may_wait=may_wait)
            return self._embedder

    def load(self, spec: ModelSpec, *, may_wait: bool) -> "Embedder":
        """A model that is not kept here, so the one that serves stays loaded."""
        backend = self.backend(spec, may_wait=may_wait)
        from byheart.search.models.embedder import Embedder

        return Embedder(spec, backend)

    def reranker(self) -> "Reranker":
        with self._lock:
            if self._reranker is None:
                manifest = self._require(RERANKER, may_wait=True)
                from byheart.search.models.local import Reranker

                self._reranker = Reranker(RERANKER.folder(self.path), manifest)
            return self._reranker

    def has(self, spec: ModelSpec) -> bool:
        in_use = self._embedder and self._embedder.spec == spec
        if spec.url or in_use or (spec == RERANKER and self._reranker):
            return True
        return _can_run() and verify(spec.folder(self.path)) is not None

    def pull(self, spec: ModelSpec, *, renew: bool = False) -> None:
        if spec.url:
            return
        if not _can_run():
            raise ModelError(NO_RUNTIME)
        from byheart.search.models.install import install

        failure = self._failure_file(spec)
        try:
            install(self.path, spec, progress=self._downloads == "progress", renew=renew)
        except ModelError as error:
            with suppress(OSError):
                failure.write_text(str(error), encoding="utf-8")
            raise
        with suppress(OSError):
            failure.unlink()

    def prepare(self, wanted: ModelSpec) -> ModelSpec:
        """Fetch and try a model that the user has named."""
        from byheart.search.models import embedder, install

        spec, url = wanted, wanted.url
        if not url:
            name = SHORT_NAMES.get(wanted.name, wanted.name)
            spec = replace(_CALIBRATED.get(name) or install.identify(name), prefixes=spec.prefixes)
        self.pull(spec, renew=spec.name not in (*_CALIBRATED, *SHORT_NAMES.values()))
        if spec in _CALIBRATED.values():
            return spec
        if not url:
            spec = replace(spec, centred=bool(self._require(spec, True).centre))
        return replace(spec, calibration=embedder.calibrate(self.backend(spec, may_wait=True)))

    def recent_failure(self, spec: ModelSpec) -> str | None:
        if not _can_run():
            return NO_RUNTIME
        failure = self._failure_file(spec)
        with suppress(OSError):
            if time.time() - failure.stat().st_mtime < _RETRY_SECONDS:
                return failure.read_text(encoding="utf-8")
        return None

    def _failure_file(self, spec: ModelSpec) -> Path:
        return Path(f"{spec.folder(self.path)}.failed")

    def backend(self, spec: ModelSpec, *, may_wait: bool) -> "Backend":
        if spec.url:
            from byheart.search.models.endpoint import EndpointEmbedder

            return EndpointEmbedder(spec)
        manifest = self._require(spec, may_wait)
        if given := spec.prefixes:
            manifest = replace(manifest, query_prefix=given.query, passage_prefix=given.passage)
        from byheart.search.models.local import LocalEmbedder

        return LocalEmbedder(spec.folder(self.path), manifest, centred=spec.centred)

    def _require(self, spec: ModelSpec, may_wait: bool) -> Manifest:
        path = spec.folder(self.path)
        if _can_run() and (manifest := verify(path)):
            return manifest
        if failure := self.recent_failure(spec):
            raise ModelError(failure)
        if self._downloads == "background":
            self._start_download(spec)
            raise ModelError(f"{spec.name} is still downloading.")
        if may_wait and self.may_download:
            self.pull(spec)
            if manifest := verify(path):
                return manifest
        raise ModelError(f"{spec.name} is not downloaded yet.", "Run `byheart models pull`.")

    def _start_download(self, spec: ModelSpec) -> None:
        def download() -> None:
            with suppress(ModelError):  # `pull` has kept the reason for the next reply
                self.pull(spec)

        running = self._downloading.get(spec)
        if running is None or not running.is_alive():
            self._downloading[spec] = threading.Thread(target=download, daemon=True)
            self._downloading[spec].start()
