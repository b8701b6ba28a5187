"""Keeps a project's episodes equal to the commits that its working trees have."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from byheart.history_index.history import History
from byheart.model.rows import Space
from byheart.repo import git
from byheart.repo.checkout import Checkout
from byheart.store import episodes
from byheart.times import Deadline

_BATCH = 500


class _Tree(Struct):
    """The checkpoint of one working tree."""

    read: str = ""
    """Every commit up to this one has been read."""
    reading: str = ""
    """Some of those up to this one have."""
    shallow: list[str] = []
    """Where the history was cut off then."""


def _trees(history: History, space: Space) -> dict[str, _Tree]:
    with history.store.read() as tx:
        return episodes.checkpoints(tx, space.id, "commit", _Tree)


def roots(history: History, space: Space) -> list[str]:
    """The working trees in which the project has been learned."""
    return list(_trees(history, space))


def _heads(trees: list[_Tree]) -> set[str]:
    return {hash for tree in trees for hash in (tree.read, tree.reading) if hash}


def is_current(history: History, space: Space, checkout: Checkout) -> bool:
    head = git.head(checkout.root)
    return _trees(history, space).get(str(checkout.root)) == _Tree(head, head, checkout.shallow())


def catch_up(
    history: History,
    space: Space,
    checkout: Checkout,
    deadline: Deadline,
    progress: Callable[[int, int], None],
    *,
    hurried: bool,
) -> bool:
    """False if git could not tell. What is left at the deadline is read the next time."""
    if is_current(history, space, checkout):
        return True
    root, name, trees = checkout.root, str(checkout.root), _trees(history, space)
    head, shallow = git.head(root), checkout.shallow()
    whole = [tree.read for tree in trees.values() if tree.read and tree.shallow == shallow]
    hashes = git.ancestors(root, [head], whole, deadline.left()) if head else []
    if hashes is None:
        return False
    if hashes:
        with history.store.read() as tx:
            stored = {hash for (hash,) in tx.all("commit_hashes", space=space.id)}
        hashes = [hash for hash in reversed(hashes) if hash not in stored]
    before = trees.get(name, _Tree())
    from byheart.features.history import messages

    for start in range(0, len(hashes), _BATCH):
        if (found := git.messages(root, hashes[start : start + _BATCH], deadline.left())) is None:
            return False
        read = [messages.episode(commit, is_first=commit.hash in shallow) for commit in found]
        with history.writer(space, optional=hurried) as writer:
            writer.put([episode for episode in read if episode])
            writer.checkpoint("commit", name, _Tree(before.read, head, before.shallow))
        progress(start + len(found), len(hashes))
    with history.writer(space, optional=hurried) as writer:
        # Read again, since another working tree may have been learned meanwhile.
        trees = episodes.checkpoints(writer.tx, space.id, "commit", _Tree)
        gone = [path for path in trees if not os.path.exists(f"{path}/.git")]
        kept = _heads([tree for path, tree in trees.items() if path not in (name, *gone)])
        left = _heads([before, *(trees[path] for path in gone)])
        if left and not git.is_within(root, left, [head, *kept], deadline.left()):
            if (held := _held(root, head, trees, gone, deadline)) is None:
                return False
            stored = {hash for (hash,) in writer.tx.all("commit_hashes", space=space.id)}
            writer.remove_commits(stored - held)
        writer.drop_checkpoints("commit", gone)
        writer.checkpoint("commit", name, _Tree(head, head, shallow))
    return True


def _held(
    root: Path, head: str, trees: dict[str, _Tree], gone: list[str], deadline: Deadline
) -> set[str] | None:
    """The commits of all working trees. Each is asked itself, as it may be another clone."""
    heads = {path: _heads([tree]) for path, tree in trees.items() if path not in gone}
    heads[str(root)] = {head} - {""}
    held: set[str] = set()
    for path, hashes in heads.items():
        if (found := git.ancestors(Path(path), hashes, (), deadline.left())) is None:
            return None
        held.update(found)
    return held


class Branch:
    """Tells the commits of this working tree from those that only others have, or it once had."""

    def __init__(self, history: History, space: Space, root: Path) -> None:
        self._root, self._head, self._alone = root, "", True
        with suppress(git.Refused):  # which `status` reports. What was learned still serves.
            self._head = git.head(root)
            self._alone = _heads(list(_trees(history, space).values())) <= {self._head}

    def has(self, hash: str) -> bool:
        return self._alone or git.is_within(self._root, [hash], [self._head])
