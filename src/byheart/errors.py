"""Every error that byheart raises.

ByheartError
├── InvalidInput
│   └── SecretRefused
├── NotFound
├── NotAllowed
├── VersionConflict
├── StoreError
└── ModelError
"""

from collections.abc import Callable
from typing import Self


class ByheartError(Exception):
    """The base of all byheart errors. Its message is the `cause`, then the `fix`.

    Both name tools and arguments in backticks. An adapter that has other names, or a better next
    step, changes them with `reword`.
    """

    status, code = 503, "unavailable"
    """How HTTP tells this kind of error."""

    def __init__(self, cause: str = "", fix: str = "", *, argument: str | None = None) -> None:
        super().__init__(f"{cause} {fix}".strip())
        self.cause, self.fix = cause, fix
        self.argument = argument
        """The argument that was at fault, if it was one."""

    def reword(
        self, change: Callable[[str], str] = str, *, before: str = "", fix: str | None = None
    ) -> Self:
        """`before` says what the error meant for the call, and `fix` replaces the next step."""
        self.cause = change(f"{before} {self.cause}".strip())
        self.fix = change(self.fix if fix is None else fix)
        self.args = (f"{self.cause} {self.fix}".strip(),)
        return self


class InvalidInput(ByheartError):
    """An argument, a setting or a file cannot be used as it is."""

    status, code = 400, "invalid_input"


class SecretRefused(InvalidInput):
    """The input holds a credential or a card number."""

    code = "secret_refused"


class NotFound(ByheartError):
    """No such memory or project is visible to the caller."""

    status, code = 404, "not_found"


class NotAllowed(ByheartError):
    """The caller may not do this."""

    status, code = 403, "not_allowed"


class VersionConflict(ByheartError):
    """The memory changed since the caller read it."""

    status, code = 409, "conflict"


class StoreError(ByheartError):
    """The store is damaged, locked, full, read-only or from a newer release."""


class ModelError(ByheartError):
    """A model cannot be fetched, loaded or reached."""
