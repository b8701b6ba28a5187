"""Works out every change of setup before any is made, and keeps what undoes it to the byte.

A client with a faulty file is left out whole.
"""

import hashlib
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from byheart import files
from byheart.clients import config_files, parts
from byheart.clients.known import Client
from byheart.clients.parts import Options, Part
from byheart.errors import InvalidInput
from byheart.repo.files import inside


class Receipt(Struct):
    """What setup wrote into a file, and what was there before."""

    original: bytes | None
    """The file without byheart's part. None if setup created it."""
    written: str
    """The digest of what setup left."""
    clients: list[str]


class Change(Struct):
    path: Path
    """With its links resolved."""
    before: bytes | None
    after: bytes | None
    """None is no file."""
    receipt: Receipt | None
    what: list[str]


class _Saved(Struct):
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
            self._saved = msgspec.json.decode(self._path.read_bytes(), type=_Saved)
        except (OSError, msgspec.DecodeError):
            self._saved = _Saved()  # removal then goes by what it recognises

    def get(self, path: Path) -> Receipt | None:
        return self._saved.files.get(str(path))

    def paths(self, client: str) -> list[Path]:
        return [Path(path) for path, r in self._saved.files.items() if client in r.clients]

    def commit(self, change: Change) -> None:
        """Back the file up, change it, and keep its receipt."""
        path, before, after = change.path, change.before, change.after
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)  # configs hold other servers' keys
        if before is not None and before != after:
            name = f"{time.strftime('%Y%m%d-%H%M%S')}-{digest(before)[:8]}-{path.name}"
            files.write_atomic(self.folder / name, before, 0o600)
        self._saved.folders += [str(folder) for folder in path.parents if not folder.exists()]
        if after is None:
            path.unlink(missing_ok=True)
            for folder in path.parents:
                if str(folder) in self._saved.folders:
                    with suppress(OSError):  # it holds something else by now
                        folder.rmdir()
                        self._saved.folders.remove(str(folder))
        elif after != before:
            path.parent.mkdir(parents=True, exist_ok=True)
            files.write_atomic(path, after)
        if change.receipt:
            self._saved.files[str(path)] = change.receipt
        else:
            self._saved.files.pop(str(path), None)
        files.write_atomic(self._path, msgspec.json.encode(self._saved), 0o600)


class Plan:
    def __init__(
        self, home: Path, options: Options, clients: Sequence[Client], *, removing: bool
    ) -> None:
        self.receipts = Receipts(home)
        self._options, self._repo, self._removing = options, options.repo, removing
        self._changes: dict[Path, Change] = {}
        self.by_client: dict[str, list[Change]] = {}
        """The files whose content changes."""
        self.problems: dict[str, str] = {}
        for client in clients:
            try:
                changes = [self._change(client, *file) for file in self._files(client).items()]
            except InvalidInput as error:
                self.problems[client.name] = str(error)
                continue
            self.by_client[client.name] = [c for c in changes if c.after != c.before]
            for change in changes:
                before = self._changes.get(change.path, change).before
                self._changes[change.path] = replace(change, before=before)

    def _files(self, client: Client) -> dict[Path, list[Part]]:
        groups: dict[Path, list[Part]] = {}
        recorded = self.receipts.paths(self._owner(client))
        if self._removing and not recorded and not self._repo and parts.set_up_by_hand(client):
            return groups
        for part in parts.of(client, self._options):
            if self._repo and not inside(self._repo, part.path):
                raise InvalidInput(f"{part.path} leads outside the repository.", "Make it a file.")
            groups.setdefault(Path(os.path.realpath(part.path)), []).append(part)
        # Which rule file a client reads can change between setup and removal.
        for path in recorded if self._removing else ():
            if path not in groups and path.suffix == ".md":
                groups[path] = [parts.block(client, path)]
        return groups

    def _owner(self, client: Client) -> str:
        return f"{client.name} in {self._repo}" if self._repo else client.name

    def _change(self, client: Client, path: Path, group: list[Part]) -> Change:
        # Two clients may share a file, so each starts from what the one before left.
        if planned := self._changes.get(path):
            data, receipt = planned.after, planned.receipt
        else:
            data, receipt = config_files.read(path), self.receipts.get(path)
        change = Change(path, data, data, receipt, [])
        try:
            (self._remove if self._removing else self._add)(client, change, group)
        except ValueError as error:
            raise InvalidInput(f"{path}: {error}.", "Correct it.") from error
        if change.after != data and path.exists() and not os.access(path, os.W_OK):
            raise InvalidInput(f"{path} is read-only.", "Make it writable, or edit it by hand.")
        return change

    def _add(self, client: Client, change: Change, group: list[Part]) -> None:
        text = config_files.decode(change.path, change.before)
        for part in group:
            if (edited := part.add(text)) != text:
                change.what.append(part.what)
                change.after = config_files.encode(text := edited, change.before)
        if change.what or change.receipt:
            original = _without(change, group) if change.receipt else change.before
            owners = {self._owner(client), *(change.receipt.clients if change.receipt else ())}
            change.receipt = Receipt(original, digest(change.after), sorted(owners))

    def _remove(self, client: Client, change: Change, group: list[Part]) -> None:
        receipt = change.receipt
        if receipt and (others := [c for c in receipt.clients if c != self._owner(client)]):
            change.receipt = replace(receipt, clients=others)
        else:
            change.after, change.receipt = _without(change, group), None
            change.what = [part.what for part in group]

    def apply(self) -> None:
        for path, change in self._changes.items():
            if change.after == change.before and change.receipt == self.receipts.get(path):
                continue
            try:
                if config_files.read(path) != change.before:
                    raise InvalidInput(f"{path} changed just now.", "Run this again.")
                self.receipts.commit(change)
            except OSError as error:
                raise InvalidInput(
                    f"Cannot write {error.filename or path}: {error.strerror}.",
                    "Check its permissions and the disk's free space, then run this again.",
                ) from error


def _without(change: Change, group: list[Part]) -> bytes | None:
    """The file without byheart's parts. If no one has edited it since, that is the original."""
    path, data, receipt = change.path, change.before, change.receipt
    if data is None:
        return None
    if receipt and receipt.written == digest(data):
        return receipt.original
    original = receipt.original if receipt else None
    text = before = config_files.decode(path, data)
    for part in group:
        text = part.remove(text, config_files.decode(path, original))
    if text == before:
        return data
    # Only a file that setup made, or one named for byheart, goes when nothing is left in it.
    made = original is None and (receipt is not None or path.name.startswith("byheart."))
    return None if made and text.strip() in ("", "{}") else config_files.encode(text, data)
