"""On whose behalf the store is being used. A database that can enforce this, does."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Identity = tuple[str, str]
"""An organisation and one of its members."""

LOCAL: Identity = ("local", "me")
"""One person on a laptop. It holds wherever no other identity is set."""

current: ContextVar[Identity | None] = ContextVar("byheart_identity", default=LOCAL)


@contextmanager
def acting_as(identity: Identity | None) -> Iterator[None]:
    """None is the server itself: for checking credentials, and for work on behalf of no one."""
    token = current.set(identity)
    try:
        yield
    finally:
        current.reset(token)
