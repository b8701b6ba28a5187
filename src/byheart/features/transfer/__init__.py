"""Import and export: whole memories, in and out of the store."""

from typing import TYPE_CHECKING

from byheart import lazy

if not TYPE_CHECKING:
    __getattr__ = lazy.modules_of(__name__)
