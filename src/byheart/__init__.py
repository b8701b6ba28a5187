"""Lasting memory for AI agents. `byheart.open()` is the way in."""

# A hook starts from here too, and has no time to import even `typing`.
TYPE_CHECKING = False

if TYPE_CHECKING:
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
        ClosedProposal,
        Episode,
        Forgotten,
        Learned,
        Link,
        Machine,
        Memory,
        Rated,
        Recalled,
        Remembered,
        Revised,
        Shown,
        Status,
        Waiting,
    )
else:

    def __getattr__(name):
        from importlib import import_module

        if name in ("errors", "records"):
            return import_module(f"byheart.{name}")
        for module in ("errors", "records", "library") if name in __all__ else ():
            if found := getattr(import_module(f"byheart.{module}"), name, None):
                return found
        raise AttributeError(f"module 'byheart' has no attribute {name!r}")

    def __dir__():
        return list({*globals(), *__all__})


__all__ = [
    "AsyncByheart",
    "Byheart",
    "ByheartError",
    "Change",
    "ClosedProposal",
    "Episode",
    "Forgotten",
    "InvalidInput",
    "Learned",
    "Link",
    "Machine",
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
