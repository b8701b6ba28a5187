"""Recording whether memories helped, and other labels that make no version."""

from byheart.access import scopes
from byheart.memory import views, writing
from byheart.memory.call import Call
from byheart.memory.recall import Records
from byheart.model import secrets
from byheart.model.arguments import Label, Rate, Score
from byheart.records import Rated

# How far one rating moves the valence towards itself. Old ratings fade as new ones come.
_STEP = 0.2


def rate(call: Call, args: Rate) -> Rated:
    found = score(call, Score(ids=args.ids, outcome=1.0 if args.helpful else -1.0)).memories
    return Rated(list(found), [id for id in args.ids if id not in found])


def score(call: Call, args: Score) -> Records:
    """Returns the memories that were found, as they are now."""
    with writing.writer(call) as writer:
        found, outcome = scopes.lookup(writer.tx, call.caller, args.ids), args.outcome
        rated = {
            seq: writer.annotate(
                memory,
                helpful=memory.helpful + (outcome > 0),
                unhelpful=memory.unhelpful + (outcome < 0),
                valence=memory.valence + _STEP * (outcome - memory.valence),
                accessed_at=writer.now if outcome > 0 else memory.accessed_at,
            )
            for seq, memory in {memory.seq: memory for memory in found.values()}.items()
        }
        viewer = views.Viewer.of(writer.tx, call, rated.values())
    return Records({id: viewer.record(rated[memory.seq]) for id, memory in found.items()})


def label(call: Call, args: Label) -> Records:
    """Set or remove one key in the metadata of those that the caller may change."""
    secrets.refuse({"label": {args.key: args.value}})
    with writing.writer(call) as writer:
        for memory in filter(
            writer.may_change, scopes.lookup(writer.tx, call.caller, args.ids).values()
        ):
            others = {key: value for key, value in memory.metadata.items() if key != args.key}
            writer.annotate(
                memory, metadata=others | ({args.key: args.value} if args.value else {})
            )
    return Records({})
