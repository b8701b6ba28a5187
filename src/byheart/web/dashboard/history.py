"""The episodes of this machine, and the rules that they suggest."""

from starlette.responses import Response

from byheart.api import operations
from byheart.errors import NotFound
from byheart.features.history import browsing
from byheart.model import ids
from byheart.model.arguments import ById, Forget
from byheart.web.dashboard.editing import Step
from byheart.web.dashboard.visit import Visit


def page(visit: Visit) -> Response:
    found = visit.api.read(browsing.listed, visit.given("q"), everywhere=not visit.project)
    return visit.page("history", found=found)


def forget(visit: Visit) -> Response:
    id = visit.given("id")
    if not id.startswith(ids.EPISODE) or visit.api.run(operations.FORGET, Forget(ids=[id])).missing:
        raise NotFound(f"There is no episode {id!r}.", "Load the page again.")
    return visit.done("Forgotten for good.")


def settle_rule(visit: Visit) -> Response:
    if visit.one_of("action", ("save", "dismiss")) == "dismiss":
        visit.api.run(operations.DISMISS_RULE, ById(ids=[visit.given("id")]))
        return visit.done("Dismissed.")
    project = visit.given("said_in") or None
    given = {"text": visit.given("text"), "kind": "preference", "project": project}
    saved = visit.api.run(operations.REMEMBER, given | {"scope": "project" if project else "user"})
    return visit.done("Saved as a rule.", [Step("forget", {"ids": [saved.id]})])
