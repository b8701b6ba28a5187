"""The models that this process has loaded, and what it does when one is missing."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from byheart.errors import ModelError
from byheart.search.models import folder
from byheart.search.models.spec import DEFAULT, RERANKER, SHORT_NAMES, ModelSpec

if TYPE_CHECKING:
    from byheart.search.models.embedder import Backend, Embedder
    from byheart.search.models.local import Reranker

Downloads = Literal["background", "wait", "progress", "never"]
"""A server downloads in the background, a program waits, and a command shows progress."""

# After a failed download, a machine that is offline should not pay for a new try at each call.
_RETRY_SECONDS = 600


class ModelCache:
    def __init__(self, path: Path, downloads: Downloads) -> None:
        self.path = path
        self._downloads = downloads
        self._lock = threading.Lock()
        self._embedder: Embedder | None = None
        self._reranker: Reranker | None = None
        self._downloading: dict[ModelSpec, threading.Thread] = {}

    @property
    def loading(self) -> bool:
        return self._lock.locked()

    def embedder(self, choice: ModelSpec, *, may_wait: bool) -> "Embedder":
        """Raises ModelError, with the reason, while the model cannot serve."""
        with self._lock:
            if self._embedder is None or self._embedder.choice != choice:
                backend = self._backend(choice, may_wait)
                from byheart.search.models.embedder import Embedder

                self._embedder = Embedder(choice, backend)
            return self._embedder

    def reranker(self) -> "Reranker":
        with self._lock:
            if self._reranker is None:
                manifest = self._require(RERANKER, may_wait=True)
                from byheart.search.models.local import Reranker

                self._reranker = Reranker(folder.locate(self.path, RERANKER), manifest)
            return self._reranker

    def has(self, choice: ModelSpec) -> bool:
        if choice.url or (self._embedder and self._embedder.choice == choice):
            return True
        if choice == RERANKER and self._reranker:
            return True
        return folder.verify(folder.locate(self.path, choice)) is not None

    def pull(self, choice: ModelSpec) -> None:
        if choice.url:
            return
        from byheart.search.models.install import install

        failure = self._failure_file(choice)
        try:
            install(self.path, choice, progress=self._downloads == "progress")
        except ModelError as error:
            with suppress(OSError):
                failure.write_text(str(error), encoding="utf-8")
            raise
        with suppress(OSError):
            failure.unlink()

    def prepare(self, name: str, url: str | None, key_variable: str | None) -> ModelSpec:
        """Fetch and try a model that the user has named."""
        from byheart.search.models import calibration, install

        if url:
            choice = ModelSpec(name, url=url, key_variable=key_variable)
        else:
            name = SHORT_NAMES.get(name, name)
            choice = DEFAULT if name == DEFAULT.name else install.identify(name)
        self.pull(choice)
        if choice == DEFAULT:
            return choice
        return replace(choice, calibration=calibration.measure(self._backend(choice, True)))

    def recent_failure(self, choice: ModelSpec) -> str | None:
        failure = self._failure_file(choice)
        with suppress(OSError):
            if time.time() - failure.stat().st_mtime < _RETRY_SECONDS:
                return failure.read_text(encoding="utf-8")
        return None

    def _failure_file(self, choice: ModelSpec) -> Path:
        return Path(f"{folder.locate(self.path, choice)}.failed")

    def _backend(self, choice: ModelSpec, may_wait: bool) -> "Backend":
        if choice.url:
            from byheart.search.models.endpoint import EndpointEmbedder

            return EndpointEmbedder(choice)
        manifest = self._require(choice, may_wait)
        from byheart.search.models.local import LocalEmbedder

        return LocalEmbedder(folder.locate(self.path, choice), manifest)

    def _require(self, choice: ModelSpec, may_wait: bool) -> folder.Manifest:
        path = folder.locate(self.path, choice)
        if manifest := folder.verify(path):
            return manifest
        if failure := self.recent_failure(choice):
            raise ModelError(failure)
        if self._downloads == "background":
            self._start_download(choice)
            raise ModelError(f"{choice.name} is still downloading.")
        if may_wait and self._downloads != "never":
            self.pull(choice)
            if manifest := folder.verify(path):
                return manifest
        raise ModelError(f"{choice.name} is not downloaded yet.", "Run `byheart models pull`.")

    def _start_download(self, choice: ModelSpec) -> None:
        def download() -> None:
            with suppress(ModelError):  # `pull` has kept the reason for the next reply
                self.pull(choice)

        running = self._downloading.get(choice)
        if running is None or not running.is_alive():
            self._downloading[choice] = threading.Thread(target=download, daemon=True)
            self._downloading[choice].start()
