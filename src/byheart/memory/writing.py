"""The one way that memories enter and change, so that history and index always agree."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import msgspec
from msgspec.structs import replace

from byheart import times
from byheart.errors import InvalidInput
from byheart.memory import limits, parameters, scopes, secrets
from byheart.memory.caller import Caller
from byheart.records import Change
from byheart.repo.transaction import FileTransaction
from byheart.search import indexing, passages
from byheart.search.passages import Passage
from byheart.store import folders, memories
from byheart.store.base import Transaction
from byheart.store.rows import Space, Stored
from byheart.team import audit, quota, rights

SESSION_LIFE = times.DAY

_INDEXED = ("text", "title", "tags", "files", "concepts", "space")
_MARKED = ("state", "kind", "at")
_VERSIONED = (
    *("text", "title", "kind", "tags", "files", "concepts", "state", "status", "pinned"),
    *("superseded_by", "confidence", "importance", "metadata", "source"),
)
_LONGEST = {
    "text": limits.TEXT,
    "title": limits.TITLE,
    "kind": limits.LABEL,
    "status": limits.LABEL,
    "partition": limits.LABEL,
    "author": limits.LABEL,
    "source": limits.LABEL,
    "foreign_id": limits.PATH,
    "key": limits.LABEL,
}
_LISTS = {
    "tags": (limits.TAGS, limits.LABEL),
    "files": (limits.FILES, limits.PATH),
    "concepts": (256, limits.LABEL),
}
# Events: the same words at another time are another memory.
_DATED_KINDS = ("log", "conversation")


def admit(memory: Stored, **others: object) -> None:
    """The gate for everything that is stored. It also gives the memory its digest."""
    if not memory.text.strip():
        raise InvalidInput("`text` is empty. Give the statement to remember.")
    fields = {
        name: value for name in (*_LONGEST, *_LISTS, "metadata") if (value := getattr(memory, name))
    }
    for name, value in fields.items():
        parameters.check_storable(name, value)
        if name in _LISTS:
            parameters.check_size(name, value, None, _LISTS[name][0])
            parameters.check_size(f"an item of {name}", max(value, key=len), None, _LISTS[name][1])
        else:
            text = msgspec.json.encode(value).decode() if name == "metadata" else value
            parameters.check_size(name, text, None, _LONGEST.get(name, limits.TEXT))
    secrets.refuse(fields | others)
    content = f"{memory.title}\0{memory.text}".encode()
    memory.digest = int.from_bytes(hashlib.blake2b(content, digest_size=7).digest())


def identity(memory: Stored, dated: bool = True) -> tuple[object, ...]:
    """Two memories of one scope are the same statement if this is equal."""
    at = memory.at if dated and memory.kind in _DATED_KINDS else None
    return memory.text, memory.title, memory.partition, memory.key, at


def first_change(memory: Stored, reason: str | None = None) -> Change:
    return Change(
        version=memory.version,
        action="saved",
        at=times.iso(memory.created_at),
        author=memory.author,
        source=memory.source,
        reason=reason,
    )


class Writer:
    """Changes memories for one caller, in one transaction, as far as the caller may.

    With `merging`, a person has approved the change, and so it may be to another's memory.
    """

    def __init__(
        self,
        tx: Transaction,
        files: FileTransaction,
        caller: Caller,
        reason: str | None = None,
        *,
        merging: bool = False,
    ) -> None:
        secrets.refuse({"reason": reason})
        self.tx, self.files, self.caller, self.reason = tx, files, caller, reason
        self.now = times.now()
        self._merging = merging

    def may_change(self, memory: Stored) -> bool:
        """If not, the change can be proposed."""
        if not self.caller.in_team:
            return True
        return rights.may_change(self.tx, self.caller, memory, scopes.space_of(self.tx, memory))

    def require(self, memory: Stored, space: Space) -> None:
        if not self._merging:
            rights.require_change(self.tx, self.caller, memory, space)

    def add(self, entries: Sequence[tuple[Stored, list[Passage], Sequence[Change]]]) -> None:
        """Store admitted memories, each with its passages and its history."""
        tx = self.tx
        rows = tx.all("spaces_by_id", ids=list({memory.space for memory, _, _ in entries}))
        spaces = {row[0]: Space(*row) for row in rows}
        quota.count(tx, ((memory, spaces[memory.space], history) for memory, _, history in entries))
        for memory, _, _ in entries:
            if spaces[memory.space].scope == "repo":
                from byheart.memory.repo_scope import publishing

                publishing.add(tx, self.files, memory)
            else:
                memories.insert(tx, memory)
        memories.add_changes(tx, ((m.seq, c) for m, _, history in entries for c in history))
        indexing.add(tx, (entry[:2] for entry in entries))

    def change(self, old: Stored, action: str, **fields: Any) -> Stored:
        """Make a new version with these fields. If nothing differs, nothing happens."""
        new = replace(old, **fields)
        if new == old:
            return old
        was = {
            name: getattr(old, name)
            for name in _VERSIONED
            if getattr(old, name) != getattr(new, name)
        }
        # What is stored already must stay removable, even if the gate has since grown stricter.
        if was.keys() - {"state", "superseded_by", "pinned"}:
            admit(new)
        space = scopes.space_of(self.tx, new)
        home = scopes.space_of(self.tx, old) if new.space != old.space else space
        scope, before = space.scope, home.scope
        self.require(old, home)
        if home.id != space.id and (home.shared or space.shared):
            rights.require_author(self.caller, old, home)
            if space.shared:
                from byheart.team.sharing import share

                return share(self, old, new)
            new.author = self.caller.member
        if "repo" in (before, scope):
            from byheart.memory.repo_scope import publishing, sharing

            if before != scope:
                return (sharing.promote if scope == "repo" else sharing.withdraw)(self, old, new)
            publishing.change(self.tx, self.files, old, new)
            if new.state != old.state:
                sharing.keep_in_step(self, new, action)
        if before != scope:
            was["scope"] = before
        if scope != "session" or new.state != "active":
            new.expires_at = None
        elif new.expires_at is None:
            new.expires_at = self.now + SESSION_LIFE
        new.version, new.updated_at = old.version + 1, self.now
        memories.update(self.tx, new)
        entry = Change(
            version=new.version,
            action=action,
            at=times.iso(self.now),
            author=rights.signature(self.caller, space),
            source=self.caller.client,
            reason=self.reason,
            was=was,
        )
        memories.add_changes(self.tx, [(new.seq, entry)])
        reindex(self.tx, old, new)
        quota.count_change(self.tx, old, new, space, entry)
        if home.shared:
            audit.record(self.tx, self.caller, f"memory.{action}", old.id)
        return new

    def supersede(self, old: Stored, successor: Stored) -> None:
        """Retire `old`, or what has already replaced it."""
        old = current(self.tx, self.caller, old)
        if old.seq != successor.seq:
            fields = retirement(self.tx, old, successor)
            self.change(old, fields["state"], **fields)


@contextmanager
def writer(
    database: AbstractContextManager[Transaction],
    caller: Caller,
    reason: str | None = None,
    *,
    merging: bool = False,
) -> Iterator[Writer]:
    """The memory files are written just before the database commits, and undone if it fails."""
    with FileTransaction() as files, database as tx:
        yield Writer(tx, files, caller, reason, merging=merging)
        files.apply()


def retirement(tx: Transaction, old: Stored, successor: Stored) -> dict[str, Any]:
    """The fields with which `old` gives way."""
    home = scopes.space_of(tx, old)
    if home.shared and not rights.same_readers(home, scopes.space_of(tx, successor)):
        # Its readers must not learn of a successor that they cannot read.
        return {"state": "archived"}
    return {"state": "superseded", "superseded_by": successor.id, "ended_at": successor.at}


def action_of(memory: Stored, state: str | None) -> str:
    """The history's word for an edit that asks for this state."""
    if state is None or state == memory.state:
        return "revised"
    return "restored" if state == "active" else state


def reindex(tx: Transaction, old: Stored, new: Stored) -> None:
    if any(getattr(old, name) != getattr(new, name) for name in _INDEXED):
        indexing.drop(tx, old)
        indexing.add(tx, [(new, passages.split(new))])
    elif any(getattr(old, name) != getattr(new, name) for name in _MARKED):
        indexing.mark(tx, new)


def current(tx: Transaction, caller: Caller, memory: Stored) -> Stored:
    """The end of the memory's chain of replacements, as far as the caller may see it."""
    seen = {memory.id}
    while (id := memory.superseded_by) and id not in seen:
        seen.add(id)
        filed = folders.filed(tx, [memory.seq]).get(memory.seq)
        if filed and filed.hidden_by != id:  # a file leads to nothing outside its folder
            memory = folders.successor(tx, memory) or memory
        else:
            memory = scopes.lookup(tx, caller, [id]).get(id, memory)
    return memory
