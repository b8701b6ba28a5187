"""The history of an entry: the commits that changed it, then what is not yet committed."""

from typing import Any

from byheart import files, times
from byheart.access import memory_folders
from byheart.errors import InvalidInput, SecretRefused
from byheart.model import fields, secrets
from byheart.model.rows import Stored
from byheart.records import Change
from byheart.repo import entries, git
from byheart.repo_index import mapping
from byheart.store import memories
from byheart.store.base import Transaction

_COMMITS = 50
_COMPARED = tuple(name for name in fields.names(fields.FILED) if name not in ("anchors", "at"))


def of(tx: Transaction, memory: Stored) -> list[Change]:
    """Oldest first."""
    folder, filed = memory_folders.folder_of(tx, memory.space), memories.file_entry(tx, memory)
    commits = git.commits(folder.root, folder.file(filed.file), _COMMITS)[::-1]
    changes: list[Change] = []
    last, since = None, times.EARLIEST
    for commit, data in zip(commits, git.contents(folder.root, commits), strict=True):
        version = _version(filed.file, data, memory.id)
        if version and (last is None or version != last):
            since = commit.seconds * times.SECOND
            changes.append(
                Change(
                    version=0,
                    action="revised" if last else "saved",
                    at=times.iso(min(since, times.LATEST)),
                    author=commit.author,
                    source=f"git {commit.hash[:10]}",
                    reason=secrets.redact(commit.subject),
                    was=_was(last, version),
                )
            )
            last = version
    pending = _was(last, memory)
    if last is None or pending:
        own = memories.history(tx, [memory.seq])[memory.seq]
        recent = [
            change
            for change in own
            if last is None or (change.was and times.parse(change.at, "at") >= since)
        ]
        action, at = "revised" if last else "saved", times.iso(memory.updated_at)
        changes += recent or [Change(version=0, action=action, at=at, was=pending)]
    for number, change in enumerate(changes, 1):
        change.version = number
    return changes


def _version(name: str, data: bytes, id: str) -> Stored | None:
    try:
        document = entries.parse(name, files.decode(data))
    except (UnicodeDecodeError, InvalidInput):
        return None
    entry = document.find(id)
    return mapping.to_memory(name, document, entry, []) if entry else None


def _was(old: Stored | None, new: Stored) -> dict[str, Any]:
    was = {n: getattr(old, n) for n in _COMPARED if old and getattr(old, n) != getattr(new, n)}
    # A secret that was taken out of the file is still in git.
    for name, value in was.items():
        try:
            secrets.refuse({name: value})
        except SecretRefused:
            was[name] = "[a secret]"
    return was
