"""The list of memories, one memory, and the form that adds or edits one."""

from starlette.responses import Response

from byheart.errors import InvalidInput
from byheart.features import inspect
from byheart.records import Recalled
from byheart.web.dashboard.visit import Visit

FILTERS = ("q", "scope", "kind", "tag", "status", "state", "since", "until")
_PAGE = 40
_VERSIONS = 10


def selected(visit: Visit) -> dict[str, str]:
    """The filters of the address, as recall and export name them."""
    given = {name: visit.given(name) for name in ("scope", "kind", "state", "since", "until")}
    return {name: value for name, value in (given | {"tags": visit.given("tag")}).items() if value}


def listed(visit: Visit) -> Response:
    core, caller = visit.core, visit.caller
    given = {"query": visit.given("q"), "cursor": visit.given("cursor"), "limit": _PAGE}
    try:
        reply = inspect.page(core, caller, given | selected(visit), visit.given("status"))
    except InvalidInput as error:  # such as a date that is half typed: the filters must stay
        reply = Recalled([], "none", 0, note=str(error))
    return visit.page(
        "memories",
        reply=reply,
        filters={name: value for name in FILTERS if (value := visit.given(name))},
        labels=inspect.labels(core, caller),
        empty=not reply.memories and inspect.is_empty(core, caller),
    )


def one(visit: Visit) -> Response:
    core, id = visit.core, visit.given("id")
    snapshot = inspect.require(core, visit.caller, id)
    caller = snapshot.at_home(visit.caller)
    shown = inspect.look(core, caller, "show", {"id": id, "offset": visit.given("offset")})
    versions, replaced = (
        inspect.versions(core, snapshot),
        inspect.replaced(core, caller, snapshot),
    )
    ends = [end for link in shown.links for end in (link.source, link.target)]
    others = [*ends, *replaced, *filter(None, [shown.superseded_by, shown.current])]
    return visit.page(
        "memory",
        memory=shown,
        snapshot=snapshot,
        versions=versions if visit.given("versions") else versions[:_VERSIONS],
        all_versions=len(versions),
        replaced=replaced,
        checked=bool(shown.files) and inspect.has_checkout(core, caller, snapshot),
        others=inspect.take(core, caller, others),
    )


def editor(visit: Visit) -> Response:
    id = visit.given("id")
    return visit.page(
        "edit",
        snapshot=inspect.require(visit.core, visit.caller, id) if id else None,
        labels=inspect.labels(visit.core, visit.caller),
    )
