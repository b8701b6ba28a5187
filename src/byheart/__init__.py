"""Lasting memory for AI agents. `byheart.open()` is the way in."""

from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from byheart.library import AsyncByheart, Byheart, open, open_async
else:

    def __getattr__(name):
        """Loads the library at its first use, since the command starts from here too."""
        if name not in __all__:
            raise AttributeError(f"module 'byheart' has no attribute {name!r}")
        from byheart import library

        return getattr(library, name)

    def __dir__():
        return list({*globals(), *__all__})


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
