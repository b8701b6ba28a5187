"""A person's changes. Each is made by the operations, and says how to take it back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from byheart import times
from byheart.api import operations
from byheart.errors import ByheartError, InvalidInput, VersionConflict
from byheart.features import inspect
from byheart.features.inspect import Snapshot
from byheart.memory.core import Core
from byheart.model import limits, parameters
from byheart.model.caller import Caller

DISTINCT = "differs_from"
"""The type of the link that says that two like memories both hold."""


class Step(Struct):
    """One call of an undo."""

    operation: Literal["revise", "forget", "unlink", "preserve", "supersede"]
    arguments: dict[str, Any]
    project: str | None = None


class Editor:
    """Gathers what some changes came to. One that fails does not stop the others."""

    def __init__(self, core: Core, caller: Caller, reason: str | None = None) -> None:
        self._core, self._caller, self._reason = core, caller, reason
        self.changed = self.proposed = 0
        self.errors: list[ByheartError] = []
        self.undo: list[Step] = []
        self.note: str | None = None

    def add(self, fields: Mapping[str, Any]) -> Any:
        reply = self._run(self._caller, "remember", **fields)
        if reply.result == "saved":
            self.undo.append(Step("forget", {"ids": [reply.id]}, self._caller.project))
        return reply

    def revise(self, ids: Sequence[str], **fields: Any) -> list[str]:
        """Returns their ids, which a move out of a repository can change."""
        return self._each(
            ids, lambda old, caller: self._run(caller, "revise", id=old.id, **fields).id
        )

    def archive(self, ids: Sequence[str]) -> None:
        def archive(old: Snapshot, caller: Caller) -> str:
            if old.memory.state == "active":
                self._run(caller, "forget", ids=[old.id])
            return old.id

        self._each(ids, archive)

    def erase(self, ids: Sequence[str]) -> None:
        reply = self._run(self._caller, "forget", ids=ids, erase=True)
        self.changed, self.note = len(reply.forgotten), reply.note

    def supersede(self, keep: str, others: Sequence[str], *, merge: bool = False) -> None:
        """Retire the others in favour of one. With `merge`, it gains their tags and files."""
        kept = inspect.require(self._core, self._caller, keep)
        memory = kept.memory
        if memory.state != "active":
            raise VersionConflict(f"{keep} is now {memory.state}.", "Load the page again.")
        involved = inspect.take(self._core, self._caller, [keep, *others]).values()
        alone = all(snapshot.own for snapshot in involved)
        # In these cases `remember` would not find the one to keep, and would save a copy.
        if memory.partition or memory.key or kept.scope == "session" or not alone:
            self._reason = f"replaced by {keep}"
            self.archive([id for id in others if id != keep])
            return
        same = {"text": memory.text, "title": memory.title, "kind": memory.kind}

        def retire(old: Snapshot, _: Caller) -> str:
            gained = {"tags": old.memory.tags, "files": old.memory.files} if merge else {}
            given = same | gained | {"scope": kept.scope, "at": times.iso(memory.at)}
            if kept.scope == "team" and not kept.project:
                given["project"] = "*"
            self._run(kept.at_home(self._caller), "remember", replaces=[old.id], **given)
            return old.id

        self._each([id for id in others if id != keep], retire)
        self._note_undo(kept, keep)

    def keep_apart(self, ids: Sequence[str]) -> None:
        for other in ids[1:]:
            link = {"source": other, "target": ids[0], "type": DISTINCT}
            operations.run(self._core, self._caller, "link", link)
            self.undo.append(Step("unlink", link, self._caller.project))
        self.changed += len(ids)

    def preserve(self, ids: Sequence[str]) -> None:
        for id in ids:
            operations.run(self._core, self._caller, "preserve", {"id": id})
            self.undo.append(Step("preserve", {"id": id, "release": True}, self._caller.project))
        self.changed += len(ids)

    def take_back(self, steps: Sequence[Step]) -> None:
        for step in steps:
            caller = replace(self._caller, project=step.project)
            with self._noting_errors():
                if step.operation == "supersede":
                    editor = Editor(self._core, caller)
                    editor.supersede(str(step.arguments.get("by")), [str(step.arguments.get("id"))])
                    self.errors += editor.errors
                else:
                    operations.run(self._core, caller, step.operation, step.arguments)
                self.changed += 1

    def _run(self, caller: Caller, name: str, /, **given: Any) -> Any:
        reply = operations.run(self._core, caller, name, given | {"reason": self._reason})
        self.proposed += len(getattr(reply, "proposed", ()))
        self.proposed += getattr(reply, "result", "") == "proposed"
        return reply

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except ByheartError as error:
            self.errors.append(error)

    def _each(self, ids: Sequence[str], change: Callable[[Snapshot, Caller], str]) -> list[str]:
        if not ids:
            raise InvalidInput("No memory is selected.", "Tick one, and try again.")
        parameters.check_size("ids", list(ids), None, limits.ITEMS)
        done = []
        for id in ids:
            with self._noting_errors():
                old = inspect.require(self._core, self._caller, id)
                done.append(change(old, old.at_home(self._caller)))
                self.changed += self._note_undo(old, done[-1])
        return done

    def _note_undo(self, old: Snapshot, id: str) -> bool:
        """Returns whether the memory has changed."""
        caller = old.at_home(self._caller)
        new = inspect.require(self._core, caller, id)
        was = {name: value for name, value in old.fields.items() if new.fields[name] != value}
        if was.get("state") == "superseded":
            by = {"id": id, "by": old.memory.superseded_by}
            self.undo.append(Step("supersede", by, caller.project))
        elif was:
            arguments = was | {"id": id, "if_version": new.memory.version, "reason": "undone"}
            nowhere = old.scope == "team" and not old.project
            self.undo.append(Step("revise", arguments, "*" if nowhere else caller.project))
        return bool(was) or new.memory.version != old.memory.version
