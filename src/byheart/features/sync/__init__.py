"""One memory on several machines, through a folder that something else keeps in step.

Each machine keeps a document for each memory, and writes all of them to files of its own.
Documents merge in any order and any number of times with one result, so it does not matter how
the files arrive.
"""

from typing import TYPE_CHECKING

from byheart import lazy

if not TYPE_CHECKING:
    __getattr__ = lazy.modules_of(__name__)
