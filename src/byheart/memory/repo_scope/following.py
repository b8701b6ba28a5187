"""Keeps the index equal to the files. Every call looks first, so no watcher is needed."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from msgspec.structs import replace

from byheart.errors import StoreError
from byheart.memory import projects
from byheart.memory.caller import Caller
from byheart.memory.projects import Project
from byheart.memory.repo_scope import places
from byheart.repo.files import Problem
from byheart.repo.folders import Folder
from byheart.repo.listing import Listing, scan, signature_now, signature_of
from byheart.store.base import Store, Transaction

_ROUNDS = 3
"""A file that changes while it is read is tried again."""
_PAUSE_SECONDS = 0.005
"""Between two steps, for those who wait for the lock."""
_UNREAD = "Its changes are not read yet."


def follow(store: Store, caller: Caller, project: Project) -> Project:
    """The project with the spaces of its folders, as up to date as the caller can wait for."""
    spaces: list[int] = []
    problems: list[Problem] = []
    unread: list[Problem] = []
    for folder in places.around(project):
        if isinstance(folder, Problem):
            problems.append(folder)
            continue
        with store.read() as tx:
            indexed = places.find(tx, caller, project, folder)
        first = None
        if not _is_current(folder, indexed) and (indexed or (first := scan(folder))):
            try:
                if not _catch_up(store, caller, project, folder, indexed, first):
                    unread.append(Problem(folder.name, 1, f"{_UNREAD} The next call goes on."))
            except StoreError as error:
                unread.append(Problem(folder.name, 1, f"{_UNREAD} {error}"))
            with store.read() as tx:
                project = projects.refreshed(tx, caller, project)
                indexed = places.find(tx, caller, project, folder)
        if indexed:
            spaces.append(indexed.space)
            problems += indexed.problems
    if caller.haste:
        caller.haste.left_unread = bool(unread)
    return replace(
        project, folders=tuple(spaces), problems=(*unread, *problems), unread=bool(unread)
    )


def stamp(signature: str, has_problems: bool) -> str:
    """What a folder's row holds once it is read. Problems stored without the sign are unquoted."""
    return signature and signature + "!" * has_problems


def _is_current(folder: Folder, indexed: places.Indexed | None) -> bool:
    if not indexed or not indexed.signature:
        return False
    if (signature := signature_now(folder)) is None:
        signature = signature_of({})
    return indexed.signature == stamp(signature, bool(indexed.problems))


def _catch_up(
    store: Store,
    caller: Caller,
    project: Project,
    folder: Folder,
    indexed: places.Indexed | None,
    listing: Listing | None,
) -> bool:
    """Files are parsed with no lock held, and indexed a step at a time. False if some are left."""
    haste = caller.haste
    if haste and haste.is_over():
        return False
    from byheart.memory.repo_scope import reading

    space = indexed.space if indexed else None
    for _ in range(_ROUNDS):
        listing = listing or scan(folder)
        with store.read() as tx:
            if space is None:  # another process may have been quicker
                indexed = places.find(tx, caller, projects.refreshed(tx, caller, project), folder)
                space = indexed.space if indexed else None
            survey = reading.Survey(tx, space, folder, listing)
        if haste:
            haste.begin()
        for step in survey.steps(haste.largest_file if haste else None):
            with _writing(store, caller) as tx:
                if space is None or step.last:
                    project = projects.register(tx, caller, project)
                    space = places.open_space(tx, caller, project, folder)
                survey.take(tx, space, step)
                more = step.last and reading.leave_removed_trees(tx, caller, project)
            if not step.last and not _may_go_on(caller):
                return False
        with suppress(StoreError):  # no reply depends on it
            while more and _may_go_on(caller):
                with _writing(store, caller) as tx:
                    more = reading.leave_removed_trees(tx, caller, project)
        if not survey.overtaken:
            break
        listing = None
    return not survey.pending


def _may_go_on(caller: Caller) -> bool:
    time.sleep(_PAUSE_SECONDS)
    return not (caller.haste and caller.haste.is_over())


@contextmanager
def _writing(store: Store, caller: Caller) -> Iterator[Transaction]:
    with ExitStack() as stack:
        while True:
            try:
                tx = stack.enter_context(store.write(optional=caller.haste is not None))
                break
            except StoreError:
                if not (caller.haste and caller.haste.may_retry()):
                    raise
        yield tx
