"""Keeps the index equal to the files. Every call looks first, so no watcher is needed."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from msgspec.structs import replace

from byheart.access import memory_folders, projects
from byheart.access.projects import Project
from byheart.errors import StoreError
from byheart.model.caller import Caller
from byheart.repo.files import Problem
from byheart.repo.folders import Folder, Listing, scan, signature_now, signature_of
from byheart.store.base import Store, Transaction

_ROUNDS = 3
"""A file that changes while it is read is tried again."""
_PAUSE_SECONDS = 0.005
"""Between two steps, for those who wait for the lock."""
_UNREAD = "Its changes are not read yet."


class IndexBudget:
    """How much one read does about changed memory files, before it answers from the index."""

    def __init__(
        self, retries: int = 4, seconds: float = math.inf, largest_file: int | None = None
    ) -> None:
        self._retries, self._seconds, self.largest_file = retries, seconds, largest_file
        self._end, self._latest = math.inf, time.monotonic() + 2 * seconds
        self.left_unread = False

    @classmethod
    def of_hook(cls) -> "IndexBudget":
        """A file is parsed whole, so one that could take all of a hook's time is left to others."""
        return cls(retries=0, seconds=0.3, largest_file=256 * 1024)

    def begin(self) -> None:
        """The time runs from here, less if it took long to get here. One step is always taken."""
        self._end = min(self._end, self._latest, time.monotonic() + self._seconds)

    def is_over(self) -> bool:
        return self._retries < 0 or time.monotonic() > self._end

    def may_retry(self) -> bool:
        """After a short wait for the store's lock has failed."""
        self._retries -= 1
        return self._retries >= 0


def locate(store: Store, caller: Caller, budget: IndexBudget | None = None) -> Project | None:
    """The caller's project, with its folders. With no budget, it waits for every file."""
    if not caller.owns_machine:
        return projects.named(caller.project)
    with store.read() as tx:
        project, up_to_date = projects.find(tx, caller, None)
    if not project or not project.checkout:
        return project
    if not up_to_date:
        with suppress(StoreError), store.write(optional=True) as tx:
            project = projects.register(tx, caller, project)
    return _follow_with_parents(store, caller, project, budget)


def _follow_with_parents(
    store: Store, caller: Caller, project: Project, budget: IndexBudget | None
) -> Project:
    project = _follow(store, caller, project, budget)
    if not project.parent:
        return project
    parent = _follow_with_parents(store, caller, project.parent, budget)
    unread = project.unread or parent.unread
    if budget:
        budget.left_unread = unread
    problems = project.problems + parent.problems
    folders = project.folders + parent.folders
    return replace(project, parent=parent, folders=folders, problems=problems, unread=unread)


def other_folders(
    store: Store, caller: Caller, here: Project | None, budget: IndexBudget | None
) -> list[int]:
    """The spaces of the other projects' folders, up to date, each in one checkout of it."""
    with store.read() as tx:
        names, known = projects.names(tx, caller), memory_folders.known(tx, caller)
        ids = {id for _, id, _ in known} - {here and here.id}
        others = [p for id in sorted(ids) if (p := projects.find(tx, caller, names[id])[0])]
        starts = [
            replace(project, start=memory_folders.folder_of(tx, space).path)
            for project in others
            for space, id, root in known
            if project.checkout and (id, root) == (project.id, str(project.checkout.root))
        ]
    return list({space for p in starts for space in _follow(store, caller, p, budget).folders})


def _follow(store: Store, caller: Caller, project: Project, budget: IndexBudget | None) -> Project:
    """The project with the spaces of its folders, as up to date as the caller can wait for."""
    spaces: list[int] = []
    problems: list[Problem] = []
    unread: list[Problem] = []
    for folder in memory_folders.around(project):
        if isinstance(folder, Problem):
            problems.append(folder)
            continue
        with store.read() as tx:
            indexed = memory_folders.find(tx, caller, project, folder)
        first = None
        if not _is_current(folder, indexed) and (indexed or (first := scan(folder))):
            try:
                if not _catch_up(store, caller, project, folder, indexed, first, budget):
                    unread.append(Problem(folder.name, 1, f"{_UNREAD} The next call goes on."))
            except StoreError as error:
                unread.append(Problem(folder.name, 1, f"{_UNREAD} {error}"))
            with store.read() as tx:
                project = projects.refreshed(tx, caller, project)
                indexed = memory_folders.find(tx, caller, project, folder)
        if indexed:
            spaces.append(indexed.space)
            problems += indexed.problems
    if budget:
        budget.left_unread = bool(unread)
    return replace(
        project, folders=tuple(spaces), problems=(*unread, *problems), unread=bool(unread)
    )


def _is_current(folder: Folder, indexed: memory_folders.Indexed | None) -> bool:
    if not indexed or not indexed.signature:
        return False
    if (signature := signature_now(folder)) is None:
        signature = signature_of({})
    return indexed.signature == memory_folders.stamp(signature, bool(indexed.problems))


def _catch_up(
    store: Store,
    caller: Caller,
    project: Project,
    folder: Folder,
    indexed: memory_folders.Indexed | None,
    listing: Listing | None,
    budget: IndexBudget | None,
) -> bool:
    """Files are parsed with no lock held, and indexed a step at a time. False if some are left."""
    if budget and budget.is_over():
        return False
    from byheart.repo_index import read

    space = indexed.space if indexed else None
    for _ in range(_ROUNDS):
        listing = listing or scan(folder)
        with store.read() as tx:
            if space is None:  # another process may have been quicker
                indexed = memory_folders.find(
                    tx, caller, projects.refreshed(tx, caller, project), folder
                )
                space = indexed.space if indexed else None
            survey = read.Survey(tx, space, folder, listing)
        if budget:
            budget.begin()
        for step in survey.steps(budget.largest_file if budget else None):
            with _writing(store, budget) as tx:
                if space is None or step.last:
                    project = projects.register(tx, caller, project)
                    space = memory_folders.open_space(tx, caller, project, folder)
                survey.take(tx, space, step)
                more = step.last and read.leave_removed_trees(tx, caller, project)
            if not step.last and not _may_go_on(budget):
                return False
        with suppress(StoreError):  # no reply depends on it
            while more and _may_go_on(budget):
                with _writing(store, budget) as tx:
                    more = read.leave_removed_trees(tx, caller, project)
        if not survey.overtaken:
            break
        listing = None
    return not survey.pending


def _may_go_on(budget: IndexBudget | None) -> bool:
    time.sleep(_PAUSE_SECONDS)
    return not (budget and budget.is_over())


@contextmanager
def _writing(store: Store, budget: IndexBudget | None) -> Iterator[Transaction]:
    with ExitStack() as stack:
        while True:
            try:
                tx = stack.enter_context(store.write(optional=budget is not None))
                break
            except StoreError:
                if not (budget and budget.may_retry()):
                    raise
        yield tx
