"""The forms that change memories, singly and in bulk. Each change says how to take it back."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import msgspec
from msgspec import Struct
from starlette.responses import Response

from byheart.api import operations
from byheart.api.pipeline import Api, Operation, R
from byheart.errors import ByheartError, InvalidInput, VersionConflict
from byheart.features import inspect
from byheart.model.rows import Record
from byheart.plural import count
from byheart.search.updates import DISTINCT
from byheart.web import pages
from byheart.web.dashboard.visit import Target, Visit

_REVISIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "pin": ("Pinned", {"pin": True}),
    "unpin": ("Unpinned", {"pin": False}),
    "restore": ("Restored", {"state": "active"}),
}
TOOLS = {operation.name: operation for operation in operations.tools("all")}


class Step(Struct):
    """One call of an undo."""

    operation: Literal["revise", "forget", "unlink", "preserve"]
    arguments: dict[str, Any]
    project: str | None = None


class Editor:
    """Gathers what some changes came to. One that fails does not stop the others."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._changed = self._proposed = 0
        self._errors: list[ByheartError] = []
        self._undo: list[Step] = []
        self._note: str | None = None

    def report(self, verb: str, onward: str | None = None) -> Response:
        if self._errors and not self._changed and not self._proposed:
            raise self._errors[0]
        parts = [
            self._changed and f"{verb} {count(self._changed)}.",
            self._proposed and f"Proposed {count(self._proposed, 'change', 'changes')} for review.",
            self._errors and f"{len(self._errors):,} failed: {self._errors[0]}",
            self._note,
        ]
        message = " ".join(part for part in parts if isinstance(part, str))
        return self._visit.done(message or "Nothing needed changing.", self._undo, onward)

    def revise(self, targets: Sequence[Target], **fields: Any) -> list[str]:
        """Returns their ids, which a move out of a repository can change."""
        return self._each(
            targets, lambda api, old: self._run(api, operations.REVISE, id=old.id, **fields).id
        )

    def demote(self, targets: Sequence[Target]) -> None:
        """Makes pins and preferences ordinary memories."""

        def demote(api: Api, old: Record) -> str:
            kind = "fact" if old.kind == "preference" else None
            return self._run(api, operations.REVISE, id=old.id, pin=False, kind=kind).id

        self._each(targets, demote)

    def archive(self, targets: Sequence[Target]) -> None:
        def archive(api: Api, old: Record) -> str:
            if old.state == "active":
                self._run(api, operations.FORGET, ids=[old.id])
            return old.id

        self._each(targets, archive)

    def erase(self, targets: Sequence[Target]) -> int:
        """One call for each project, since every call scrubs the store's files."""
        by_project = defaultdict(list)
        for api, id in _some(targets):
            by_project[api.caller.project].append(id)
        for project, ids in by_project.items():
            with _collecting(self._errors):
                api = self._visit.api.at(project)
                reply = self._run(api, operations.FORGET, ids=ids, erase=True)
                self._changed += len(reply.forgotten)
                self._note = reply.note or self._note
        return self._changed

    def supersede(self, keep: Target, targets: Sequence[Target], *, merge: bool) -> None:
        """Retire the others in favour of one. With `merge`, it gains their tags and files."""
        home, kept = keep.require()
        if kept.state != "active":
            raise VersionConflict(f"{kept.id} is now {kept.state}.", "Load the page again.")

        def retire(api: Api, old: Record) -> str:
            if merge:
                self._run(api, operations.MERGE, id=kept.id, ids=[old.id])
            else:
                self._run(api, operations.REVISE, id=old.id, superseded_by=kept.id)
            return old.id

        self._each([target for target in targets if target is not keep], retire)
        self._note_undo(home, kept, kept.id)

    def choose_text(self, targets: Sequence[Target], keep: str | None, version: str) -> None:
        """Between those that two machines wrote. With none to `keep`, each becomes a memory."""
        given = {"keep": keep, "if_version": version}
        self._each(targets, lambda api, old: api.run(operations.SETTLE, given | {"id": old.id}).id)

    def keep_apart(self, targets: Sequence[Target]) -> None:
        for api, id in targets[1:]:
            link = {"source": id, "target": targets[0].id, "type": DISTINCT}
            api.run(operations.LINK, link)
            self._undo.append(Step("unlink", link, api.caller.project))
        self._changed += len(targets)

    def preserve(self, targets: Sequence[Target]) -> None:
        for api, id in targets:
            api.run(operations.PRESERVE, {"id": id})
            self._undo.append(Step("preserve", {"id": id, "release": True}, api.caller.project))
        self._changed += len(targets)

    def _run(self, api: Api, operation: Operation[Any, R], /, **given: Any) -> R:
        reply = api.run(operation, given | {"reason": self._visit.given("reason") or None})
        self._proposed += len(getattr(reply, "proposed", ()))
        self._proposed += getattr(reply, "result", "") == "proposed"
        return reply

    def _each(self, targets: Sequence[Target], change: Callable[[Api, Record], str]) -> list[str]:
        done = []
        for target in _some(targets):
            with _collecting(self._errors):
                api, old = target.require()
                done.append(change(api, old))
                self._changed += self._note_undo(api, old, done[-1])
        return done

    def _note_undo(self, api: Api, old: Record, id: str) -> bool:
        """Returns whether the memory has changed."""
        _, new = Target(api, id).require()
        now, project = editable(new), api.caller.project
        was = {name: value for name, value in editable(old).items() if now[name] != value}
        if was.get("state") == "superseded":
            was = {"superseded_by": old.superseded_by}
        if was:
            arguments = was | {"id": id, "if_version": new.version, "reason": "undone"}
            nowhere = old.scope == "team" and not old.project
            self._undo.append(Step("revise", arguments, "*" if nowhere else project))
        return bool(was) or new.version != old.version


