"""The inbox of what needs a person."""

from starlette.responses import Response

from byheart.errors import InvalidInput
from byheart.web.dashboard.changes import editor_for, report
from byheart.web.dashboard.visit import Visit

_ACTIONS = ("newer", "older", "merge", "both", "confirm", "keep", "archive", "again")


def inbox(visit: Visit) -> Response:
    return visit.page("review", inbox=visit.site.review.inbox(visit.caller))


def settle(visit: Visit) -> Response:
    action, ids, editor = visit.one_of("action", _ACTIONS), visit.all("id"), editor_for(visit)
    if action == "again":
        running = visit.site.review.inbox(visit.caller, again=True).running
        return visit.done("Looking again." if running else "Looked again.")
    if not ids:
        raise InvalidInput("The form names no memory. Load the page again.")
    match action:
        case "newer" | "older" | "merge":
            editor.supersede(ids[-1 if action == "newer" else 0], ids, merge=action == "merge")
            return report(visit, editor, "Retired")
        case "both":
            editor.keep_apart(ids)
            return report(visit, editor, "Kept")
        case "confirm":
            editor.revise(ids)
            return report(visit, editor, "Confirmed")
        case "keep":
            editor.preserve(ids)
            return report(visit, editor, "Preserved")
    editor.archive(ids)
    return report(visit, editor, "Archived")
