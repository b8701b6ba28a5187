"""Where hooks look: in this store and, after a login, in a second one."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Protocol

from byheart.access import scopes
from byheart.features.hooks.lines import Match, is_welcome
from byheart.memory import anchors
from byheart.memory.call import Call
from byheart.memory.views import Viewer
from byheart.model.arguments import Find
from byheart.model.rows import Record
from byheart.store import memories

if TYPE_CHECKING:
    from byheart.features.hooks.briefing import Gathered


class SecondStore(Protocol):
    """More memories than this store's. Each method gives nothing if they cannot be had in time."""

    def gather(self) -> "Gathered": ...

    def find(self, args: Find) -> Callable[[], list[Match]]:
        """Starts the search, and returns what waits for its end."""

    def anchored(self, paths: Sequence[str]) -> list[Match]: ...

    def current(self, ids: Sequence[str]) -> dict[str, Record | None]:
        """What each has become, or None if it is gone."""


class Sources:
    """`find` and `anchored` give only what may be sent unasked, and this store's first."""

    def __init__(self, call: Call, second: SecondStore | None = None) -> None:
        self.call, self.second = call, second

    def here(self) -> "Sources":
        return Sources(self.call)

    def find(self, args: Find) -> list[Match]:
        from byheart.memory import reading

        theirs = self.second.find(args) if self.second else list[Match]
        page, found = reading.find(self.call, args), []
        for result in page.results:
            found.append(match := Match(page.record(result), partial(page.brief, result)))
            if hit := result.hit:
                match.strong, match.lead = hit.strong, hit.lead
                match.keywords, match.meaning = hit.keywords, hit.meaning
        return self._welcome(found + theirs())

    def anchored(self, paths: Sequence[str]) -> list[Match]:
        """The active memories about a file, one of its symbols or a folder above it."""
        call = self.call
        with call.read() as tx:
            spaces = call.visible(tx)
            seqs = anchors.find(tx, call.project, spaces, paths)
            stored, viewer = memories.by_seq(tx, seqs), Viewer(tx, call, spaces)
        rows = (stored[seq] for seq in seqs if stored[seq].state == "active")
        found = [Match(viewer.record(row), partial(viewer.brief, row)) for row in rows]
        return self._welcome(found + (self.second.anchored(paths) if self.second else []))

    def current(self, ids: Sequence[str]) -> dict[str, Record | None]:
        """What each memory of this store has become, or None if it is gone."""
        if not ids:
            return {}
        call = self.call
        with call.read() as tx:
            found = scopes.lookup(tx, call.caller, ids)
            heads = {id: scopes.current(tx, call.caller, memory) for id, memory in found.items()}
            viewer = Viewer.of(tx, call, heads.values())
        return {id: viewer.record(heads[id]) if id in heads else None for id in ids}

    def _welcome(self, found: list[Match]) -> list[Match]:
        return [match for match in found if is_welcome(match.memory, self.call.now)]
