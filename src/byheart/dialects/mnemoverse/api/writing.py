"""Saving, rating and deleting."""

from statistics import fmean

from msgspec.structs import replace

from byheart.api import operations
from byheart.dialects import dialect, uuids
from byheart.dialects.mnemoverse import arguments, concepts, likeness
from byheart.dialects.mnemoverse.api import domains, relay
from byheart.dialects.mnemoverse.wording import literal
from byheart.errors import ByheartError, InvalidInput, NotAllowed, NotFound
from byheart.mcp.catalogue import Json
from byheart.memory import forget, rate
from byheart.memory.core import Core
from byheart.memory.whole import finding, saving
from byheart.model import secrets
from byheart.model.caller import Caller
from byheart.quoting import label

_DELETED = "deleted with Mnemoverse's tools"


@relay.for_rooms
def write(core: Core, caller: Caller, args: arguments.RestWrite, *, compare: bool = True) -> Json:
    domain = args.domain or domains.GENERAL
    where, warning = domains.destination(domain), _misspelled(core, caller, domain)
    given = {
        "text": args.content,
        "scope": where["scope"],
        "metadata": args.metadata,
        "replaces": [uuids.decode(id) for id in args.supersedes or ()],
        "reason": "superseded with Mnemoverse's tools" if args.supersedes else None,
    }
    saved = saving.save(
        core,
        caller,
        given,
        compare=compare and not domains.room(domain),
        retry_key=args.external_ref and f"{domain}\n{args.external_ref}",
        partition=where["partition"],
        concepts=args.concepts or [],
    )
    id, reply = uuids.shown(saved.memory), saved.reply
    if reply.result == "proposed":
        return _refused(
            f"{label(id)} is another member's, so replacing it was proposed. {reply.note}"
        )
    if reply.result == "known" and not args.supersedes:
        return _refused(f"This domain holds the same text already, as {label(id)}.")
    notes = [warning] if warning else []
    notes += (
        f"This may outdate {label(uuids.encode(other.id))}. If it does, write the same again "
        "with that "
        "id in `supersedes`."
        for other in reply.similar[:1]
        if other.maybe_outdated_by
    )
    novelty = likeness.novelty(core, caller, saved.memory, domains.among(domain))
    reason = " ".join(notes) or None
    return {"stored": True, "atom_id": id, "importance": round(novelty, 2), "reason": reason}


def _refused(reason: str) -> Json:
    return {"stored": False, "atom_id": None, "importance": 0.0, "reason": reason}


def _misspelled(core: Core, caller: Caller, domain: str) -> str | None:
    if domain == domains.GENERAL or domains.room(domain):
        return None
    if domains.plain(domain).startswith(domains.ADDRESS):
        return f"The domain {literal(domain)} is private. A room's address starts with `xroom:`."
    known = [*domains.in_use(core, caller), domains.GENERAL]
    if other := domains.lookalike(domain, known):
        return f"The domain {literal(domain)} is separate from {literal(other)}, which exists too."
    if domain not in known and (domain != domain.strip() or not domain.isprintable()):
        return f"The new domain {literal(domain)} has a stray space or an invisible character."
    return None


def write_batch(core: Core, caller: Caller, args: arguments.Batch) -> Json:
    results = []
    for index, item in enumerate(args.items):
        try:
            reply = write(core, caller, dialect.read(arguments.RestWrite, item), compare=False)
            results.append({"index": index, **reply, "error": None})
        except (InvalidInput, NotAllowed, NotFound) as error:
            results.append(_failed(index, error))
    stored = sum(result["stored"] for result in results)
    return {"total_count": len(results), "stored_count": stored, "results": results}


def _failed(index: int, error: ByheartError) -> Json:
    message = secrets.redact(str(error))
    return {"index": index, **_refused(message), "error": message}


@relay.for_rooms
def feedback(core: Core, caller: Caller, args: arguments.RestFeedback) -> Json:
    asked = {id: uuids.decode(id) for id in args.memory_ids}
    ids = list(asked.values())
    named = [*(args.concepts or ()), *(args.query_concepts or ())]
    secrets.refuse({"concepts": named})
    if domains.room(args.domain):
        held = {row.seq for row in concepts.rows(core, caller, domains.among(args.domain))}
        ids = [id for id, m in finding.get_many(core, caller, ids).items() if m.seq in held]
    found = rate.record(core, caller, ids, args.outcome)
    core.activity.count(caller, "rate")
    rated = {memory.seq: memory for memory in found.values()}
    edges = 0
    if named and args.outcome > 0:
        own = finding.own(core, caller, domains.room_or_all(args.domain))
        edges = sum(concepts.extend(core, caller, rated[seq], named) for seq in rated.keys() & own)
    valences = [memory.valence for memory in rated.values()]
    missing = [id for id, native in asked.items() if native not in found]
    if missing and (
        there := relay.ask(core, caller, "feedback", replace(args, memory_ids=missing))
    ):
        valences += [there["avg_valence"]] * there["updated_count"]
        missing = there["missing"]
    return {
        "updated_count": len(valences),
        "avg_valence": round(fmean(valences or [0]), 3),
        "coactivation_edges": edges,
        "missing": missing,
    }


def delete(core: Core, caller: Caller, args: arguments.One) -> Json:
    given = {"ids": [uuids.decode(args.atom_id)], "reason": _DELETED}
    reply = operations.run(core, caller, "forget", given)
    if reply.missing:
        raise NotFound("There is no memory with this id.", "A read shows each memory's id.")
    return {
        "deleted": len(reply.forgotten),
        "proposed": len(reply.proposed),
        "atom_id": args.atom_id,
    }


@relay.for_rooms
def delete_domain(core: Core, caller: Caller, args: arguments.Domain) -> Json:
    among = domains.among(args.domain)
    # Writes have the scope `user`. What other tools keep for a project is not theirs to clear.
    own = finding.own(core, caller, replace(among, scope=among.scope or "user"))
    deleted = forget.forget_all(core, caller, own, False, _DELETED).forgotten
    return {"deleted": len(deleted), "domain": args.domain}
