"""Who sees what: the spaces that a caller reads, and the one that a save goes to."""

from collections.abc import Iterable, Sequence

from byheart.access import memory_folders, projects, quota, rights
from byheart.access.projects import Project
from byheart.errors import InvalidInput, NotFound
from byheart.model.caller import Caller
from byheart.model.rows import ABSENT, Space, Stored
from byheart.quoting import label
from byheart.store import memories, sync_state
from byheart.store.base import Transaction

SCOPES = ("project", "user", "session", "repo", "team")
RECOVER = "`revise` with scope: repo writes it into this checkout."


def check(scope: str | None, *, reading: bool = False) -> None:
    known = (*SCOPES, f"{rights.ROOM}NAME", *["all"] * reading)
    if scope is not None and scope not in known and not is_shared(scope):
        raise InvalidInput(
            f"The scope {scope!r} is not available.", f"Use one of: {', '.join(known)}."
        )


def is_shared(scope: str | None) -> bool:
    return scope is not None and (scope == "team" or scope.startswith(rights.ROOM))


def require_server(caller: Caller, scope: str | None) -> None:
    if is_shared(scope):
        rights.require_team(caller, "The scope `team`" if scope == "team" else "A room")


def choose(caller: Caller, project: Project | None, scope: str | None) -> str:
    """The scope of a save: the one asked for if it can be had here, else the default."""
    check(scope)
    require_server(caller, scope)
    if caller.in_team and scope == "repo":
        raise InvalidInput(
            "The scope `repo` keeps files in a checkout, and a team server has none.",
            "Use the scope `team`, or save it with byheart on your own machine.",
        )
    if not caller.owns_machine and scope == "project" and project is None:
        raise InvalidInput(
            "The scope `project` needs a project, and this call names none.",
            "Give `project` as the repository's origin or as a name, or use the scope `user`.",
        )
    if scope == "project" and project is None:
        raise InvalidInput(
            "The scope `project` needs a git repository, and there is none here.",
            "Give `project` as a path or as a name that `status` lists, or use the scope `user`.",
        )
    if scope == "session" and not caller.session:
        raise InvalidInput(
            "The scope `session` needs a conversation, and this call has none.",
            "Save it through an MCP client, or use the scope `project` or `user`.",
        )
    if scope == "repo":
        memory_folders.destination(project)
    return scope or ("project" if project else "user")


def visible(
    tx: Transaction,
    caller: Caller,
    project: Project | None,
    scope: str | None = None,
    other_folders: Sequence[int] = (),
) -> list[Space]:
    """The spaces that recall covers."""
    check(scope, reading=True)
    require_server(caller, scope)
    if scope and scope.startswith(rights.ROOM):
        return _room(tx, caller, scope)
    rows = tx.all(
        "spaces_here",
        **caller.as_owner,
        projects=[p.id for p in project.with_parents() if p.id] if project else [],
        session=caller.session,
        everywhere=scope == "all",
        folders=[*(project.folders if project else ()), *other_folders],
    )
    if caller.in_team:
        here = {
            "projects": ["", project.id] if project else [""],
            "everywhere": int(scope == "all"),
        }
        rows += tx.all("shared_spaces_here", **caller.as_owner, **here)
    spaces = [space for row in rows if scope in (None, "all", (space := Space(*row)).scope)]
    return [space for space in spaces if space.shared] if caller.shared_only else spaces


def _room(tx: Transaction, caller: Caller, scope: str) -> list[Space]:
    membership = rights.membership(tx, caller, scope)
    return memories.spaces(tx, [membership.space])


def shared(tx: Transaction, caller: Caller) -> list[Space]:
    """The team's spaces in every project, and those of the caller's open rooms."""
    if not caller.in_team:
        return []
    return [Space(*row) for row in tx.all("shared_spaces", **caller.as_owner)]


