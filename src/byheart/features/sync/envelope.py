"""A file's bytes: a header in the clear, then its JSON, compressed and encrypted with AES-GCM.

The header is `byheart-sync`, the format's version in one byte, and the key's id in eight. It is
authenticated too. A random nonce of twelve bytes follows it.
"""

import os
import zlib

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from byheart.features.sync import documents
from byheart.features.sync.config import Config
from byheart.features.sync.documents import Manifest, Page

VERSION = 1
_MAGIC = b"byheart-sync"
_NONCE = 12
_DAMAGED = "is cut short or altered"


class Unreadable(Exception):
    """Its message says why, in words to follow the file's name."""


class OtherKey(Unreadable):
    pass


class Envelope:
    def __init__(self, config: Config) -> None:
        self._header = _MAGIC + bytes([VERSION]) + bytes.fromhex(config.key_id)
        self._cipher = AESGCM(config.derive("files", 32))

    def seal(self, file: Page | Manifest) -> bytes:
        nonce, content = os.urandom(_NONCE), zlib.compress(documents.encode(file), 3)
        return self._header + nonce + self._cipher.encrypt(nonce, content, self._header)

    def open(self, data: bytes) -> Page | Manifest:
        size = len(self._header)
        header, nonce, sealed = data[:size], data[size : size + _NONCE], data[size + _NONCE :]
        if len(nonce) < _NONCE or not header.startswith(_MAGIC):
            raise Unreadable(_DAMAGED)
        if (version := header[len(_MAGIC)]) > VERSION:
            raise Unreadable(f"has format {version}, which needs a newer byheart")
        if header != self._header:
            raise OtherKey("was written with another key")
        try:
            content = zlib.decompress(self._cipher.decrypt(nonce, sealed, header))
        except InvalidTag:
            raise Unreadable(_DAMAGED) from None
        file: Page | Manifest = msgspec.json.decode(content, type=Page | Manifest)
        return file
