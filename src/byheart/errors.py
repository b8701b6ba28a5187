"""Every error that byheart raises. Each message names the cause and the next step.

ByheartError
├── InvalidInput
│   └── SecretRefused
├── NotFound
├── NotAllowed
├── VersionConflict
├── StoreError
└── ModelError
"""


class ByheartError(Exception):
    """The base of all byheart errors. Its message is meant for the user."""


class InvalidInput(ByheartError):
    """An argument, a setting or a file cannot be used as it is."""


class SecretRefused(InvalidInput):
    """The input holds a credential or a card number."""


class NotFound(ByheartError):
    """No such memory or project is visible to the caller."""


class NotAllowed(ByheartError):
    """The caller may not do this."""


class VersionConflict(ByheartError):
    """The memory changed since the caller read it."""


class StoreError(ByheartError):
    """The store is damaged, locked, full, read-only or from a newer release."""


class ModelError(ByheartError):
    """A model cannot be fetched, loaded or reached."""
