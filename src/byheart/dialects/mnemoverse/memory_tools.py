"""The tools that save, find, rate and delete memories, and the resource."""

from contextlib import suppress

from msgspec.structs import asdict

from byheart import times
from byheart.dialects import dialect
from byheart.dialects.mnemoverse import arguments
from byheart.dialects.mnemoverse.api import domains, reading, rooms, writing
from byheart.dialects.mnemoverse.wording import FITTING, left_out, literal, minute, picked, result
from byheart.errors import ByheartError, InvalidInput, NotFound
from byheart.mcp.catalogue import Json
from byheart.memory import views
from byheart.memory.core import Core
from byheart.model.arguments import NoArguments
from byheart.model.caller import Caller
from byheart.quoting import body, label

_FRAME = r"id: |\d+\. .* · \d{4}-|\d+\. \[\d{4}-"
_RESTORING = "`byheart recall --state archived` lists what was deleted, to restore or erase."


def write(core: Core, caller: Caller, args: arguments.Write) -> Json:
    reply = writing.write(core, caller, arguments.RestWrite(**asdict(args)))
    if reply["stored"]:
        text = f"Stored (importance: {reply['importance']:.2f}). ID: {reply['atom_id']}"
        text += f"\n\nNote: {reply['reason']}" if reply["reason"] else ""
    else:
        text = f"NOT STORED — {reply['reason']}"
    return result(text, picked(reply, "stored reason importance") | {"memory_id": reply["atom_id"]})


def read(core: Core, caller: Caller, args: arguments.Read) -> Json:
    reply = reading.read(core, caller, arguments.RestRead(**asdict(args)))
    if not (items := reply["items"]):
        notes = _why_empty(core, caller, args)
        return result("\n\n".join(["No memories found for this query.", *notes]), {"items": []})
    count = views.fitting([(_structured(item), item["concepts"]) for item in items], FITTING)
    lines = [
        f"{n}. {_described(item)} · {minute(item['created_at'])}\n   id: {label(item['atom_id'])}"
        for n, item in enumerate(items[:count], 1)
    ]
    lines += [*left_out(len(items) - count), f"({reply['search_time_ms']:.0f}ms)"]
    return result("\n\n".join(lines), {"items": [_structured(item) for item in items[:count]]})


def recent(core: Core, caller: Caller, args: arguments.Recent) -> Json:
    reply = reading.recent(core, caller, args)
    items, cursor = reply["items"], reply["next_cursor"]
    lines = [
        f"{n}. [{minute(item['created_at'])}] {_described(item)}\n   id: {label(item['atom_id'])}"
        for n, item in enumerate(items, 1)
    ] or ["No memories to list.", *_why_empty(core, caller, args)]
    more = f"More older entries exist — pass cursor: {cursor}"
    lines.append(more if cursor else "(end of feed — nothing older)")
    return result(
        "\n\n".join(lines), {"items": list(map(_structured, items)), "next_cursor": cursor}
    )


def _described(item: Json) -> str:
    author = item["provenance"]["agent_name"]
    parts = (
        body(item["content"], _FRAME),
        item["concepts"] and f"({', '.join(map(label, item['concepts']))})",
        item["domain"] != domains.GENERAL and f"@{literal(item['domain'])}",
        author and f"[by {literal(author)}]",
    )
    return " ".join(filter(None, parts))


def _structured(item: Json) -> Json:
    shown = item | {"memory_id": item["atom_id"], "author": item["provenance"]["agent_name"]}
    return picked(shown, "memory_id content domain created_at author")


def _why_empty(core: Core, caller: Caller, args: arguments.Read | arguments.Recent) -> list[str]:
    notes = []
    if args.since and times.parse(args.since, "since") > times.now():
        notes.append(f"`since` is in the future: it is now {minute(times.iso(times.now()))}.")
    elif args.since or args.until or args.exclude_author:
        notes.append("Only what passes the time and author filters was looked at.")
    if domains.room(args.domain):
        return notes
    known = domains.in_use(core, caller)
    if not known:
        notes.append("Your own domains are empty so far.")
    elif args.domain and (other := domains.lookalike(args.domain, known)):
        notes.append(f"Domains are matched exactly. Did you mean {literal(other)}?")
    elif args.domain and args.domain not in known:
        notes.append(f"There is no domain {literal(args.domain)}. memory_stats names yours.")
    with suppress(ByheartError):  # no team server, or none in reach
        listed = [] if args.domain else rooms.listed(core, caller, NoArguments())
        if named := [f"{literal(r['name'])} ({r['address']})" for r in listed if not r["archived"]]:
            notes.append(f"Rooms are read only when given as `domain`: {', '.join(named[:10])}.")
    return notes


def feedback(core: Core, caller: Caller, args: arguments.Feedback) -> Json:
    reply = writing.feedback(core, caller, arguments.RestFeedback(**asdict(args)))
    count, missing = reply["updated_count"], reply["missing"]
    verdict = "helpful" if args.outcome > 0 else "unhelpful"
    sent = f"{args.outcome:+g} ({verdict})" if args.outcome else "0"
    text = (
        f"Rating sent: {sent}. {count} {'memory' if count == 1 else 'memories'} updated. "
        f"Average valence: {reply['avg_valence']:.2f}."
    )
    if not count:
        text = "No feedback was recorded: no memory has one of these ids. Take them from a read."
    elif missing:
        text += f" Not found: {', '.join(literal(id[:100]) for id in missing[:20])}."
    return result(text, picked(reply, "updated_count avg_valence coactivation_edges"))


def delete(core: Core, caller: Caller, args: arguments.One) -> Json:
    reply = writing.delete(core, caller, args)
    text = f"Deleted memory {args.atom_id}. {_RESTORING}"
    if reply["proposed"]:
        text = "Not deleted: it is another member's, so deleting it was proposed."
    return result(text, picked(reply, "deleted"))


def delete_domain(core: Core, caller: Caller, args: arguments.DeleteDomain) -> Json:
    if not args.confirm:
        raise InvalidInput("Nothing was deleted.", "Once the user agrees, give `confirm: true`.")
    reply = writing.delete_domain(core, caller, args)
    text = f"Deleted {reply['deleted']} of your memories from domain {literal(args.domain)}."
    return result(f"{text} {_RESTORING}", picked(reply, "deleted"))


def item(core: Core, caller: Caller, memory_id: str) -> Json:
    try:
        found = reading.get(core, caller, dialect.read(arguments.One, {"atom_id": memory_id}))
    except NotFound as error:
        dialect.protocol_error(-32002, str(error))
    return {"memory_id": found["atom_id"], "content": found["content"], "domain": found["domain"]}
