"""Agent Memory's scopes and places are labels. They live in `metadata`, as after an import."""

import os
from collections.abc import Callable
from contextlib import suppress

from byheart.access import projects
from byheart.errors import NotFound
from byheart.memory.core import Core
from byheart.memory.whole.finding import Among, Filter, Held, Stored
from byheart.model.caller import Caller

NAMES = ("scope", "workspace", "repo_path", "session_id")
_SCOPES = ("user", "repo", "session")


def of(memory: Stored) -> tuple[str, ...]:
    return tuple(str(memory.metadata.get(name, "")) for name in NAMES)


def scope(held: Held) -> str:
    label = held.memory.metadata.get("scope")
    return str(label) if label in _SCOPES else held.scope if held.scope in _SCOPES else "repo"


def content(memory: Stored) -> str:
    return (
        f"{memory.title}: {memory.text}" if memory.title not in ("", memory.text) else memory.text
    )


def project(core: Core, caller: Caller, path: str | None) -> str | None:
    """The path, if it is a checkout on the caller's own disk."""
    with suppress(NotFound):
        if path and caller.folder and projects.locate(core.store, caller, path):
            return path
    return None


def among(
    core: Core,
    caller: Caller,
    *,
    where: Filter | None = None,
    label: str | None = None,
    repo_path: str | None = None,
    workspace: str | None = None,
    also: Callable[[Held], bool] = lambda _: True,
) -> Among:
    """What recall covers, and this dialect's own memories of other repositories too.

    With `repo_path`: that repository's memories, and those that name none.
    """
    checkout = project(core, caller, repo_path)

    def admits(held: Held) -> bool:
        labels = held.memory.metadata
        if not repo_path:
            placed = not held.elsewhere or labels.get("scope") in _SCOPES
        elif checkout and held.scope in ("project", "repo"):
            placed = not held.elsewhere
        elif labels.get("repo_path"):
            placed = os.path.normpath(str(labels["repo_path"])) == os.path.normpath(repo_path)
        else:
            placed = held.scope == "user" or not (caller.folder or held.elsewhere)
        return (
            placed
            and held.memory.key is None  # a preference that was set is not listed as a memory
            and label in (None, scope(held))
            and workspace in (None, labels.get("workspace"))
            and also(held)
        )

    everywhere = None if checkout else "all"
    return Among(where=where or Filter(), scope=everywhere, project=checkout, admits=admits)
