"""Who sees what: the spaces that a caller reads, and the one that a save goes to."""

from collections.abc import Iterable, Sequence

from byheart.errors import InvalidInput, NotFound
from byheart.memory import projects
from byheart.memory.caller import Caller
from byheart.memory.projects import Project
from byheart.memory.repo_scope import places
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import ABSENT, Space, Stored

SCOPES = ("project", "user", "session", "repo")


def check(scope: str | None, *, reading: bool = False) -> None:
    known = (*SCOPES, "all") if reading else SCOPES
    if scope is not None and scope not in known:
        raise InvalidInput(f"The scope {scope!r} is not available. Use one of: {', '.join(known)}.")


def choose(caller: Caller, project: Project | None, scope: str | None) -> str:
    """The scope of a save: the one asked for if it can be had here, else the default."""
    check(scope)
    if scope == "project" and project is None:
        raise InvalidInput(
            "The scope `project` needs a git repository, and there is none here. Give `project` "
            "as a path or as a name that `status` lists, or use the scope `user`."
        )
    if scope == "session" and not caller.session:
        raise InvalidInput(
            "The scope `session` needs a conversation, and this call has none. Save it through "
            "an MCP client, or use the scope `project` or `user`."
        )
    if scope == "repo":
        places.destination(project)
    return scope or ("project" if project else "user")


def visible(
    tx: Transaction, caller: Caller, project: Project | None, scope: str | None = None
) -> list[Space]:
    """The spaces that recall covers."""
    check(scope, reading=True)
    rows = tx.all(
        "spaces_here",
        org=caller.org,
        owner=caller.member,
        project=project and project.id,
        session=caller.session,
        everywhere=scope == "all",
        folders=list(project.folders) if project else [],
    )
    return [space for row in rows if scope in (None, "all", (space := Space(*row)).scope)]


def owned(tx: Transaction, caller: Caller) -> list[Space]:
    """All the caller's spaces, in every project and conversation.

    Of memory folders: those that apply here, and those of working trees that are gone.
    """
    rows = tx.all("own_spaces", org=caller.org, owner=caller.member)
    if known := places.known(tx, caller):
        here = places.here(tx, caller, projects.find(tx, caller, None)[0])
        folders = [space for space, _, root in known if space in here or places.is_gone(root)]
        rows += tx.all("spaces_by_id", ids=folders)
    return [Space(*row) for row in rows]


def readable(tx: Transaction, caller: Caller, ids: Iterable[int]) -> dict[int, Space]:
    """Those of these spaces whose memories the caller may reach by id."""
    spaces = [Space(*row) for row in tx.all("spaces_by_id", ids=list(set(ids)))]
    known = places.known(tx, caller) if any(space.scope == "repo" for space in spaces) else []
    folders = {space for space, _, _ in known}
    whose = (caller.org, caller.member)
    return {s.id: s for s in spaces if (s.org, s.owner) == whose or s.id in folders}


def destination(
    tx: Transaction, caller: Caller, project: Project | None, scope: str
) -> list[Space]:
    """The spaces of one scope here, created if need be. New memories go to the first."""
    if project and scope == "repo":
        space = places.open_space(tx, caller, project, places.destination(project))
        return [Space(*row) for row in tx.all("spaces_by_id", ids=[space])]
    id = projects.register(tx, caller, project).id if project and scope == "project" else None
    place = caller.session if scope == "session" else None
    return open_space(tx, caller, scope, id or "", place or "")


def find_space(
    tx: Transaction,
    caller: Caller,
    scope: str,
    project: str,
    place: str,
    statement: str = "find_space",
) -> list[Space]:
    if scope == "repo":
        here = _repo_project(tx, caller, project)
        indexed = here and places.find(tx, caller, here, places.destination(here))
        return list(readable(tx, caller, [indexed.space] if indexed else []).values())
    whose = {"org": caller.org, "owner": caller.member}
    return [
        Space(*row) for row in tx.all(statement, scope=scope, project=project, place=place, **whose)
    ]


def open_space(
    tx: Transaction, caller: Caller, scope: str, project: str, place: str
) -> list[Space]:
    if scope == "repo":
        return destination(tx, caller, _repo_project(tx, caller, project), scope)
    address = (tx, caller, scope, project, place)
    return find_space(*address) or find_space(*address, "add_space")


def _repo_project(tx: Transaction, caller: Caller, id: str) -> Project | None:
    """The checkout of the project with this id, or with none the caller's own."""
    project = projects.find(tx, caller, projects.names(tx, caller).get(id))[0]
    places.destination(project)
    return project


def lookup(tx: Transaction, caller: Caller, ids: Sequence[str]) -> dict[str, Stored]:
    """The memories that the caller may read, by the id that was asked for."""
    # Where two folders have the same id, one goes by `FOLDER:ID`.
    bare = {id.rpartition(":")[2] for id in ids}
    rows = memories.select(tx, "memories_by_id", ids=list(bare.union(ids)))
    spaces = readable(tx, caller, (memory.space for memory in rows))
    rows = [memory for memory in rows if memory.space in spaces and memory.state != ABSENT]
    private = [memory for memory in rows if spaces[memory.space].scope != "repo"]
    shared = [memory for memory in rows if spaces[memory.space].scope == "repo"]
    near, far = places.choose(tx, caller, shared, spaces) if shared else ({}, {})
    # The later wins. A file cannot take the id of a private memory, unless that was shared.
    found = far | {m.foreign_id: m for m in (*near.values(), *private) if m.foreign_id}
    found |= {memory.id: memory for memory in private} | near
    found |= {memory.id: memory for memory in private if not spaces[memory.space].holds_original}
    return {id: found[id] for id in ids if id in found}


def require(tx: Transaction, caller: Caller, id: str) -> Stored:
    if memory := lookup(tx, caller, [id]).get(id):
        return memory
    raise NotFound(f"There is no memory {id!r}. Use `recall` to find the right id.")


def space_of(tx: Transaction, memory: Stored) -> Space:
    return Space(*tx.all("spaces_by_id", ids=[memory.space])[0])