def labels(tx: Transaction, caller: Caller, spaces: Iterable[Space]) -> dict[int, str]:
    """The scope of each space, as the caller would name it."""
    found = {space.id: space.scope for space in spaces}
    if "room" in found.values():
        memberships = rights.memberships(tx, caller)
        found |= {m.space: rights.ROOM + m.name for m in memberships if m.space in found}
    return found


def is_named(tx: Transaction, caller: Caller, space: Space, scope: str) -> bool:
    if space.scope == "room" and scope.startswith(rights.ROOM):
        return rights.membership(tx, caller, scope).space == space.id
    return space.scope == scope != "room"


def owned(tx: Transaction, caller: Caller) -> list[Space]:
    """All the caller's private spaces, in every project and conversation.

    Of memory folders: those that apply here, and those of working trees that are gone.
    """
    rows = tx.all("own_spaces", **caller.as_owner)
    if known := memory_folders.known(tx, caller):
        here = memory_folders.here(tx, caller, projects.find(tx, caller, None)[0])
        folders = [
            space for space, _, root in known if space in here or memory_folders.is_gone(root)
        ]
        rows += tx.all("spaces_by_id", ids=folders)
    return [Space(*row) for row in rows]


def readable(tx: Transaction, caller: Caller, ids: Iterable[int]) -> dict[int, Space]:
    """Those of these spaces whose memories the caller may reach by id."""
    spaces = memories.spaces(tx, ids)
    kinds, others = {space.scope for space in spaces}, set[int]()
    if "repo" in kinds:
        others |= {space for space, _, _ in memory_folders.known(tx, caller)}
    if "room" in kinds:
        others |= {m.space for m in rights.memberships(tx, caller) if not m.archived}
    return {
        s.id: s
        for s in spaces
        if s.id in others
        or (s.org == caller.org and (s.owner == caller.member or s.scope == "team"))
    }


def destination(
    tx: Transaction, caller: Caller, project: Project | None, scope: str
) -> list[Space]:
    """The spaces of one scope here, created if need be. New memories go to the first."""
    if project and scope == "repo":
        space = memory_folders.open_space(tx, caller, project, memory_folders.destination(project))
        return memories.spaces(tx, [space])
    in_project = project and scope in ("project", "team")
    id = projects.register(tx, caller, project).id if project and in_project else None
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
        indexed = here and memory_folders.find(tx, caller, here, memory_folders.destination(here))
        return list(readable(tx, caller, [indexed.space] if indexed else []).values())
    require_server(caller, scope)
    if scope.startswith(rights.ROOM):
        return _room(tx, caller, scope)
    whose = {"org": caller.org, "owner": "" if scope == "team" else caller.member}
    return [
        Space(*row) for row in tx.all(statement, scope=scope, project=project, place=place, **whose)
    ]


def open_space(
    tx: Transaction, caller: Caller, scope: str, project: str, place: str
) -> list[Space]:
    if scope == "repo":
        return destination(tx, caller, _repo_project(tx, caller, project), scope)
    address = (tx, caller, scope, project, place)
    if not (spaces := find_space(*address)):
        spaces = find_space(*address, "add_space")
        if project or place:  # which the caller names, and which outlive their memories
            quota.require_room(tx, caller, "spaces")
    rights.require_write(tx, caller, spaces[0])
    return spaces


def _repo_project(tx: Transaction, caller: Caller, id: str) -> Project | None:
    """The checkout of the project with this id, or with none the caller's own."""
    project = projects.find(tx, caller, projects.names(tx, caller).get(id))[0]
    memory_folders.destination(project)
    return project


