"""Transactions of the server itself, for what reaches beyond one member's rows.

The database then filters nothing, so whoever opens one checks the caller's rights.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from byheart.memory.core import Core
from byheart.store import identity
from byheart.store.base import Transaction


@contextmanager
def reading(core: Core) -> Iterator[Transaction]:
    with identity.acting_as(None), core.store.read() as tx:
        yield tx


@contextmanager
def writing(core: Core) -> Iterator[Transaction]:
    with identity.acting_as(None), core.store.write() as tx:
        yield tx
