"""The seven operations, and the one way to read and to write memories."""

from typing import TYPE_CHECKING

from byheart import lazy

if not TYPE_CHECKING:
    __getattr__ = lazy.modules_of(__name__)
