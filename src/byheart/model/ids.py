"""Ids: ten random characters, with no letters that look like digits."""

import os

_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_TO_ALPHABET = (_ALPHABET * 8).encode()
_LENGTH = 10


def new() -> str:
    # A leading letter keeps clients and spreadsheets from reading an id as a number.
    while (candidate := os.urandom(_LENGTH).translate(_TO_ALPHABET).decode())[0].isdigit():
        pass
    return candidate


def is_native(text: str) -> bool:
    return len(text) == _LENGTH and not text.strip(_ALPHABET)
