"""What hooks sent on this machine, and why."""

from starlette.responses import Response

from byheart.api import operations
from byheart.clients import why
from byheart.errors import NotFound
from byheart.model.arguments import Rate
from byheart.web.dashboard.visit import Visit

_EVENTS = 50


def page(visit: Visit) -> Response:
    return visit.page("why", why=why.recent(visit.api, _EVENTS, everywhere=not visit.project))


def did_not_help(visit: Visit) -> Response:
    api, id = visit.target()
    if api.run(operations.RATE, Rate(ids=[id], helpful=False)).missing:
        raise NotFound(f"There is no memory {id!r}.", "Load the page again.")
    return visit.done("Rated unhelpful.")
