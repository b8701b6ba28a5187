"""What setup wrote and what was there before, so that it can be undone to the byte."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from byheart.clients.config import files


class Receipt(Struct):
    original: bytes | None
    """The file without byheart's part. None if setup created it."""
    written: str
    """The digest of what setup left."""
    clients: list[str]


class _Book(Struct):
    files: dict[str, Receipt] = {}
    folders: list[str] = []
    """Those that setup created."""


def digest(data: bytes | None) -> str:
    return hashlib.sha256(data or b"").hexdigest()


class Receipts:
    def __init__(self, home: Path) -> None:
        self.folder = home / "setup"
        self._path = self.folder / "receipts.json"
        try:
            self._book = msgspec.json.decode(self._path.read_bytes(), type=_Book)
        except (OSError, msgspec.DecodeError):
            self._book = _Book()  # removal then goes by what it recognises

    def get(self, path: Path) -> Receipt | None:
        return self._book.files.get(str(path))

    def paths(self, client: str) -> list[Path]:
        return [Path(path) for path, r in self._book.files.items() if client in r.clients]

    def commit(
        self, path: Path, before: bytes | None, after: bytes | None, receipt: Receipt | None
    ) -> None:
        """Back the file up, change it, and keep its receipt. None stands for no file."""
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)  # configs hold other servers' keys
        if before is not None and before != after:
            name = f"{time.strftime('%Y%m%d-%H%M%S')}-{digest(before)[:8]}-{path.name}"
            files.write(self.folder / name, before, 0o600)
        self._book.folders += [str(folder) for folder in path.parents if not folder.exists()]
        if after is None:
            path.unlink(missing_ok=True)
            for folder in path.parents:
                if str(folder) in self._book.folders:
                    with suppress(OSError):  # it holds something else by now
                        folder.rmdir()
                        self._book.folders.remove(str(folder))
        elif after != before:
            files.write(path, after)
        if receipt:
            self._book.files[str(path)] = receipt
        else:
            self._book.files.pop(str(path), None)
        files.write(self._path, msgspec.json.encode(self._book), 0o600)
