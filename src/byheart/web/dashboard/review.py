"""The inbox of what needs a person."""

from functools import partial

from starlette.responses import Response

from byheart.api import operations
from byheart.errors import InvalidInput
from byheart.features import inspect, review
from byheart.features.history import rules
from byheart.features.sync import conflicts
from byheart.memory import proposing
from byheart.model.rows import Space
from byheart.web.dashboard.editing import Editor
from byheart.web.dashboard.visit import Job, Visit

_PROPOSALS = 20
_ACTIONS = ("newer", "older", "merge", "both", "confirm", "keep", "demote", "archive", "again")


def inbox(visit: Visit) -> Response:
    waiting = _in_project(visit, visit.api.read(proposing.list_all))
    waiting.sort(key=lambda proposal: not proposal.may_decide)
    spaces, survey = _survey(visit)
    running, found = survey.running, survey.value
    return visit.page(
        "review",
        proposals=waiting[:_PROPOSALS],
        waiting=len(waiting),
        outcomes=_in_project(visit, visit.api.read(proposing.outcomes))[:_PROPOSALS],
        erased=visit.api.read(proposing.erased),
        piles=visit.api.read(review.piles, spaces, found) if found else [],
        edited=visit.api.read(conflicts.listed, spaces),
        said=visit.api.read(rules.repeated, everywhere=not visit.project),
        running=running,
        problem=survey.error,
    )


def _in_project(visit: Visit, proposals: list[proposing.Proposal]) -> list[proposing.Proposal]:
    """Those about a memory that the chosen project's list shows."""
    project = visit.api.project() if visit.project else None
    return [p for p in proposals if not project or p.project in (None, project.id)]


def _survey(visit: Visit, *, again: bool = False) -> tuple[list[Space], Job[review.Findings]]:
    caller, spaces = visit.caller, visit.api.read(inspect.spaces, visit.find())
    return spaces, visit.router.surveys.get(
        (caller.org, caller.member, caller.project),
        partial(review.gather, visit.core, caller, spaces),
        tuple((space.id, space.changes) for space in spaces),
        again=again,
    )


def decide(visit: Visit) -> Response:
    action, id = visit.one_of("action", ("merge", "reject", "withdraw")), visit.given("proposal")
    if action == "withdraw":
        visit.api.run(operations.WITHDRAW_PROPOSAL, {"id": id})
        return visit.done("Withdrawn.")
    visit.api.run(operations.DECIDE, {"id": id, "merge": action == "merge"})
    erased = visit.given("id") and not visit.target().find()  # on that memory's own page
    return visit.done(
        "Merged." if action == "merge" else "Rejected.", onward=visit.link("/") if erased else None
    )


def choose(visit: Visit) -> Response:
    editor = Editor(visit)
    editor.choose_text(visit.targets(), visit.given("keep") or None, visit.given("version"))
    return editor.report("Settled")


def settle(visit: Visit) -> Response:
    action, targets, editor = visit.one_of("action", _ACTIONS), visit.targets(), Editor(visit)
    if action == "again":
        _, survey = _survey(visit, again=True)
        return visit.done("Looking again." if survey.running else "Looked again.")
    if not targets:
        raise InvalidInput("The form names no memory.", "Load the page again.")
    match action:
        case "newer" | "older" | "merge":
            keep = targets[-1 if action == "newer" else 0]
            editor.supersede(keep, targets, merge=action == "merge")
            return editor.report("Retired")
        case "both":
            editor.keep_apart(targets)
            return editor.report("Kept")
        case "confirm":
            editor.revise(targets)
            return editor.report("Confirmed")
        case "demote":
            editor.demote(targets)
            return editor.report("Changed")
        case "keep":
            editor.preserve(targets)
            return editor.report("Preserved")
    editor.archive(targets)
    return editor.report("Archived")
