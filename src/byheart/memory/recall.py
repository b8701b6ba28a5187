"""Searching and listing memories."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from byheart.errors import InvalidInput
from byheart.memory import anchors, projects, retrieval, scopes, selection, sessions, views
from byheart.memory.arguments import Recall
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.projects import Project
from byheart.records import Memory, Recalled
from byheart.repo.files import Problem
from byheart.store import memories
from byheart.store.rows import Filter

_PROBLEMS = 450
"""Characters of a note."""
BAD_CURSOR = (
    "`cursor` is not one that this recall gave. Pass it unchanged with the same query, or leave "
    "it out to start again."
)


def recall(core: Core, caller: Caller, args: Recall) -> Recalled:
    where = selection.to_filter(args)
    scopes.check(args.scope, reading=True)
    scopes.require_server(caller, args.scope)
    project = projects.locate(core.store, caller, args.project)
    sessions.expire(core, caller)
    if args.query:
        reply = _search(core, caller, project, args, args.query, where)
    else:
        reply = _newest(core, caller, project, args, where)
    if project and project.problems:
        reply.note = views.notes(reply.note, _skipped(project.problems))
    return reply


def _skipped(problems: Sequence[Problem]) -> str:
    named = [views.problem(problem) for problem in problems[:2]]
    # Whole ones only, since a cut could leave a quotation open.
    while sum(map(len, named)) > _PROBLEMS:
        named.pop()
    more = len(problems) - len(named)
    rest = [f"`status` lists {more} more."] if more else []
    return " ".join(["Some memory files could not be read in full.", *named, *rest])


def _search(
    core: Core, caller: Caller, project: Project | None, args: Recall, query: str, where: Filter
) -> Recalled:
    after = _read_cursor(args.cursor, "q")
    found = retrieval.search(
        core, caller, project, args.scope, query, where, args.limit, after, explain=args.explain
    )
    if args.explain:
        for row in found.rows:
            parts = {"score": row.hit.score, **row.hit.parts}
            row.shown.explain = {name: round(value, 3) for name, value in parts.items() if value}
    anchored = _anchored(core, caller, project, args, where, ranked=bool(found.rows or after))
    # They open the first page, the ranked ones first, and are passed over after that.
    ranked = {row.stored.seq: row.shown for row in found.rows}
    first = {} if after else {seq: shown for seq, shown in ranked.items() if seq in anchored}
    first |= {} if after else {seq: shown for seq, shown in anchored.items() if seq not in first}
    page = first | {seq: shown for seq, shown in ranked.items() if seq not in anchored}
    shown = list(page.values())[: args.limit]
    count = views.fitting(shown)
    done = {*list(page)[:count], *anchored}
    read = list(takewhile(lambda row: row.stored.seq in done, found.rows))
    core.activity.used(row.stored.seq for row in read if row.hit.strong)
    match = "strong" if first else found.match if count else "none"
    reply = Recalled(shown[:count], match, len(shown) - count, note=found.note)
    if found.more or len(read) < len(found.rows):
        reply.cursor = f"q{found.position + len(read)}_{read[-1].stored.seq if read else 0}"
    return reply


def _anchored(
    core: Core, caller: Caller, project: Project | None, args: Recall, where: Filter, ranked: bool
) -> dict[int, Memory]:
    """The memories anchored at the paths that the query names, by `seq`."""
    if not (named := anchors.named_in(args.query or "")):
        return {}
    with core.store.read() as tx:
        spaces = scopes.visible(tx, caller, project, args.scope)
        if not (seqs := anchors.find(tx, project, spaces, named)):
            return {}
        allowed = set(memories.matching(tx, spaces, where))
        seqs = [seq for seq in seqs if seq in allowed]
        if len(seqs) > args.limit and ranked:  # paths are keywords too, so the ranking chooses
            return {}
        rows = memories.by_seq(tx, seqs[: args.limit])
        viewer = views.Viewer(tx, caller, project, spaces)
    return {seq: viewer.brief(rows[seq]) for seq in seqs[: args.limit]}


def _newest(
    core: Core, caller: Caller, project: Project | None, args: Recall, where: Filter
) -> Recalled:
    with core.store.read() as tx:
        spaces = scopes.visible(tx, caller, project, args.scope)
        rows = memories.newest(tx, spaces, where, args.limit + 1, _read_cursor(args.cursor, "t"))
        viewer = views.Viewer(tx, caller, project, spaces)
    shown = [viewer.brief(memory) for memory in rows[: args.limit]]
    count = views.fitting(shown)
    reply = Recalled(shown[:count], "strong" if shown else "none", len(shown) - count)
    if count < len(rows):
        reply.cursor = f"t{rows[count - 1].at}_{rows[count - 1].seq}"
    return reply


def _read_cursor(cursor: str | None, prefix: str) -> tuple[int, int] | None:
    if cursor is None:
        return None
    with suppress(ValueError):
        first, second = map(int, cursor[1:].split("_"))
        if cursor[0] == prefix and max(abs(first), abs(second)) < 2**62:
            return first, second
    raise InvalidInput(BAD_CURSOR)
