"""This machine as a client of a team server, after `byheart login`."""

from typing import TYPE_CHECKING

from byheart import lazy

if not TYPE_CHECKING:
    __getattr__ = lazy.modules_of(__name__)
