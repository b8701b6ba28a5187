"""Other memory servers' tools, on this store. A dialect only translates.

To add one, write a package with a `catalogue()` and list it here.
"""

from importlib import import_module

from byheart.errors import InvalidInput
from byheart.mcp import native
from byheart.mcp.catalogue import Catalogue
from byheart.model.agent_rules import NATIVE, Tools


def _tools(
    server: str, recall: str, remember: str, rate: str | None = None, replaces: str | None = None
) -> Tools:
    """`server` is the key that the original usually has in a client's config."""
    return Tools(
        server=server,
        recall=recall,
        remember=remember,
        rate=rate,
        replaces=replaces,
        scopes=False,
        kinds=False,
    )


TOOLS = {
    "agent-memory": _tools("agent-memory", "recall", "remember"),
    "memento": _tools("memento", "search", "write"),
    "ai-memory": _tools("memory", "memory_search", "memory_store"),
    "mnemoverse": _tools(
        "mnemoverse", "memory_read", "memory_write", "memory_feedback", "supersedes"
    ),
    "corespeed": _tools(
        "corespeed", "memory__search_memory", "memory__remember", replaces="supersedes"
    ),
}
"""For each dialect, the names that its rules and its entry in a client's config use."""

NAMES = tuple(sorted(TOOLS))


def tools(name: str | None) -> Tools:
    """With no name, byheart's own."""
    if not name:
        return NATIVE
    if name not in TOOLS:
        raise InvalidInput(f"There is no dialect {name!r}.", f"Use one of: {', '.join(NAMES)}.")
    return TOOLS[name]


def catalogue(name: str | None, native_tools: str = "core") -> Catalogue:
    """A dialect's, or with no name byheart's own."""
    if not name:
        return native.catalogue(native_tools)
    if native_tools != "core":
        raise InvalidInput(
            "A dialect replaces the native tools.", "Leave out --tools or --dialect."
        )
    tools(name)
    found: Catalogue = import_module(f"{__name__}.{name.replace('-', '_')}").catalogue()
    return found
