"""What episodes add to recall, show, forget and status, wherever the memories come from.

Each function is given the operation itself as `proceed`, which may ask a team server.
"""

from collections.abc import Callable

from msgspec.structs import replace

from byheart import times
from byheart.errors import ByheartError
from byheart.features.history import learning, recalling
from byheart.features.history.finding import Finder
from byheart.memory import prefixes, views
from byheart.memory.call import Call
from byheart.model import ids, limits
from byheart.model.arguments import Forget, NoArguments, Recall, Show
from byheart.records import Forgotten, Recalled, Shown, Status

_GONE = "An episode is not archived: it is gone for good, and will not be learned again."


def recall(call: Call, args: Recall, proceed: Callable[[Call, Recall], Recalled]) -> Recalled:
    reply = proceed(call, args)
    # The other filters ask for memories of some sort.
    plain = Recall(query=args.query, limit=args.limit, explain=args.explain, project=args.project)
    unfiltered = args.scope in (None, "project", "all") and replace(args, scope=None) == plain
    if not args.query or not unfiltered:
        return reply
    call = call.at(args.project)
    try:
        if space := learning.space_of(call):
            learning.keep_up(call, space)
            for episode in recalling.answers(Finder(call, space), args.query, reply):
                if views.size(reply) + views.size(episode) < limits.REPLY - 20:
                    reply.history = [*reply.history, episode]
    except ByheartError as error:
        reply.note = views.notes(reply.note, f"History is left out. {error}")
    return reply


def show(call: Call, args: Show, proceed: Callable[[Call, Show], Shown]) -> Shown:
    is_episode = args.id.startswith(ids.EPISODE)
    if not is_episode or not (episode := call.core.history.get(_whole(call, args.id))):
        return proceed(call, args)
    from byheart.memory.show import page

    names = ("commit", "author") if episode.source == "commit" else ("conversation", "client")
    shown = Shown(
        id=episode.id,
        text="",
        kind="episode",
        scope="history",
        at=times.iso(episode.at),
        files=episode.files,
        source=episode.source,
        metadata=dict(zip(names, (episode.origin, episode.author), strict=True)),
    )
    if (space := learning.space_of(call)) and space.id == episode.space:
        shown.note = Finder(call, space).reversal(episode) or None
    page(shown, episode.text, args.offset)
    return shown


def forget(call: Call, args: Forget, proceed: Callable[[Call, Forget], Forgotten]) -> Forgotten:
    args = replace(args, ids=[_whole(call, id) for id in args.ids])
    wanted = [id for id in args.ids if id.startswith(ids.EPISODE)]
    if not (gone := call.core.history.forget(wanted) if wanted else []):
        return proceed(call, args)
    rest = [id for id in args.ids if id not in gone]
    reply = proceed(call, replace(args, ids=rest)) if rest else Forgotten([], [], [])
    reply.forgotten = [id for id in args.ids if id in gone or id in reply.forgotten]
    reply.note = views.notes(reply.note, _GONE)
    return reply


def _whole(call: Call, id: str) -> str:
    return prefixes.only(id, call.core.history.ids_starting(id))


def status(call: Call, args: NoArguments, proceed: Callable[[Call, NoArguments], Status]) -> Status:
    reply = proceed(call, args)
    try:
        reply.history = learning.learned(call)
    except ByheartError as error:
        reply.note = views.notes(reply.note, f"History is left out. {error}")
    return reply
