"""The one way that memories enter, change and go, with their history, rights and quota."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from byheart import persist, times
from byheart.access import audit, quota, rights, scopes
from byheart.memory.call import Call
from byheart.model import fields, ids, secrets
from byheart.model.caller import Caller
from byheart.model.rows import Space, Stored
from byheart.records import Change
from byheart.repo.files import FileTransaction
from byheart.repo_index import erase as erased_entries
from byheart.repo_index import write as entries
from byheart.search.passages import Passage
from byheart.store import memories, sync_state
from byheart.store.base import Transaction

SESSION_LIFE = times.DAY


class New(Struct, gc=False):
    """A memory that has passed `fields.validate`, and has its space."""

    memory: Stored
    passages: list[Passage] | None = None
    history: Sequence[Change] = ()


@contextmanager
def writer(
    call: Call,
    reason: str | None = None,
    database: AbstractContextManager[Transaction] | None = None,
) -> Iterator["Writer"]:
    """The memory files are written just before the database commits, and undone if it fails."""
    secrets.refuse({"reason": reason})
    with FileTransaction() as files, database or call.core.store.write() as tx:
        yield (opened := Writer(tx, files, call.caller, reason))
        if opened.erased_texts and call.has_history:  # first, so that a kill cannot leave them
            call.core.history.erase_words(opened.erased_texts)
        files.apply()


class Writer:
    """Changes memories for one caller, in one transaction, as far as the caller may."""

    def __init__(
        self, tx: Transaction, files: FileTransaction, caller: Caller, reason: str | None
    ) -> None:
        self.tx, self.files, self.caller, self.reason = tx, files, caller, reason
        self.now = times.now()
        self.approved = False
        """A person has agreed to the change, and so it may be to another's memory."""
        self.erased_texts: list[str] = []
        """What the memories that were erased said, in every version."""

    def may_change(self, memory: Stored) -> bool:
        """If not, the change can be proposed."""
        if not self.caller.in_team:
            return True
        return rights.may_change(self.tx, self.caller, memory, scopes.space_of(self.tx, memory))

    def add(self, *added: New, action: str = "saved") -> None:
        """`action` is the audit log's word."""
        spaces = {s.id: s for s in memories.spaces(self.tx, (new.memory.space for new in added))}
        for new in added:
            memory, space = new.memory, spaces[new.memory.space]
            self._set_expiry(memory, space)
            new.history = new.history or [first_change(memory, self.reason)]
            if space.scope == "repo":
                entries.add(self.tx, self.files, memory, new.passages)
            if space.shared and not self.approved:
                audit.record(self.tx, self.caller, f"memory.{action}", memory.id)
        quota.count(self.tx, ((new.memory, spaces[new.memory.space], new.history) for new in added))
        plain = (new for new in added if spaces[new.memory.space].scope != "repo")
        persist.write(self.tx, ((None, new.memory, new.passages) for new in plain))
        memories.add_changes(self.tx, ((new.memory.seq, c) for new in added for c in new.history))
        for new in added:
            self._note_change(new.memory, spaces[new.memory.space])

    def change(self, old: Stored, action: str | None = None, **values: Any) -> Stored:
        """Make a new version with these fields. If nothing differs, nothing happens.

        A move that makes a copy, to a file or to other readers, is for `moving`.
        """
        new = replace(old, **values)
        settles = action == sync_state.SETTLED or new.text != old.text
        if new == old and not settles:
            return old
        was = fields.differing(old, new, fields.VERSIONED)
        # What is stored already must stay removable, even if the gate has since grown stricter.
        if was.keys() - {"state", "superseded_by", "pinned"}:
            fields.validate(new)
        if was.keys() & {"text", "files"} and old.anchors != new.anchors:
            was["anchors"] = old.anchors  # for `revert`
        space = scopes.space_of(self.tx, new)
        home = scopes.space_of(self.tx, old) if new.space != old.space else space
        self._require(old, home)
        if home.scope != space.scope:
            was["scope"] = home.scope
        if not action:
            named = "restored" if new.state == "active" else new.state
            action = "revised" if new.state == old.state else named
        if space.scope == "repo":
            entries.change(self.tx, self.files, old, new)
            if new.state != old.state:
                self._keep_original_in_step(new, action)
        self._set_expiry(new, space)
        new.version, new.updated_at = old.version + 1, values.get("updated_at", self.now)
        persist.update(self.tx, old, new)
        change = Change(
            version=new.version,
            action=action,
            at=times.iso(self.now),
            author=rights.signature(self.caller, space),
            source=self.caller.client,
            reason=self.reason,
            was=was,
        )
        memories.add_changes(self.tx, [(new.seq, change)])
        quota.count_change(self.tx, old, new, space, change)
        self._note_change(new, home, space)
        if settles and self.caller.owns_machine:
            self.tx.run("settle_document", id=new.id)
        if home.shared:
            audit.record(self.tx, self.caller, f"memory.{action}", old.id)
            self._keep_proposals(old, new, was)
        return new

    def annotate(self, old: Stored, **values: Any) -> Stored:
        """Set what makes no version: ratings, derived labels, and what completes an import."""
        new, space = replace(old, **values), scopes.space_of(self.tx, old)
        rights.require_write(self.tx, self.caller, space)
        quota.charge(self.tx, quota.payer(new, space), quota.weight(new) - quota.weight(old))
        if space.scope == "repo":
            entries.change(self.tx, self.files, old, new)
            ratings = fields.values(new, fields.RATING)
            copies = memories.entry_copies(self.tx, old.space, [old.id])
            persist.write(self.tx, ((copy, replace(copy, **ratings), None) for copy in copies))
        persist.update(self.tx, old, new)
        self._note_change(new, space)
        return new

    def mirror(self, copies: Sequence[tuple[Stored | None, Stored, Sequence[Change]]]) -> None:
        """Write memories as sync has merged them, each over its old row and with its history.

        They passed the gate on the machine that saved them.
        """
        persist.write(self.tx, ((old, new, None) for old, new, _ in copies))
        self.tx.run_many("delete_changes", ({"memory": old.seq} for old, _, _ in copies if old))
        memories.add_changes(self.tx, ((new.seq, c) for _, new, history in copies for c in history))

    def _note_change(self, memory: Stored, *spaces: Space) -> None:
        if self.caller.owns_machine and any(s.scope in sync_state.SCOPES for s in spaces):
            sync_state.note_changes(self.tx, [memory.id])

    def erase(self, targets: Sequence[Stored], elsewhere: Sequence[Stored] = ()) -> list[str]:
        """Returns the files that still hold one. Those of the rows `elsewhere` are left alone."""
        tx, caller = self.tx, self.caller
        if caller.in_team:
            targets = self._release(targets)
        rows, remaining = erased_entries.take_out(tx, self.files, caller, targets, elsewhere)
        if rows:
            self._pass_on_replacements(rows)
            self.erased_texts += _every_text(tx, rows)
            persist.delete(tx, rows, erased_entries.blanked(tx, caller))
            tx.run("set_meta", key="scrub", value=ids.new())
            if caller.owns_machine:
                self._note_erased(rows)
        return remaining

    def erase_user(self) -> None:
        """Erase the names of the caller's emptied projects and sessions, and their counts."""
        self.tx.run("delete_member_activity", **self.caller.as_owner)
        if self.tx.run("blank_empty_spaces", **self.caller.as_owner):
            self.tx.run("set_meta", key="scrub", value=ids.new())

    def start_afresh(self) -> None:
        """A store that was wiped and never synced keeps no ids, so an export can fill it again."""
        if self.caller.owns_machine and not sync_state.load(self.tx):
            self.tx.run("clear_erased_ids")

    def discard(self, rows: Sequence[Stored]) -> None:
        """Delete what has expired, as a log's lines do. That is no erase, so backups keep it."""
        spaces = scopes.readable(self.tx, self.caller, (memory.space for memory in rows))
        self._refund(rows, spaces)
        persist.delete(self.tx, rows)

    def supersede(self, old: Stored, successor: Stored) -> None:
        """Retire `old`, or what has already replaced it."""
        old = scopes.current(self.tx, self.caller, old)
        if old.seq != successor.seq:
            self.change(old, **self.retirement(old, successor))

    def retirement(self, old: Stored, successor: Stored) -> dict[str, Any]:
        """The fields with which `old` gives way."""
        home = scopes.space_of(self.tx, old)
        if home.shared and not rights.same_readers(home, scopes.space_of(self.tx, successor)):
            # Its readers must not learn of a successor that they cannot read.
            return {"state": "archived"}
        return {"state": "superseded", "superseded_by": successor.id, "ended_at": successor.at}

    def _note_erased(self, rows: Sequence[Stored]) -> None:
        """Only by ids that no other memory has, as a file's `1` or an entry's original may."""
        own = {row.id for row in rows if ids.is_native(row.id)}
        left = memories.select(self.tx, "own_memories_by_id", ids=list(own), **self.caller.as_owner)
        foreign = {id for row in rows if (id := row.foreign_id) and ids.is_uuid(id)}
        sync_state.note_erased(self.tx, (own - {row.id for row in left}) | foreign)

    def _require(self, memory: Stored, space: Space) -> None:
        if not self.approved:
            rights.require_change(self.tx, self.caller, memory, space)

    def _keep_proposals(self, old: Stored, new: Stored, was: dict[str, Any]) -> None:
        """A proposal goes on waiting, unless the words change, or a field that it would set."""
        if was.keys() & {"text", "title", "state", "superseded_by"} or new.space != old.space:
            return
        for id, action, encoded in self.tx.all("proposals_on", seq=old.seq, version=old.version):
            values = msgspec.json.decode(encoded)
            if action == "replace":  # what it took over from the memory follows the memory
                values |= {n: getattr(new, n) for n in was if values.get(n, ()) == was[n]}
            elif values.keys() & was.keys():
                continue
            encoded = msgspec.json.encode(values).decode()
            self.tx.run("keep_proposal", id=id, version=new.version, fields=encoded)

    def _set_expiry(self, memory: Stored, space: Space) -> None:
        if space.scope != "session" or memory.state != "active":
            memory.expires_at = None
        elif memory.expires_at is None:
            memory.expires_at = self.now + SESSION_LIFE

    def _keep_original_in_step(self, entry: Stored, action: str) -> None:
        """What the user retires must not come back, as its private original, on the next branch."""
        if entry.state == "superseded" and not memories.file_entry(self.tx, entry).hidden_by:
            return  # such a branch lacks the replacement too
        if original := scopes.original_of(self.tx, self.caller, entry.id):
            retired = {"superseded_by": entry.superseded_by, "ended_at": entry.ended_at}
            self.change(original, action, state=entry.state, **retired)

    def _release(self, targets: Sequence[Stored]) -> list[Stored]:
        """A team server's part in an erase. Returns the targets, with their private originals."""
        tx, caller = self.tx, self.caller
        rows = {m.seq: m for t in targets for m in (t, *scopes.originals(tx, caller, t.id))}
        spaces = scopes.readable(tx, caller, (memory.space for memory in rows.values()))
        for memory in rows.values():
            space = spaces[memory.space]
            self._require(memory, space)
            org, member = (
                rights.author_of(memory, space) if space.shared else (space.org, space.owner)
            )
            tx.run("delete_proposals_of_replacements", org=org, member=member, id=memory.id)
            if space.shared:
                audit.record(tx, caller, "memory.erased", memory.id)
        self._refund(list(rows.values()), spaces)
        return list(rows.values())

    def _refund(self, rows: Sequence[Stored], spaces: dict[int, Space]) -> None:
        history = memories.history(self.tx, (memory.seq for memory in rows))
        quota.count(self.tx, ((m, spaces[m.space], history[m.seq]) for m in rows), -1)

    def _pass_on_replacements(self, erased: Sequence[Stored]) -> None:
        """What these replaced stays retired, and leads on to what replaced them in turn."""
        successors = {memory.id: memory.superseded_by for memory in erased}
        for memory in erased:
            heir = memory.superseded_by
            for _ in erased:
                if heir not in successors:
                    break
                heir = successors[heir]
            for older in memories.select(self.tx, "memories_replaced_by", id=memory.id):
                # An entry's file has the say. Another user may have imported the same id.
                filed = memories.file_entries(self.tx, [older.seq])
                if not filed and scopes.readable(self.tx, self.caller, [older.space]):
                    persist.update(self.tx, older, replace(older, superseded_by=heir))
                    self._note_change(older, scopes.space_of(self.tx, older))


def _every_text(tx: Transaction, rows: Sequence[Stored]) -> list[str]:
    changes = memories.history(tx, (memory.seq for memory in rows)).values()
    earlier = (change.was.get("text", "") for each in changes for change in each)
    return [*(f"{memory.title}\n{memory.text}" for memory in rows), *filter(None, earlier)]


def first_change(memory: Stored, reason: str | None = None) -> Change:
    return Change(
        version=memory.version,
        action="saved",
        at=times.iso(memory.created_at),
        author=memory.author,
        source=memory.source,
        reason=reason,
    )
