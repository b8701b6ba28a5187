"""The operations that `--tools all` adds to the seven."""

from byheart.memory import extra_arguments as arguments
from byheart.memory.operations import Operation

EXTRA = (
    Operation(
        "remember_many",
        "batches",
        arguments.RememberMany,
        "adds",
        "Save up to 500 memories, with a result for each. Use it for a list of facts. One that "
        "fails does not stop the others.",
    ),
    Operation(
        "revert",
        "tending.versions",
        arguments.Revert,
        "changes",
        "Bring back an earlier version of a memory, as a new version. Use it when an edit was "
        "wrong.",
    ),
    Operation(
        "preserve",
        "tending.versions",
        arguments.Preserve,
        "changes",
        "Keep a memory from fading, for good or until a date. Use it for what is rarely needed "
        "but must not be tidied away.",
    ),
    Operation(
        "link",
        "graph.links",
        arguments.Link,
        "changes",
        "Tie two memories with a typed, weighted link. Use it when one causes, supports, extends "
        "or contradicts another.",
    ),
    Operation(
        "unlink",
        "graph.links",
        arguments.Unlink,
        "deletes",
        "Remove the links from one memory to another. Use it when a link is wrong.",
    ),
    Operation(
        "walk",
        "graph.walk",
        arguments.Walk,
        "reads",
        "Follow the links from a memory, and count each one's links. Use it to find causes, "
        "consequences and context.",
    ),
    Operation(
        "entities",
        "graph.entities",
        arguments.Entities,
        "reads",
        "List the identifiers, paths, technologies, names and concepts around a subject, how "
        "they relate, and their memories. Use it to map a subject.",
    ),
    Operation(
        "alias",
        "graph.entities",
        arguments.Alias,
        "adds",
        "Make a search for either of two names find the other. Use it for nicknames and "
        "abbreviations.",
    ),
    Operation(
        "tidy",
        "tending.tidy",
        arguments.Tidy,
        "changes",
        "Report repeats, conflicts, clusters, and faded or doubtful memories in one scope. Use "
        "it when recall is noisy. It changes nothing without `apply`. To merge others, remember "
        "a merged text with `replaces`.",
        idempotent=False,
    ),
    Operation(
        "preferences",
        "learning.preferences",
        arguments.Preferences,
        "reads",
        "List the user's preferences, stated and learned. Use it before choosing a style or a "
        "tool.",
    ),
    Operation(
        "prefer",
        "learning.preferences",
        arguments.Prefer,
        "adds",
        "Set a preference by key, replacing that key's earlier value. Use it when the user "
        "states a setting.",
    ),
    Operation(
        "record_outcome",
        "learning.outcomes",
        arguments.RecordOutcome,
        "adds",
        "Record how a tool did on a task. Use it after a call whose success, time or cost is "
        "worth learning from.",
        idempotent=False,
    ),
    Operation(
        "recommend_tools",
        "learning.outcomes",
        arguments.RecommendTools,
        "reads",
        "Rank tools by how they did on similar tasks. Use it when several tools could do the job.",
    ),
    Operation(
        "stats",
        "stats",
        arguments.Stats,
        "reads",
        "Count the memories here by state, kind and tag, and their links. Use it for an overview "
        "of the store.",
    ),
)
