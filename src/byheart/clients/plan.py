"""Works out every change before any is made. A client with a faulty file is left out whole."""

import hashlib
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from byheart.clients import config_files, parts
from byheart.clients.known import Client
from byheart.clients.parts import Choices, Part
from byheart.errors import InvalidInput
from byheart.repo.files import inside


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
            config_files.write(self.folder / name, before, 0o600)
        self._book.folders += [str(folder) for folder in path.parents if not folder.exists()]
        if after is None:
            path.unlink(missing_ok=True)
            for folder in path.parents:
                if str(folder) in self._book.folders:
                    with suppress(OSError):  # it holds something else by now
                        folder.rmdir()
                        self._book.folders.remove(str(folder))
        elif after != before:
            config_files.write(path, after)
        if receipt:
            self._book.files[str(path)] = receipt
        else:
            self._book.files.pop(str(path), None)
        config_files.write(self._path, msgspec.json.encode(self._book), 0o600)


class Change(Struct):
    path: Path
    """With its links resolved."""
    before: bytes | None
    after: bytes | None
    """None is no file."""
    receipt: Receipt | None
    what: list[str]


class Plan:
    def __init__(self, home: Path, choices: Choices, repo: Path | None) -> None:
        self.receipts = Receipts(home)
        self._choices, self._repo = choices, repo
        self._changes: dict[Path, Change] = {}
        self.by_client: dict[str, list[Change]] = {}
        """The files whose content changes."""
        self.problems: dict[str, str] = {}

    def add(self, clients: Sequence[Client]) -> None:
        self._each(clients, self._added)

    def remove(self, clients: Sequence[Client]) -> None:
        self._each(clients, self._removed)

    def _each(
        self, clients: Sequence[Client], step: Callable[[Client, Change, list[Part]], Change]
    ) -> None:
        for client in clients:
            try:
                changes = [
                    self._try(step, client, path, group)
                    for path, group in self._files(client, step == self._removed).items()
                ]
            except InvalidInput as error:
                self.problems[client.name] = str(error)
                continue
            self.by_client[client.name] = [c for c in changes if c.after != c.before]
            for change in changes:
                before = self._changes.get(change.path, change).before
                self._changes[change.path] = Change(
                    change.path, before, change.after, change.receipt, change.what
                )

    def _files(self, client: Client, removing: bool) -> dict[Path, list[Part]]:
        groups: dict[Path, list[Part]] = {}
        recorded = self.receipts.paths(self._owner(client))
        if removing and not recorded and not self._repo and parts.set_up_by_hand(client):
            return groups
        for part in parts.of(client, self._choices):
            if self._repo and not inside(self._repo, part.path):
                raise InvalidInput(f"{part.path} leads outside the repository.", "Make it a file.")
            groups.setdefault(Path(os.path.realpath(part.path)), []).append(part)
        # Which rule file a client reads can change between setup and removal.
        for path in recorded if removing else ():
            if path not in groups and path.suffix == ".md":
                groups[path] = [parts.block(client, path)]
        return groups

    def _owner(self, client: Client) -> str:
        return f"{client.name} in {self._repo}" if self._repo else client.name

    def _try(
        self,
        step: Callable[[Client, Change, list[Part]], Change],
        client: Client,
        path: Path,
        group: list[Part],
    ) -> Change:
        # Two clients may share a file, so each starts from what the one before left.
        if planned := self._changes.get(path):
            data, receipt = planned.after, planned.receipt
        else:
            data, receipt = config_files.read(path), self.receipts.get(path)
        try:
            change = step(client, Change(path, data, data, receipt, []), group)
        except ValueError as error:
            raise InvalidInput(f"{path}: {error}.", "Correct it.") from error
        if change.after != data and path.exists() and not os.access(path, os.W_OK):
            raise InvalidInput(f"{path} is read-only.", "Make it writable, or edit it by hand.")
        return change

    def _added(self, client: Client, change: Change, group: list[Part]) -> Change:
        text = config_files.decode(change.path, change.before)
        for part in group:
            if (edited := part.add(text)) != text:
                change.what.append(part.what)
                change.after = config_files.encode(text := edited, change.before)
        if change.what or change.receipt:
            original = _without(change, group) if change.receipt else change.before
            owners = {self._owner(client), *(change.receipt.clients if change.receipt else ())}
            change.receipt = Receipt(original, digest(change.after), sorted(owners))
        return change

    def _removed(self, client: Client, change: Change, group: list[Part]) -> Change:
        receipt = change.receipt
        if receipt and (others := [c for c in receipt.clients if c != self._owner(client)]):
            change.receipt = Receipt(receipt.original, receipt.written, others)
            return change
        change.after, change.receipt = _without(change, group), None
        change.what = [part.what for part in group]
        return change

    def apply(self) -> None:
        for path, change in self._changes.items():
            if change.after == change.before and change.receipt == self.receipts.get(path):
                continue
            try:
                if config_files.read(path) != change.before:
                    raise InvalidInput(f"{path} changed just now.", "Run this again.")
                self.receipts.commit(path, change.before, change.after, change.receipt)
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
