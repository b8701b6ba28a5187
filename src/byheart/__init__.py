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
from byheart.library import open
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
)

__all__ = [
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
    "open",
]
