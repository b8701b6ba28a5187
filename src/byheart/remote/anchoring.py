"""The server has no checkout, so its memories' anchors are taken and checked on this machine."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from byheart.access import projects
from byheart.errors import ByheartError
from byheart.memory import anchors, views
from byheart.memory.recall import Records
from byheart.model import limits
from byheart.model.arguments import Recall
from byheart.model.rows import Record
from byheart.records import Memory, Recalled
from byheart.remote import login as logins
from byheart.remote.client import TeamClient


def is_here(server: TeamClient, memory: Record) -> bool:
    """Whether its files are those of the caller's checkout. If it has no anchors, they may be."""
    project = server.call.project
    if not project or not project.checkout:
        return False
    named = projects.named(logins.project_name(project.checkout))
    return not memory.project or bool(named and named.name == memory.project)


def mark(server: TeamClient, shown: Sequence[Memory], seconds: float) -> None:
    """A reply holds neither fingerprints nor whole texts, so those are asked for."""
    code, ids = anchors.code_of(server.call.project), [m.id for m in shown if m.files]
    if not code or not ids:
        return
    with suppress(ByheartError):  # the memories are worth more than their marks
        found = server.connection.call("get", {"ids": ids}, Records, seconds).memories
        for memory in shown:
            whole = found.get(memory.id)
            if whole and whole.anchors and whole.project and is_here(server, whole):
                anchors.mark(code, whole, memory)
                views.trim_files(memory)


def recall(server: TeamClient, args: Recall, seconds: float) -> Recalled:
    """With `stale`, the server's pages are read until one has such a memory."""
    asked = replace(args, stale=False, limit=limits.PAGE) if args.stale else args
    while True:
        reply = server.send("recall", asked, Recalled, seconds)
        mark(server, reply.memories, seconds)
        if args.stale:
            reply.memories, reply.omitted = [m for m in reply.memories if m.stale], 0
        if reply.memories or not args.stale or reply.cursor in (None, asked.cursor):
            break
        asked.cursor = reply.cursor
    reply.note = views.notes(reply.note, anchors.advice(reply.memories))
    return reply
