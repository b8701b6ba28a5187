"""Switching learning on and off, keeping up with a project, and saying what is known of it."""

from collections import Counter
from contextlib import ExitStack, suppress
from functools import cache

from msgspec import Struct
from msgspec.structs import asdict

from byheart.access import projects
from byheart.errors import ByheartError, InvalidInput
from byheart.features.history import commits, conversations
from byheart.features.history.conversations import Checkpoint
from byheart.features.history.pace import Pace
from byheart.history_index.history import DECLINED, History
from byheart.memory.call import Call
from byheart.memory.core import Core
from byheart.model.arguments import Learn
from byheart.model.caller import Caller
from byheart.model.rows import Space
from byheart.records import Episode, Learned
from byheart.repo import git
from byheart.repo.checkout import Checkout
from byheart.search import terms


class Report(Learned, kw_only=True):
    project: str
    new: int = 0
    found: list[Episode] = []
    """A few that show what was learned, if anything is new."""
    note: str | None = None


class Offer(Struct):
    """What `learn` would read."""

    project: str
    commits: int
    conversations: dict[str, int]
    """By client."""


def space_of(call: Call) -> Space | None:
    """None unless the caller is this machine's user, in a project that is learned."""
    if not call.has_history or not (project := call.project) or not project.id:
        return None
    history = call.core.history
    spaces = {space.project: space for space in history.spaces()}
    if project.id in spaces or not project.checkout:
        return spaces.get(project.id)
    # A project gets another's id when the two turn out to be one.
    with call.read() as tx:
        known = projects.names(tx, call.caller)
    for space in (space for id, space in spaces.items() if id not in known):
        if str(project.checkout.root) in commits.roots(history, space):
            return history.move(space, project.id)
    return None


def places(call: Call, *, everywhere: bool) -> list[tuple[Call, Space]]:
    """The call's own project or all, as far as they are learned, each with a call from there."""
    calls = [call]
    if everywhere and call.has_history:
        with call.read() as tx:
            names = projects.names(tx, call.caller)
        ids = [space.project for space in call.core.history.spaces()]
        calls = [call.at(names[id]) for id in ids if id in names]
    return [(there, space) for there in calls if (space := space_of(there))]


def learn(call: Call, args: Learn) -> Report:
    project, history = call.project, call.core.history
    if not call.caller.owns_machine or not project or not project.checkout:
        raise InvalidInput(
            "There is no git repository here to learn from.",
            "Run it inside one, or give its path as `project`.",
        )
    if args.off or not (space := space_of(call)):
        with call.core.store.write() as tx:
            id = projects.register(tx, call.caller, project).id or ""
        if args.off:
            history.stop(id)
            return Report(0, 0, 0, project=project.name)
        space = history.start(id)
    before = _count(call.core, space)
    with ExitStack() as stack:
        # Once there is work, so that no server reads the same meanwhile.
        take_turn = cache(lambda: stack.enter_context(history.store.background_turn()))

        def progress(step: str, done: int, total: int) -> None:
            take_turn()
            call.progress(step, done, total)

        problems = _catch_up(history, space, project.checkout, Pace(progress=progress))
    report = Report(**asdict(_count(call.core, space)), project=project.name)
    report.new = max(report.episodes - before.episodes, 0)
    report.note = " ".join(problems[:3]) or None
    if report.new:
        from byheart.features.history import finding

        report.found = finding.Finder(call, space).examples()
    return report


def unchanged(call: Call) -> Report | None:
    """What `learn` would report, if it has nothing to read or write."""
    history, space = call.core.history, space_of(call)
    if not space or not call.project or not (checkout := call.project.checkout):
        return None
    if not commits.is_current(history, space, checkout):
        return None
    known = conversations.checkpoints(history, space)
    survey = conversations.Survey(_roots(history, space, checkout), known)
    if survey.due() or survey.others or survey.unreadable:
        return None
    return Report(**asdict(_count(call.core, space, known)), project=call.project.name)


def answer(call: Call) -> bool | None:
    """Whether the user wants this project learned. None if they have not said."""
    if space_of(call):
        return True
    declined = call.project and call.core.history.space_of(call.project.id, DECLINED)
    return False if declined else None


def offer(checkout: Checkout) -> Offer:
    """It reads no conversation beyond where it was held, and writes nothing."""
    survey = conversations.Survey(checkout.working_trees(), {})
    hashes = git.ancestors(checkout.root, [head]) if (head := git.head(checkout.root)) else []
    by_client = Counter(found.client for found in survey.ours)
    return Offer(checkout.name, len(hashes or ()), dict(by_client))


def keep_up(call: Call, space: Space, seconds: float = 1, but: str | None = None) -> None:
    """For one who waits for an answer, and can do without the very latest."""
    if call.project and call.project.checkout:
        with suppress(ByheartError, OSError):
            _catch_up(call.core.history, space, call.project.checkout, Pace(seconds), but)


def _catch_up(
    history: History, space: Space, checkout: Checkout, pace: Pace, but: str | None = None
) -> list[str]:
    """Returns what went wrong. `but` is a conversation to leave for later."""
    problems = []
    if not commits.catch_up(history, space, checkout, pace):
        problems.append(f"Git could not list the commits of {checkout.root}. Try `git log` there.")
    unreadable = conversations.catch_up(history, space, _roots(history, space, checkout), pace, but)
    return problems + [f"A conversation could not be read: {cause}." for cause in unreadable]


def _roots(history: History, space: Space, checkout: Checkout) -> list[str]:
    """Conversations in the project's other clones count too, once those have been worked in."""
    return list(dict.fromkeys([*checkout.working_trees(), *commits.roots(history, space)]))


def learned(call: Call) -> Learned | None:
    return _count(call.core, space) if (space := space_of(call)) else None


def _count(core: Core, space: Space, known: dict[str, Checkpoint] | None = None) -> Learned:
    known = known or conversations.checkpoints(core.history, space)
    with core.history.store.read() as tx:
        [(commit_count, conversation_count, total)] = tx.all("count_episodes", space=space.id)
        [(pending,)] = tx.all("count_waiting", space=space.id)
    skipped = sum(each.skipped for each in known.values())
    embeds = pending and core.history.index.has_model()
    return Learned(commit_count, conversation_count, total, pending if embeds else 0, skipped)


def read_all(core: Core) -> None:
    """A server's idle work. Clients delete old conversations, so it covers every project."""
    caller = Caller(folder=core.settings.home)
    with caller.acting():
        for call, space in places(Call(core, caller), everywhere=True):
            if call.project and call.project.checkout:
                with suppress(git.Refused):
                    _catch_up(core.history, space, call.project.checkout, Pace())


def embed(core: Core, pace: Pace) -> None:
    """Rebuilds an outdated index, and makes the vectors that wait. A spell of it takes one core."""
    history, deadline, done = core.history, pace.deadline(), 0
    if not history.spaces():
        return
    if history.index.engine.index().terms < terms.VERSION:
        history.reindex()
    total = sum(history.index.engine.backlog().values())
    for count in history.index.embed(history.spaces(), urgent=not pace.hurried):
        done += count
        pace.progress("Embedding history", done, max(done, total))
        if deadline.left() < 0:
            return
