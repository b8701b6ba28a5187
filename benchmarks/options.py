"""What one run was asked to do, and where it may write."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

# What a program needs to start and to reach the model hub. No user setting gets through.
_INHERITED = (
    *("PATH", "LANG", "SYSTEMROOT", "TMPDIR", "TEMP", "HF_ENDPOINT"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"),
)


@dataclass(frozen=True)
class Options:
    data: Path
    cache: Path  # Outlives the run: peers, models and the large store.
    scratch: Path  # Removed when the run ends.
    sets: tuple[str, ...] = ()
    systems: tuple[str, ...] = ()
    stores: int | None = None
    every: int = 1
    results: Path | None = None
    reuse: bool = False
    rounds: int = 200
    size: int = 100_000
    peer_python: str | None = None

    @contextmanager
    def home(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            yield Path(folder)


def environment(home: Path, **settings: str) -> dict[str, str]:
    """The environment of a measured program: a throw-away home, and no telemetry."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name.upper() in _INHERITED or name.startswith("HF_HUB_")
    }
    return {
        **inherited,
        "HOME": str(home),
        "USERPROFILE": str(home),
        "ANONYMIZED_TELEMETRY": "False",
        "DO_NOT_TRACK": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        **settings,
    }
