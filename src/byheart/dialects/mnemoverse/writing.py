"""The replies of the REST routes that save, rate and delete."""

from collections.abc import Sequence
from statistics import fmean

from msgspec.structs import replace

from byheart.access import rights
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.dialects import dialect, records, uuids
from byheart.dialects.mnemoverse import domains, reading, schemas
from byheart.errors import InvalidInput, NotAllowed, NotFound, StoreError
from byheart.mcp.catalogue import Json
from byheart.memory import views
from byheart.model import limits, secrets
from byheart.model.arguments import Find, Forget, Score
from byheart.model.rows import Record
from byheart.quoting import label

_DELETED = "deleted with Mnemoverse's tools"


def write(api: Api, args: schemas.RestWrite, *, compare: bool = True) -> Json:
    domain = args.domain or domains.GENERAL
    room, warning = domains.room(domain), domains.misspelling(api, domain)
    given = {
        "text": args.content,
        "scope": room or "user",  # the original has one store for all projects
        "partition": None if room else domain,
        "concepts": args.concepts,
        "metadata": args.metadata,
        "replaces": [uuids.decode(id) for id in args.supersedes or ()],
        "reason": "superseded with Mnemoverse's tools" if args.supersedes else None,
        "compare": compare and not room,
    }
    key = args.external_ref and f"{domain}\n{args.external_ref}"
    reply = api.run(operations.SAVE, given, retry_key=key)
    id = (
        uuids.encode(reply.id)
        if reply.result == "saved"
        else records.uuids_of(api, [reply.id])[reply.id]
    )
    if reply.result == "proposed":
        cause = f"{label(id)} is another member's, so replacing it was proposed."
        return _refused(f"{cause} {reply.note}")
    if reply.result == "known" and not args.supersedes:
        return _refused(f"This domain holds the same text already, as {label(id)}.")
    outdating = (
        f"This may outdate {label(uuids.encode(other.id))}. If it does, write the same again "
        "with that id in `supersedes`."
        for other in reply.similar[:1]
        if other.maybe_outdated_by
    )
    novelty = round(_novelty(api, reply.id, args.content, domain), 2)
    reason = views.notes(warning, *outdating)
    return {"stored": True, "atom_id": id, "importance": novelty, "reason": reason}


def _refused(reason: str) -> Json:
    return {"stored": False, "atom_id": None, "importance": 0.0, "reason": reason}


def _novelty(api: Api, id: str, text: str, domain: str) -> float:
    """1 if no other memory of the domain shares a word with it, and 0 if one has the same words."""
    query = text[: reading.COMPARED]
    alike = replace(domains.selection(domain), query=query, by_words=True, private_query=True)
    others = (memory for memory in api.run(operations.FIND, alike).memories if memory.id != id)
    words = reading.words(Record(text=text))
    return 1 - max((reading.overlap(words, reading.words(other)) for other in others), default=0)


def write_batch(api: Api, args: schemas.Batch) -> Json:
    results = []
    for index, item in enumerate(args.items):
        try:
            reply = write(api, dialect.read(schemas.RestWrite, item), compare=False)
            results.append({"index": index, **reply, "error": None})
        except (InvalidInput, NotAllowed, NotFound) as error:
            message = secrets.redact(str(error))
            results.append({"index": index, **_refused(message), "error": message})
    stored = sum(result["stored"] for result in results)
    return {"total_count": len(results), "stored_count": stored, "results": results}


def feedback(api: Api, args: schemas.RestFeedback) -> Json:
    asked = {id: uuids.decode(id) for id in args.memory_ids}
    ids, room = list(asked.values()), domains.room(args.domain)
    named = [*(args.concepts or ()), *(args.query_concepts or ())]
    secrets.refuse({"concepts": named})
    if room:  # an address has the room's id, and a memory's scope has its name
        scope = {m.scope for m in api.run(operations.FIND, Find(scope=room, limit=1)).memories}
        known = records.get(api, ids).items()
        ids = [id for id, memory in known if memory.scope in scope and memory.state == "active"]
    found = api.run(operations.SCORE, Score(ids=ids, outcome=args.outcome)).memories
    rated = {memory.id: memory for memory in found.values()}.values()
    own = (m for m in rated if m.own and m.scope != "repo" and m.state == "active")
    helped = [m for m in own if room or not (m.elsewhere or m.scope.startswith(rights.ROOM))]
    edges = sum(_add_concepts(api, m, named) for m in helped) if named and args.outcome > 0 else 0
    return {
        "updated_count": len(rated),
        "avg_valence": round(fmean([memory.valence for memory in rated] or [0]), 3),
        "coactivation_edges": edges,
        "missing": [id for id, native in asked.items() if native not in found],
    }


def _add_concepts(api: Api, memory: Record, names: Sequence[str]) -> int:
    """As far as they fit. Returns how many pairs of concepts that adds to the memory."""

    def edit(old: Record) -> Json:
        known = {name.casefold() for name in reading.concepts(old)}
        new = {name.casefold(): name for name in names if name.casefold() not in known}
        return {"concepts": [*old.concepts, *new.values()][: limits.CONCEPTS], "exact": True}

    changed = records.change(api, memory.id, edit, "it helped with these concepts")
    before, after = len(reading.concepts(memory)), len(reading.concepts(changed))
    return max(after * (after - 1) - before * (before - 1), 0) // 2


def delete(api: Api, args: schemas.One) -> Json:
    reply = api.run(operations.FORGET, {"ids": [uuids.decode(args.atom_id)], "reason": _DELETED})
    if reply.missing:
        raise NotFound("There is no memory with this id.", "A read shows each memory's id.")
    counts = {"deleted": len(reply.forgotten), "proposed": len(reply.proposed)}
    return counts | {"atom_id": args.atom_id}


def delete_domain(api: Api, args: schemas.Domain) -> Json:
    own = replace(domains.selection(args.domain), own=True)
    # Writes have the scope `user`. What other tools keep for a project is not theirs to clear.
    own.scope = own.scope or "user"
    ids: list[str] = []
    for page in records.pages(api, own):
        if page.partial:
            raise StoreError("Nothing was deleted.", page.note or "")
        ids += (memory.id for memory in page.memories)
    ran = [api.run(operations.FORGET, Forget(ids=b, reason=_DELETED)) for b in records.batches(ids)]
    return {"deleted": sum(len(reply.forgotten) for reply in ran), "domain": args.domain}