def lookup(tx: Transaction, caller: Caller, ids: Sequence[str]) -> dict[str, Stored]:
    """The memories that the caller may read, by the id that was asked for."""
    # Where two folders have the same id, one goes by `FOLDER:ID`.
    bare = {id.rpartition(":")[2] for id in ids}
    rows = memories.select(tx, "memories_by_id", ids=list(bare.union(ids)))
    spaces = readable(tx, caller, (memory.space for memory in rows))
    rows = [memory for memory in rows if memory.space in spaces and memory.state != ABSENT]
    private = [memory for memory in rows if spaces[memory.space].scope != "repo"]
    private.sort(key=lambda memory: not spaces[memory.space].shared)
    filed = [memory for memory in rows if spaces[memory.space].scope == "repo"]
    near, far = memory_folders.choose(tx, caller, filed, spaces) if filed else ({}, {})
    # The later wins. A file cannot take the id of a private memory, unless that was shared.
    found = far | {m.foreign_id: m for m in (*near.values(), *private) if m.foreign_id}
    found |= {memory.id: memory for memory in private} | near
    found |= {memory.id: memory for memory in private if not spaces[memory.space].holds_original}
    if caller.owns_machine and (missing := set(ids) - found.keys()):
        kept = sync_state.kept_ids(tx, missing)
        heirs = lookup(tx, caller, list(kept.values())) if kept else {}
        found |= {id: heirs[heir] for id, heir in kept.items() if heir in heirs}
    return {id: found[id] for id in ids if id in found}


def require(tx: Transaction, caller: Caller, id: str) -> Stored:
    if memory := lookup(tx, caller, [id]).get(id):
        return memory
    if saved_elsewhere(tx, caller, id):
        raise NotFound(f"There is no memory {label(id)} on this branch.", RECOVER)
    raise NotFound(
        f"There is no memory {id!r}.", "Use `recall` to find the right id.", argument="id"
    )


def with_id(tx: Transaction, caller: Caller, ids: Iterable[str]) -> list[tuple[Stored, Space]]:
    """Every row with one of these ids that the caller may read, whichever branch it is of."""
    wanted = set(ids)
    rows = [m for m in memories.select(tx, "memories_by_id", ids=list(wanted)) if m.id in wanted]
    spaces = readable(tx, caller, (memory.space for memory in rows))
    return [(memory, spaces[memory.space]) for memory in rows if memory.space in spaces]


def saved_elsewhere(tx: Transaction, caller: Caller, id: str) -> Stored | None:
    """The latest copy of a save of scope `repo`, for when its file is not in this checkout."""
    rows = [memory for memory, _ in with_id(tx, caller, [id])]
    filed = memories.file_entries(tx, (row.seq for row in rows))
    saves = [row for row in rows if row.seq in filed and filed[row.seq].saved_here]
    return max(saves, key=lambda row: row.updated_at, default=None)


def space_of(tx: Transaction, memory: Stored) -> Space:
    return memories.spaces(tx, [memory.space])[0]


def current(tx: Transaction, caller: Caller, memory: Stored) -> Stored:
    """The end of the memory's chain of replacements, as far as the caller may see it."""
    seen = {memory.id}
    while (id := memory.superseded_by) and id not in seen:
        seen.add(id)
        filed = memories.file_entries(tx, [memory.seq]).get(memory.seq)
        if filed and filed.hidden_by != id:  # a file leads to nothing outside its folder
            memory = memories.successor_in_folder(tx, memory) or memory
        else:
            memory = lookup(tx, caller, [id]).get(id, memory)
    return memory


def original_of(tx: Transaction, caller: Caller, id: str) -> Stored | None:
    """The private memory that this entry was shared from."""
    return next((row for row, space in with_id(tx, caller, [id]) if space.holds_original), None)


def originals(tx: Transaction, caller: Caller, id: str) -> list[Stored]:
    """What sharing this memory left behind in the caller's private spaces."""
    older = memories.select(tx, "memories_replaced_by", id=id)
    spaces = readable(tx, caller, (memory.space for memory in older))
    older = [m for m in older if m.space in spaces and not spaces[m.space].shared]
    history = memories.history(tx, (memory.seq for memory in older))
    return [m for m in older if any(change.action == "shared" for change in history[m.seq])]
