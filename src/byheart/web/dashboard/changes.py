"""The forms that change memories, singly and in bulk."""

from typing import Any

import msgspec
from starlette.responses import Response

from byheart.errors import InvalidInput
from byheart.features import inspect
from byheart.web import pages
from byheart.web.dashboard.editing import Editor, Step
from byheart.web.dashboard.text import count
from byheart.web.dashboard.visit import Visit

_REVISIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "pin": ("Pinned", {"pin": True}),
    "unpin": ("Unpinned", {"pin": False}),
    "restore": ("Restored", {"state": "active"}),
}


def editor_for(visit: Visit) -> Editor:
    return Editor(visit.core, visit.caller, visit.given("reason") or None)


def report(visit: Visit, editor: Editor, verb: str, onward: str | None = None) -> Response:
    if editor.errors and not editor.changed and not editor.proposed:
        raise editor.errors[0]
    parts = [
        editor.changed and f"{verb} {count(editor.changed)}.",
        editor.proposed and f"Proposed {count(editor.proposed, 'change', 'changes')} for review.",
        editor.errors and f"{len(editor.errors):,} failed: {editor.errors[0]}",
        editor.note,
    ]
    message = " ".join(part for part in parts if isinstance(part, str))
    return visit.done(message or "Nothing needed changing.", editor.undo, onward)


def change(visit: Visit) -> Response:
    action = visit.one_of("action", (*_REVISIONS, "move", "archive", "erase"))
    editor, ids = editor_for(visit), visit.all("id")
    if action == "archive":
        editor.archive(ids)
        return report(visit, editor, "Archived")
    if action == "erase":
        return _erase(visit, editor, ids)
    if action == "move" and not visit.given("to"):
        raise InvalidInput("Choose the scope to move to.")
    verb, fields = _REVISIONS.get(action, ("Moved", {"scope": visit.given("to")}))
    editor.revise(ids, **fields)
    return report(visit, editor, verb)


def _erase(visit: Visit, editor: Editor, ids: list[str]) -> Response:
    if ids and not visit.given("sure"):
        doomed = inspect.take(visit.core, visit.caller, ids)
        return visit.page("erase", doomed=doomed, back=pages.local_path(visit.given("back")))
    editor.erase(ids)
    gone = visit.given("back").startswith("/memory") and editor.changed
    return report(visit, editor, "Erased", visit.link("/") if gone else None)


def save(visit: Visit) -> Response:
    editor, fields = editor_for(visit), _typed(visit)
    if not (id := visit.given("id")):
        reply = editor.add({name: value for name, value in fields.items() if value})
        message = "That was known already." if reply.result == "known" else "Saved."
        if reply.similar:
            message += f" It is like {count(len(reply.similar))} that Review may list."
        return visit.done(message, editor.undo, visit.link("/memory", id=reply.id))
    held = inspect.require(visit.core, visit.caller, id).fields
    # A form cannot carry every value, such as a tag with a comma, so only what was edited is sent.
    edited = {name: value for name, value in fields.items() if value != _in_a_form(held[name])}
    if not edited:
        return report(visit, editor, "Saved", visit.link("/memory", id=id))
    ids = editor.revise([id], if_version=visit.given("version"), **edited)
    return report(visit, editor, "Saved", visit.link("/memory", id=ids[0] if ids else id))


def _typed(visit: Visit) -> dict[str, Any]:
    names = ("title", "kind", "tags", "files", "scope", *(["status"] if visit.given("id") else []))
    fields: dict[str, Any] = {name: visit.given(name) for name in names}
    return fields | {"text": _in_a_form(visit.form.get("text", "")), "pin": "pin" in visit.form}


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
    editor = editor_for(visit)
    editor.take_back(steps)
    if len(editor.errors) == len(steps) > 0:
        raise editor.errors[0]
    return visit.done(f"Undone in part. {editor.errors[0]}" if editor.errors else "Undone.")
