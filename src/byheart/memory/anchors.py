"""Code anchors: the paths that a memory is about, and whether they have changed since."""

import posixpath
import re
from collections.abc import Sequence

from byheart.access import projects
from byheart.access.projects import Project
from byheart.model.caller import Caller
from byheart.model.rows import Space, Stored
from byheart.repo import git
from byheart.repo.code import Code
from byheart.store import memories
from byheart.store.base import Transaction

_PROJECT = ""
"""Among a memory's anchors: the project that they are in, if the memory belongs to none."""
_MOST_NAMED = 10


def code_of(project: Project | None) -> Code | None:
    return Code(project.checkout.root) if project and project.checkout else None


def fingerprint_files(
    project: Project | None, files: Sequence[str]
) -> tuple[list[str], dict[str, str]]:
    """The files as paths from the top of the repository, and what each of them holds now."""
    if not files or not project or not (code := code_of(project)):
        return list(files), {}
    paths = list(dict.fromkeys(code.normalise(file, project.start) for file in files))
    return paths, {path: now for path in paths if (now := code.fingerprint(path))}


def placed(
    tx: Transaction, caller: Caller, project: Project | None, scope: str, anchors: dict[str, str]
) -> dict[str, str]:
    """The same path is another file in another project, so a wider scope notes which is meant."""
    if not project or not anchors or scope in ("project", "repo"):
        return anchors
    return anchors | {_PROJECT: projects.register(tx, caller, project).id or ""}


def home(space: Space, anchors: dict[str, str]) -> str | None:
    """The id of the project that the anchors are in."""
    return space.project or anchors.get(_PROJECT)


def inspect(code: Code, memory: Stored) -> tuple[list[str], list[str]]:
    """Its files under their present names, and those of them that have changed or gone."""
    files, stale = [], []
    for anchor in memory.files:
        confirmed = memory.anchors.get(anchor)
        files.append(code.follow(anchor, confirmed))
        if confirmed and code.fingerprint(files[-1]) != confirmed:
            stale.append(files[-1])
    return files, stale


def named_in(query: str) -> list[str]:
    """The words of a query that may be paths."""
    words = (word.rstrip(".:?!") for word in re.split(r"[\s\"'`,;()<>]+", query))
    paths = (re.sub(r"(:\d+){1,9}$", "", word) for word in words if re.search(r"[/\\]|\.\w", word))
    return [path for path in dict.fromkeys(paths) if 1 < len(path) < 1000][:_MOST_NAMED]


def find(
    tx: Transaction, project: Project | None, spaces: Sequence[Space], named: Sequence[str]
) -> list[int]:
    """The `seq` of the memories anchored at these paths, in any state, newest first."""
    code, here = code_of(project), (None, project and project.id)
    start = project.start if project else None
    wanted = [code.normalise(path, start) if code else path for path in named]
    rows = memories.anchored(tx, spaces)
    former = _former_names(code, wanted, rows) if code else set()
    return [
        seq
        for seq, files, anchors in rows
        if anchors.get(_PROJECT) in here
        and any(file in former or any(covers(file, path) for path in wanted) for file in files)
    ]


def covers(anchor: str, named: str) -> bool:
    anchor = posixpath.normpath(anchor)
    return (
        anchor == named
        or anchor.startswith((f"{named}#", f"{named}/"))
        or named.startswith((f"{anchor}#", f"{anchor}/"))
    )


def _former_names(
    code: Code, wanted: Sequence[str], rows: Sequence[tuple[int, list[str], dict[str, str]]]
) -> set[str]:
    """The anchors whose file has since become one of the wanted ones."""
    paths = [path for path, _ in map(code.split, wanted) if code.fingerprint(path)]
    if not paths:
        return set()
    hashes = {(file, str(hash)) for _, _, anchors in rows for file, hash in anchors.items() if file}
    missing = [(file, hash) for file, hash in hashes if not code.exists(code.split(file)[0])]
    if not missing:
        return set()
    # Asking git about each missing file would be slow, so ask about the few that are wanted.
    earlier = {name for path in paths for name in git.former_names(code.root, path)}
    found = set()
    for anchor, confirmed in missing:
        old, symbol = code.split(anchor)
        likely = old in earlier or any(code.fingerprint(p + symbol) == confirmed for p in paths)
        if likely and code.split(code.follow(anchor, confirmed))[0] in paths:
            found.add(anchor)
    return found
