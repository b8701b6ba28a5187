"""Sends each operation to the side that has its memories: this machine, the server, or both."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, cast

from msgspec import Struct
from msgspec.structs import asdict, replace

from byheart.access import scopes
from byheart.errors import ByheartError, InvalidInput
from byheart.features.preferences import PreferenceList, fitting
from byheart.memory import anchors, prefixes, proposing, views
from byheart.memory.call import Call
from byheart.memory.recall import Found, Records
from byheart.model.arguments import ById, Merge, NoArguments, Preferences, Show
from byheart.records import Shown, Status
from byheart.remote import anchoring, client, merge
from byheart.remote import login as logins
from byheart.remote.client import A, Both, R, TeamClient


def run(
    call: Call,
    name: str,
    args: A,
    reply: type[R],
    local: Callable[[Call, A], R],
    route: Callable[[Both[A, R], A], R],
) -> R:
    """`local` is the operation on this machine alone, and `route` is one of the functions below."""
    named = getattr(args, "project", None)
    needs_server = route is on_server or scopes.is_shared(getattr(args, "scope", None))
    try:
        login = logins.load(call.core.settings)
    except InvalidInput as error:
        if needs_server:
            raise
        return _without_server(local(call, args), str(error))
    if login is None:
        return local(call, args)
    if server := client.connect(call, login, named):
        args = prefixes.expand(server.call, args, partial(_matches, server))
        return route(Both(server, name, reply, local), args)
    unused = "The team server is not used here."
    fix = f"To use it, run `byheart login {login.url}` here."
    if needs_server:
        _ = call.at(None if named == logins.EVERYWHERE else named).project  # it may be misspelt
        raise InvalidInput(f"Nothing was sent. {unused}", fix)
    if reply is Status or getattr(args, "breadth", None) == "owned":
        return _without_server(local(call, args), f"{unused} {fix}")
    return local(call, args)


def _matches(server: TeamClient, asked: ById) -> prefixes.Matches:
    with suppress(ByheartError):  # the operation itself says what is wrong with the server
        return server.send("match_ids", asked, prefixes.Matches, merge.SECONDS)
    return prefixes.Matches({})


def _without_server(reply: R, why: str) -> R:
    if isinstance(reply, Found):
        reply.partial = True
    return _noted(reply, why)


def on_server(both: Both[A, R], args: A) -> R:
    return both.there(args)


def here_alone(both: Both[A, R], args: A) -> R:
    """A filter is too broad to be sent on unasked."""
    note = "This covered this machine only. Forget the team server's memories by id."
    return _noted(both.here(args), note)


def by_scope(both: Both[A, R], args: A) -> R:
    """Where a save of its `scope` goes."""
    return (both.there if both.server.saves_remotely(asdict(args)["scope"]) else both.here)(args)


def by_id(both: Both[A, R], args: A) -> R:
    """To the side that has all the memories which it names."""
    ids = [getattr(args, name) for name in ("id", "source", "target") if hasattr(args, name)]
    ids += args.ids if isinstance(args, Merge) else []
    theirs = both.server.foreign(ids)
    if theirs and len(theirs) < len(ids):
        raise InvalidInput(
            f"{theirs[0]!r} is not on this machine, and a link cannot reach from here to the team "
            "server.",
            "Check the id, or share the other memory first.",
        )
    return both.there(args) if theirs else both.here(args)


def show(both: Both[Show, Shown], args: Show) -> Shown:
    if not both.server.foreign([args.id]):
        return both.here(args)
    reply = both.there(args)
    anchoring.mark(both.server, [reply], merge.SECONDS)
    reply.note = views.notes(reply.note, anchors.advice([reply]))
    return reply


def by_ids(both: Both[A, R], args: A) -> R:
    """Each of its `ids` to its own side. The server is first, so a refusal changes nothing."""
    if not (theirs := both.server.foreign(asdict(args)["ids"])):
        return both.here(args)
    there = both.there(replace(args, ids=theirs))
    return _sum(both.here(args), there)


def use(both: Both[ById, Records], args: ById) -> Records:
    """A count is not worth a failure."""
    with suppress(ByheartError):
        return by_ids(both, args)
    return both.here(args)


def summed(both: Both[A, R], args: A) -> R:
    """Over the sides that a recall of its `scope` covers."""
    if scopes.is_shared(scope := asdict(args)["scope"]):
        return both.there(args)
    if not both.server.searches_remotely(scope):
        return both.here(args)
    here = both.here(args)
    try:
        return _sum(here, both.there(args))
    except ByheartError as error:
        return _noted(here, merge.left_out(error))


def status(both: Both[NoArguments, Status], args: NoArguments) -> Status:
    reply = both.here(args)
    reply.server, reply.member = both.server.login.url, both.server.login.member
    try:
        theirs = both.there(args, merge.SECONDS)
    except ByheartError as error:
        return _noted(reply, merge.left_out(error))
    for name in ("memories", "pending", "scopes", "rooms", "proposals", "closed_proposals"):
        setattr(reply, name, _sum(getattr(reply, name), getattr(theirs, name)))
    if reply.project and theirs.project in theirs.projects:  # its memories may all be there
        reply.projects = sorted({*reply.projects, reply.project})
    return _noted(reply, proposing.reminder(theirs.proposals))


def preferences(both: Both[Preferences, PreferenceList], args: Preferences) -> PreferenceList:
    """A key that is set on the server was set after this machine's."""
    ours = both.here(args)
    if not both.server.login.private:
        return ours
    theirs = both.there(args)
    stated = {found.key for found in theirs.preferences if found.stated}
    joined = theirs.preferences + [found for found in ours.preferences if found.key not in stated]
    joined.sort(key=lambda found: (not found.stated, -found.confidence))
    count = fitting(joined, args)
    return PreferenceList(joined[:count], len(joined) - count + ours.omitted + theirs.omitted)


def _noted(reply: R, note: str | None) -> R:
    if note and hasattr(reply, "note") and note not in (reply.note or ""):
        reply.note = views.notes(reply.note, note)
    return reply


def _sum(ours: R, theirs: R) -> R:
    return cast(R, _added(ours, theirs))


def _added(ours: Any, theirs: Any) -> Any:
    """Two replies as one: counts add up, and lists and notes follow each other."""
    match ours:
        case Struct():
            return replace(
                ours, **{n: _sum(v, getattr(theirs, n)) for n, v in asdict(ours).items()}
            )
        case dict() if all(isinstance(value, int) for value in (ours | theirs).values()):
            return dict((Counter(ours) + Counter(theirs)).most_common())
        case dict() | bool():
            return ours | theirs
        case str() | None:
            return views.notes(ours, theirs)
    return ours + theirs
