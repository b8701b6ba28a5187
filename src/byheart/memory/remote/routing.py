"""Sends each operation to the side that has its memories: this machine, the server, or both."""

from collections import Counter
from collections.abc import Callable
from typing import Any, get_type_hints

from msgspec.structs import asdict

from byheart.errors import ByheartError, InvalidInput
from byheart.memory import batches, briefing, parameters, projects, scopes, secrets, views
from byheart.memory.arguments import Remember
from byheart.memory.batches import Batch, ItemResult
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.extra_arguments import Preferences, RememberMany
from byheart.memory.learning.preferences import PreferenceList
from byheart.memory.operations import Operation
from byheart.memory.remote import changing, recalling, saving
from byheart.memory.remote import login as logins
from byheart.memory.remote import team as teams
from byheart.memory.remote.login import Login
from byheart.memory.remote.team import Team
from byheart.records import Status

Local = Callable[[Core, Caller, Any], Any]

_SERVER_ONLY = ("team.rooms", "team.proposals")
_BOTH_SIDES: dict[str, Callable[[Team, Any], Any]] = {
    "remember": saving.remember,
    "revise": changing.revise,
    "forget": changing.forget,
    "rate": changing.rate,
}


def run(core: Core, caller: Caller, operation: Operation, args: Any, local: Local) -> Any:
    """`local` is the operation on this machine alone."""
    name, scope = operation.name, getattr(args, "scope", None)
    needs_server = operation.module in _SERVER_ONLY or scopes.is_shared(scope)
    try:
        login = logins.load(core.settings)
    except InvalidInput as error:
        if needs_server:
            raise
        return _noted(local(core, caller, args), str(error))
    if login is None:
        return local(core, caller, args)
    if isinstance(args, RememberMany):
        return _remember_many(core, caller, login, args)
    named = getattr(args, "project", None)
    if not (team := teams.at(core, caller, login, named)):
        if needs_server:
            projects.locate(core.store, caller, None if named == logins.EVERYWHERE else named)
            raise InvalidInput(f"Nothing was sent. {_unused(login)}")
        reply = local(core, caller, args)
        return _noted(reply, _unused(login)) if name == "status" else reply
    if name in _BOTH_SIDES:
        return _BOTH_SIDES[name](team, args)
    if name == "recall" and team.has(scope):
        return recalling.recall(team, args)
    if needs_server or _is_there(team, name, args):
        return team.call(name, asdict(args), get_type_hints(local)["return"])
    reply = local(core, caller, args)
    if name == "status":
        return _status(team, reply)
    return _preferences(team, args, reply) if name == "preferences" and login.private else reply


def _unused(login: Login) -> str:
    return f"The team server is not used here. To use it, run `byheart login {login.url}` here."


def _noted(reply: Any, note: str | None) -> Any:
    if note and hasattr(reply, "note") and note not in (reply.note or ""):
        reply.note = views.notes(reply.note, note)
    return reply


def _is_there(team: Team, name: str, args: Any) -> bool:
    if name == "prefer":
        return team.keeps(args.scope)
    ids = [getattr(args, field) for field in ("id", "source", "target") if hasattr(args, field)]
    theirs = team.foreign(ids)
    if theirs and len(theirs) < len(ids):
        raise InvalidInput(
            f"{theirs[0]!r} is not on this machine, and a link cannot reach from here to the team "
            "server. Check the id, or share the other memory first."
        )
    return bool(theirs)


def _status(team: Team, status: Status) -> Status:
    status.server, status.member = team.login.url, team.login.member
    try:
        theirs = team.call("status", {}, Status, recalling.SECONDS)
    except ByheartError as error:
        _noted(status, recalling.left_out(error))
        return status
    status.memories += theirs.memories
    status.pending += theirs.pending
    status.scopes = dict(Counter(status.scopes) + Counter(theirs.scopes))
    status.rooms, status.proposals = theirs.rooms, theirs.proposals
    _noted(status, briefing.reminder(theirs.proposals))
    return status


def _preferences(team: Team, args: Preferences, ours: PreferenceList) -> PreferenceList:
    """A key that is set on the server was set after this machine's."""
    theirs = team.call("preferences", asdict(args), PreferenceList)
    stated = {found.key for found in theirs.preferences if found.stated}
    both = theirs.preferences + [found for found in ours.preferences if found.key not in stated]
    both.sort(key=lambda found: (not found.stated, -found.confidence))
    count = views.fitting(both[: args.limit])
    return PreferenceList(both[:count], len(both) - count + ours.omitted + theirs.omitted)


def _remember_many(core: Core, caller: Caller, login: Login, args: RememberMany) -> Batch:
    results = []
    known: dict[str | None, Team | None] = {}  # a team that is down is then waited for only once
    for item in args.items:
        try:
            parsed = parameters.parse(Remember, item)
            if parsed.project not in known:
                known[parsed.project] = teams.at(core, caller, login, parsed.project)
            team = known[parsed.project]
            if team and (parsed.replaces or team.keeps(parsed.scope)):
                reply = saving.remember(team, parsed)
                results.append(ItemResult(reply.result, reply.id))
            elif scopes.is_shared(parsed.scope):
                raise InvalidInput(f"Nothing was sent. {_unused(login)}")
            else:
                results += batches.remember_many(core, caller, RememberMany(items=[item])).results
        except ByheartError as error:
            results.append(ItemResult("failed", error=secrets.redact(str(error))))
    return Batch(results, sum(result.result == "failed" for result in results))
