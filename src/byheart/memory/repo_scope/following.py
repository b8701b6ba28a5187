"""Keeps the index equal to the files. Every call looks first, so no watcher is needed."""

from msgspec.structs import replace

from byheart.errors import StoreError
from byheart.memory import projects
from byheart.memory.caller import Caller
from byheart.memory.projects import Project
from byheart.memory.repo_scope import places
from byheart.repo.files import Problem
from byheart.repo.listing import signature_now, signature_of
from byheart.store.base import Store


def follow(store: Store, caller: Caller, project: Project) -> Project:
    """The project with the spaces of its folders, which are then up to date."""
    spaces: list[int] = []
    problems: list[Problem] = []
    for folder in places.around(project):
        if isinstance(folder, Problem):
            problems.append(folder)
            continue
        signature = signature_now(folder)
        with store.read() as tx:
            indexed = places.find(tx, caller, project, folder)
        if signature is None and not indexed:
            continue
        if signature is None:
            signature = signature_of({})
        if not indexed or not indexed.signature or indexed.signature != signature:
            from byheart.memory.repo_scope import reading

            try:
                with store.write() as tx:
                    registered = projects.register(tx, caller, project)
                    space = places.open_space(tx, caller, registered, folder)
                    updated = reading.update(tx, space, folder)
                    reading.leave_removed_trees(tx, caller, registered)
                project, indexed = registered, updated
            except StoreError as error:
                problems.append(Problem(folder.name, 1, f"Its changes are not read yet. {error}"))
        if indexed:
            spaces.append(indexed.space)
            problems += indexed.problems
    return replace(project, folders=tuple(spaces), problems=tuple(problems))
