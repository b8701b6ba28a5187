"""The tools for counts, the graph of concepts, and the vault."""

from byheart.dialects.mnemoverse import arguments
from byheart.dialects.mnemoverse.api import overview
from byheart.dialects.mnemoverse.wording import FITTING, left_out, literal, minute, picked, result
from byheart.mcp.catalogue import Json
from byheart.memory import views
from byheart.memory.core import Core
from byheart.model.arguments import NoArguments
from byheart.model.caller import Caller
from byheart.quoting import visible


def stats(core: Core, caller: Caller, args: NoArguments) -> Json:
    reply = overview.stats(core, caller, args)
    domains = reply["domains"][: views.fitting(reply["domains"], FITTING // 2)]
    lines = [
        "Memories: {total_atoms} ({episodes} episodes, {prototypes} prototypes)".format(**reply),
        f"Associations: {reply['hebbian_edges']} pairs of concepts that were saved together",
        f"Domains: {', '.join(map(literal, domains)) or 'none'}",
        *left_out(len(reply["domains"]) - len(domains)),
        "Avg quality: valence {avg_valence:.2f}, importance {avg_importance:.2f}".format(**reply),
        "Account: {identity}. Store: {store}. Rooms are not counted.".format(**reply),
    ]
    kept = "episodes prototypes hebbian_edges avg_valence avg_importance identity store"
    counts = {"memory_count": reply["total_atoms"], "domains": domains}
    return result("\n".join(lines), counts | picked(reply, kept))


def graph(core: Core, caller: Caller, args: arguments.Graph) -> Json:
    reply = overview.graph(core, caller, args)
    edges = reply["edges"][: views.fitting(reply["edges"], FITTING // 2)]  # nodes take the rest
    truncated = reply["truncated"] or len(edges) < len(reply["edges"])
    lines = [
        f"{n}. {literal(edge['source'])} — {literal(edge['target'])} (weight: {edge['weight']:.2f}"
        f", valence: {edge['valence']:.2f}, count: {edge['count']}) · {minute(edge['updated_at'])}"
        for n, edge in enumerate(edges, 1)
    ]
    text = "\n".join([f"{len(edges)} association edges found:", *lines])
    if not edges:
        text = "No association edges found. Concepts are linked by being saved together."
    elif truncated:
        text += "\n\nThere are more. Raise `limit`, or narrow the call with `min_weight`."
    shown = {"nodes": overview.nodes(edges), "edges": edges, "truncated": truncated}
    return result(text, reply | shown)


def vault(core: Core, caller: Caller, args: NoArguments) -> Json:
    reply = overview.vault(core, caller, args)
    listed = reply["secrets"]
    lines = [visible(f"- {s['alias']} — {s['context']}").removesuffix(" — ") for s in listed]
    lines += left_out(reply.get("omitted", 0))
    text = "\n".join([f"Your Vault secrets ({len(listed)}), without their values:", *lines])
    empty = "No secrets are listed in your Vault. `byheart vault add` records where one is kept."
    return result(text if listed else empty, {"secrets": listed})
