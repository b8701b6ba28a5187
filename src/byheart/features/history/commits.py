"""Keeps a project's episodes equal to the commits that its working trees have."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from byheart.features.history.pace import Pace
from byheart.history_index.history import History
from byheart.model.rows import Space
from byheart.repo import git
from byheart.repo.checkout import Checkout
from byheart.store import episodes
from byheart.store.base import Transaction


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
    """With no head there is nothing to read, and since git may have failed, nothing to delete."""
    head, tree = git.head(checkout.root), _trees(history, space).get(str(checkout.root))
    return tree is not None and (not head or tree == _Tree(head, head, checkout.shallow()))


def catch_up(history: History, space: Space, checkout: Checkout, pace: Pace) -> bool:
    """The oldest first, so that the newest get their vectors first. False if git could not tell."""
    if is_current(history, space, checkout):
        return True
    from byheart.features.history import messages

    root, trees, deadline = checkout.root, _trees(history, space), pace.deadline()
    head, shallow, before = git.head(root), checkout.shallow(), trees.get(str(root), _Tree())
    whole = [tree.read for tree in trees.values() if tree.shallow == shallow]
    if (hashes := git.ancestors(root, [head], whole, pace.for_git) if head else []) is None:
        return False
    with history.store.read() as tx:
        stored = _stored(tx, space)
    hashes = [hash for hash in reversed(hashes) if hash not in stored]
    for start in range(0, len(hashes), pace.batch):
        if start and deadline.left() < 0:
            return True
        if (found := git.messages(root, hashes[start : start + pace.batch], pace.for_git)) is None:
            return False
        read = [messages.episode(commit, is_first=commit.hash in shallow) for commit in found]
        with history.writer(space, optional=pace.hurried) as writer:
            writer.put([episode for episode in read if episode])
            writer.checkpoint("commit", str(root), _Tree(before.read, head, before.shallow))
        pace.progress("Reading commits", start + len(found), len(hashes))
    with history.writer(space, optional=pace.hurried) as writer:
        # Read again, since another working tree may have been learned meanwhile.
        trees = episodes.checkpoints(writer.tx, space.id, "commit", _Tree)
        removed = {path: trees.pop(path) for path in list(trees) if _is_removed(path)}
        trees[str(root)] = _Tree(head, head, shallow)
        left = _heads([before, *removed.values()])
        if (gone := _gone(writer.tx, space, root, left, trees, pace)) is None:
            return False
        writer.remove_commits(gone)
        writer.drop_checkpoints("commit", removed)
        writer.checkpoint("commit", str(root), trees[str(root)])
    return True


def _is_removed(path: str) -> bool:
    return not os.path.exists(f"{path}/.git")


def _stored(tx: Transaction, space: Space) -> set[str]:
    return {hash for (hash,) in tx.all("commit_hashes", space=space.id)}


def _gone(
    tx: Transaction, space: Space, root: Path, left: set[str], trees: dict[str, _Tree], pace: Pace
) -> Iterable[str] | None:
    """The commits of the heads that were left, which no working tree has now."""
    if not left:
        return ()
    heads = _heads(list(trees.values()))
    if (gone := git.ancestors(root, left, heads, pace.for_git, strict=True)) is not None:
        return gone
    # Git has dropped one of those heads, or it is another clone's.
    stored = _stored(tx, space)
    for path, tree in trees.items():
        if (held := git.ancestors(Path(path), _heads([tree]), (), pace.for_git)) is None:
            return None
        stored.difference_update(held)
    return stored


class Branch:
    """Tells the commits of this working tree from those that only others have, or it once had."""

    def __init__(self, history: History, space: Space, root: Path) -> None:
        self._root, self._head, self._alone = root, "", True
        with suppress(git.Refused):  # which `status` reports. What was learned still serves.
            self._head = git.head(root)
            self._alone = _heads(list(_trees(history, space).values())) <= {self._head}

    def has(self, hash: str) -> bool:
        return self._alone or git.is_ancestor(self._root, hash, self._head)
