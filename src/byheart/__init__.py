"""Lasting memory for AI agents. `byheart.open()` is the way in."""

from byheart.errors import (
    ByheartError,
    InvalidInput,
    ModelError,
    NotAllowed,
    NotFound,
    SecretRefused,
    StoreError,
    VersionConflict,
)
from byheart.library import AsyncByheart, Byheart, open, open_async
from byheart.records import (
    Change,
    Forgotten,
    Link,
    Memory,
    Rated,
    Recalled,
    Remembered,
    Revised,
    Shown,
    Status,
    Waiting,
)

__all__ = [
    "AsyncByheart",
    "Byheart",
    "ByheartError",
    "Change",
    "Forgotten",
    "InvalidInput",
    "Link",
    "Memory",
    "ModelError",
    "NotAllowed",
    "NotFound",
    "Rated",
    "Recalled",
    "Remembered",
    "Revised",
    "SecretRefused",
    "Shown",
    "Status",
    "StoreError",
    "VersionConflict",
    "Waiting",
    "open",
    "open_async",
]
