"""The server's memories in the shape of stored ones, for code that reads both."""

import zlib

from byheart import times
from byheart.records import Memory
from byheart.store.rows import Stored

_AS_THEY_ARE = (
    *("id", "text", "title", "kind", "state", "status", "tags", "files", "pinned", "version"),
    *("superseded_by", "source", "confidence", "importance", "metadata"),
)


def stored(memory: Memory) -> Stored:
    at = times.parse(memory.at, "at")
    created_at = times.parse(memory.created_at, "at") if memory.created_at else at
    return Stored(
        **{name: getattr(memory, name) for name in _AS_THEY_ARE},
        seq=-1 - zlib.crc32(memory.id.encode()),  # no row of this store
        digest=memory.version,  # the text may be an excerpt
        author=memory.author or "",
        at=at,
        created_at=created_at,
        updated_at=times.parse(memory.updated_at, "at") if memory.updated_at else created_at,
    )
