"""Episodes as the dashboard lists them, and what `doctor` finds wrong with their reading."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from byheart.errors import ByheartError
from byheart.features.history import conversations, learning, recalling
from byheart.features.history.finding import Finder
from byheart.memory.call import Call
from byheart.model.client_names import TITLES
from byheart.model.rows import DESCRIBES
from byheart.records import Episode

_SHOWN = 20
_FEW_SKIPPED = 3


class Listed(Struct):
    episode: Episode
    whole: str
    author: str
    project: str


def listed(call: Call, query: str, *, everywhere: bool) -> list[Listed] | None:
    """The best for the query, or the newest. None if no project here is learned."""
    if not (places := learning.places(call, everywhere=everywhere)):
        return None
    found = []
    for there, space in places:
        learning.keep_up(there, space)
        finder, name = Finder(there, space), there.project.name if there.project else ""
        if query:
            rows = list(islice(recalling.ranked(finder, query, behind=0), _SHOWN))
        else:
            rows = finder.newest("conversation", _SHOWN)
            rows += filter(finder.is_here, finder.newest("commit", _SHOWN, DESCRIBES))
        for place, episode in enumerate(rows):
            shown = Listed(finder.shown(episode), episode.text, episode.author, name)
            found.append((place if query else -episode.at, shown))
    return [shown for _, shown in sorted(found, key=lambda pair: pair[0])[:_SHOWN]]


def faults(call: Call) -> Iterator[tuple[str, str, str]]:
    """Each with its check's name, the problem and its fix."""
    try:
        yield from call.core.history.store.faults() if call.has_history else ()
        space = learning.space_of(call)
    except ByheartError as error:
        yield "damaged-history", error.cause, error.fix
        return
    if not space or not call.project or not call.project.checkout:
        return
    known = conversations.checkpoints(call.core.history, space)
    survey = conversations.Survey(call.project.checkout.working_trees(), known)
    for cause in survey.unreadable:
        problem = f"A client's conversations cannot be read: {cause}."
        yield "unreadable-conversations", problem, "Check that the client can open that file."
    strange = (f for f in survey.ours if f.checkpoint.skipped >= _FEW_SKIPPED)
    for client in sorted({found.client for found in strange if not found.checkpoint.open}):
        problem = f"{TITLES[client]} has written conversations of which nothing was understood."
        yield (
            "unknown-format",
            problem,
            "Upgrade byheart, or report this with the client's version.",
        )
