"""What `byheart sync` keeps outside the store: the folder and the key."""

import hashlib
import os
import re

import msgspec
from msgspec import Struct

from byheart import files
from byheart.errors import InvalidInput
from byheart.settings import Settings

_PREFIX = "bhs_"


class Config(Struct, kw_only=True):
    folder: str
    key: str
    machine: str = ""
    """The store names its machine too. If the two differ, the store was replaced."""

    def __repr__(self) -> str:
        return f"Config({self.folder!r})"  # a traceback may show it

    @property
    def key_id(self) -> str:
        """It tells a file that has another key from one that is damaged."""
        return self.derive("id", 8).hex()

    def derive(self, purpose: str, size: int) -> bytes:
        secret = bytes.fromhex(self.key.removeprefix(_PREFIX))
        return hashlib.blake2b(purpose.encode(), key=secret, digest_size=size).digest()


def new_key() -> str:
    return _PREFIX + os.urandom(32).hex()


def check_key(given: str) -> str:
    """A key that was pasted over two lines is taken too."""
    key = "".join(given.removeprefix("\ufeff").split()).lower()
    if not re.fullmatch(_PREFIX + "[0-9a-f]{64}", key):
        raise InvalidInput(
            f"That is not a sync key, which is {_PREFIX} and 64 more characters.",
            "`byheart sync --show-key` prints it on a machine that syncs already.",
            argument="key",
        )
    return key


def load(settings: Settings) -> Config | None:
    path = settings.sync_path
    if not os.path.exists(path):
        return None
    try:
        config = msgspec.json.decode(files.read_text(path), type=Config)
        config.key = check_key(config.key)
    except (msgspec.DecodeError, InvalidInput):
        raise InvalidInput(
            f"{path} is damaged or unreadable, so nothing is synced.",
            "Run `byheart sync DIR --key -` again.",
        ) from None
    return config


def require(settings: Settings) -> Config:
    if config := load(settings):
        return config
    raise InvalidInput("Sync is off on this machine.", "Name a shared folder: `byheart sync DIR`.")


def save(settings: Settings, config: Config | None) -> None:
    """None switches sync off."""
    files.keep_private(settings.sync_path, config)