def editable(memory: Record) -> dict[str, Any]:
    """The fields that a form can change, as `revise` names them."""
    names = ("text", "title", "kind", "tags", "files", "status", "state", "scope")
    return {name: getattr(memory, name) for name in names} | {"pin": memory.pinned}


def _some(targets: Sequence[Target]) -> Sequence[Target]:
    if not targets:
        raise InvalidInput("No memory is selected.", "Tick one, and try again.")
    return targets


@contextmanager
def _collecting(errors: list[ByheartError]) -> Iterator[None]:
    try:
        yield
    except ByheartError as error:
        errors.append(error)


def change(visit: Visit) -> Response:
    action = visit.one_of("action", (*_REVISIONS, "move", "archive", "erase"))
    editor, targets = Editor(visit), visit.targets()
    if action == "archive":
        editor.archive(targets)
        return editor.report("Archived")
    if action == "erase" and targets and not visit.given("sure"):
        doomed = [(t.api.caller.project, memory) for t in targets if (memory := t.find())]
        theirs = sum(visit.api.at(p).read(inspect.needs_proposal, m.id) for p, m in doomed)
        back = pages.local_path(visit.given("back"))
        return visit.page("erase", doomed=doomed, theirs=theirs, back=back)
    if action == "erase":
        gone = editor.erase(targets) and visit.given("back").startswith("/memory")
        return editor.report("Erased", visit.link("/") if gone else None)
    if action == "move" and not visit.given("to"):
        raise InvalidInput("Choose the scope to move to.")
    verb, fields = _REVISIONS.get(action, ("Moved", {"scope": visit.given("to")}))
    editor.revise(targets, **fields)
    return editor.report(verb)


def form(visit: Visit) -> Response:
    memory = visit.target().require()[1] if visit.given("id") else None
    proposes = bool(memory and visit.api.read(inspect.needs_proposal, memory.id))
    values = editable(memory) if memory else {}
    if not memory and visit.given("scope") in visit.destinations():
        values["scope"] = visit.given("scope")
    return visit.page(
        "edit", memory=memory, values=values, proposes=proposes, labels=visit.labels()
    )


def save(visit: Visit) -> Response:
    fields: dict[str, Any] = {
        n: visit.given(n) for n in ("title", "kind", "tags", "files", "scope")
    }
    fields |= {"text": _in_a_form(visit.form.get("text", "")), "pin": "pin" in visit.form}
    if not visit.given("id"):
        return _add(visit, {name: value for name, value in fields.items() if value})
    target, fields["status"] = visit.target(), visit.given("status")
    editor, was = Editor(visit), editable(target.require()[1])
    # A form cannot carry every value, such as a tag with a comma, so only what was edited is sent.
    edited = {name: value for name, value in fields.items() if value != _in_a_form(was[name])}
    ids = editor.revise([target], if_version=visit.given("version"), **edited) if edited else []
    return editor.report("Saved", visit.link("/memory", id=ids[0] if ids else target.id))


def _add(visit: Visit, fields: dict[str, Any]) -> Response:
    reply = Api(visit.core, visit.caller).run(operations.REMEMBER, fields)  # which counts as a save
    message = "That was known already." if reply.result == "known" else "Saved."
    if reply.similar:
        message += f" It is like {count(len(reply.similar))} that Review may list."
    undo = [Step("forget", {"ids": [reply.id]}, visit.project)] if reply.result == "saved" else []
    return visit.done(message, undo, visit.link("/memory", id=reply.id))


def _in_a_form(value: Any) -> Any:
    if isinstance(value, list):
        return ", ".join(value)
    return value.replace("\r\n", "\n").replace("\r", "\n") if isinstance(value, str) else value


def undo(visit: Visit) -> Response:
    try:
        steps = msgspec.json.decode(visit.given("undo"), type=list[Step])
    except (msgspec.DecodeError, RecursionError):
        raise InvalidInput(
            "This cannot be undone.", "The memory's page has its versions."
        ) from None
    errors: list[ByheartError] = []
    for step in steps:
        with _collecting(errors):
            visit.api.at(step.project).run(TOOLS[step.operation], step.arguments)
    if len(errors) == len(steps) > 0:
        raise errors[0]
    return visit.done(f"Undone in part. {errors[0]}" if errors else "Undone.")
