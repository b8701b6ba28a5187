"""A team server's own affairs: members, rooms, the review of proposals, and credentials."""

from typing import TYPE_CHECKING

from byheart import lazy

if not TYPE_CHECKING:
    __getattr__ = lazy.modules_of(__name__)
