"""What is built on the seven operations: briefings, tidying, the graph, import and export."""

from typing import TYPE_CHECKING

from byheart import lazy

if not TYPE_CHECKING:
    __getattr__ = lazy.modules_of(__name__)
