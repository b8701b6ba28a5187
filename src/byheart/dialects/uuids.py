"""Ids as UUIDs, for clients that expect those. The UUID holds the id, so nothing is stored."""

import re
import zlib
from typing import Protocol

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_ROOM = 13  # bytes for the id. Two more hold a checksum, and the rest says "version 4".


class _Named(Protocol):
    id: str
    foreign_id: str | None


def shown(memory: _Named) -> str:
    """The UUID that it was imported with, else the one for its own id."""
    imported = memory.foreign_id
    return imported if imported and _UUID.fullmatch(imported) else encode(memory.id)


def encode(id: str) -> str:
    """An id too long to fit, which only a hand-written file has, stays as it is."""
    if len(id) > _ROOM or not id.isascii() or not id.isprintable():
        return id
    check = (zlib.crc32(id.encode()) & 0xFFFF).to_bytes(2)
    # The mask keeps ids from all ending alike.
    masked = bytes(a ^ b for a, b in zip(id.encode().ljust(_ROOM), _mask(check), strict=True))
    return _dashed((check + masked).hex())


def decode(given: str) -> str:
    """The id that `encode` made this from. Anything else, such as an imported id, is unchanged."""
    given = given.strip()
    if not _UUID.fullmatch(given):
        return given
    digits = given.replace("-", "")
    data = bytes.fromhex(digits[:12] + digits[13:16] + digits[17:])
    plain = bytes(a ^ b for a, b in zip(data[2:], _mask(data[:2]), strict=True))
    id = plain.decode("latin-1").rstrip(" ")
    return id if encode(id) == given.lower() else given


def derive(*parts: str) -> str:
    """A steady UUID for a thing that has no id here, such as a link. It cannot be decoded."""
    import hashlib

    return _dashed(hashlib.blake2b("\0".join(parts).encode(), digest_size=15).hexdigest())


def _mask(check: bytes) -> bytes:
    return bytes(zlib.crc32(check * n) & 0xFF for n in range(1, _ROOM + 1))


def _dashed(digits: str) -> str:
    return f"{digits[:8]}-{digits[8:12]}-4{digits[12:15]}-8{digits[15:18]}-{digits[18:]}"
