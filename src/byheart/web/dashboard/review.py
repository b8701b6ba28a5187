"""The inbox of what needs a person."""

from starlette.responses import Response

from byheart.api import operations
from byheart.errors import InvalidInput
from byheart.memory import proposing
from byheart.team import proposals
from byheart.web.dashboard.changes import editor_for, report
from byheart.web.dashboard.visit import Visit

_PROPOSALS = 20
_ACTIONS = ("newer", "older", "merge", "both", "confirm", "keep", "archive", "again")


def inbox(visit: Visit) -> Response:
    waiting = proposing.list_all(visit.core, visit.caller)
    waiting.sort(key=lambda proposal: not proposal.may_decide)
    return visit.page(
        "review",
        proposals=waiting[:_PROPOSALS],
        waiting=len(waiting),
        inbox=visit.site.review.inbox(visit.caller),
    )


def decide(visit: Visit) -> Response:
    core, caller, id = visit.core, visit.caller, visit.given("proposal")
    match visit.one_of("action", ("merge", "reject", "withdraw")):
        case "merge":
            proposals.merge(core, caller, id)
            return visit.done("Merged.")
        case "reject":
            proposals.reject(core, caller, id)
            return visit.done("Rejected.")
    operations.run(core, caller, "withdraw_proposal", {"id": id})
    return visit.done("Withdrawn.")


def settle(visit: Visit) -> Response:
    action, ids, editor = visit.one_of("action", _ACTIONS), visit.all("id"), editor_for(visit)
    if action == "again":
        running = visit.site.review.inbox(visit.caller, again=True).running
        return visit.done("Looking again." if running else "Looked again.")
    if not ids:
        raise InvalidInput("The form names no memory.", "Load the page again.")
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
