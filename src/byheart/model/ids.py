"""Ids: ten random characters, with no letters that look like digits."""

import os
import re

_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_TO_ALPHABET = (_ALPHABET * 8).encode()
_LENGTH = 10
EPISODE = "ep-"
_SHORTEST_PREFIX = 4


def new() -> str:
    # A leading letter keeps clients and spreadsheets from reading an id as a number.
    while (candidate := os.urandom(_LENGTH).translate(_TO_ALPHABET).decode())[0].isdigit():
        pass
    return candidate


def is_native(text: str) -> bool:
    return len(text) == _LENGTH and not text.strip(_ALPHABET)


def is_uuid(text: str) -> bool:
    return bool(re.fullmatch(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text))


def of_episode(*identity: object) -> str:
    """The same each time that the episode is read, so that a forgotten one can be told."""
    from hashlib import blake2b

    digest = blake2b(repr(identity).encode(), digest_size=_LENGTH).digest()
    return EPISODE + digest.translate(_TO_ALPHABET).decode()


def is_prefix(text: str) -> bool:
    """Whether it may be the start of an id. A shorter one would match by accident."""
    return _SHORTEST_PREFIX <= len(text) < _LENGTH and not text.strip(_ALPHABET)


def range_of(prefix: str) -> tuple[str, str]:
    """The first and the last id that can start so."""
    return prefix.ljust(_LENGTH, _ALPHABET[0]), prefix.ljust(_LENGTH, _ALPHABET[-1])
