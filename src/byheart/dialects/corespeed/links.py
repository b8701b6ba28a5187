"""The tools for links between memories."""

from collections.abc import Sequence

from byheart.api import operations
from byheart.dialects import uuids
from byheart.dialects.corespeed import arguments, shapes
from byheart.dialects.dialect import REPLY
from byheart.mcp.catalogue import Json
from byheart.memory import links, views
from byheart.memory.core import Core
from byheart.memory.whole import finding, ties
from byheart.model.caller import Caller
from byheart.records import Link


def link(core: Core, caller: Caller, args: arguments.Link) -> Json:
    made = operations.run(core, caller, "link", _given(args) | {"weight": args.weight})
    return {"status": "linked"} | _shown(core, caller, [made])[0]


def unlink(core: Core, caller: Caller, args: arguments.Unlink) -> Json:
    return {"removed": operations.run(core, caller, "unlink", _given(args)).removed}


def listed(core: Core, caller: Caller, args: arguments.One) -> Json:
    shown = shapes.show(core, caller, args.id)
    # `show` has room for only some of them. If the memory is in this store, all can be had.
    held = finding.get_many(core, caller, [uuids.decode(args.id)], with_team=False).values()
    more = [links.view(tie.link) for tie in ties.around(core, caller, held)]
    found = _shown(core, caller, shown.links + [one for one in more if one not in shown.links])
    count = views.fitting(found, REPLY)
    return {"links": found[:count], "omitted": len(found) - count}


def _given(args: arguments.Link | arguments.Unlink) -> Json:
    source, target = uuids.decode(args.source_id), uuids.decode(args.target_id)
    return {"source": source, "target": target, "type": args.kind}


def _shown(core: Core, caller: Caller, found: Sequence[Link]) -> list[Json]:
    names = shapes.ids(core, caller, {end for one in found for end in (one.source, one.target)})
    return [
        {
            "source_id": names[one.source],
            "target_id": names[one.target],
            "kind": one.type,
            "weight": one.weight,
        }
        for one in found
    ]
