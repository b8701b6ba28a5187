"""Code anchors: the paths that a memory is about, and whether they have changed since."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from byheart.access import projects
from byheart.access.projects import Project
from byheart.model.caller import Caller
from byheart.model.rows import Space, Stored
from byheart.quoting import label
from byheart.records import Memory
from byheart.repo import git
from byheart.repo.code import Code
from byheart.store import memories
from byheart.store.base import Transaction

PROJECT = ""
"""Among a memory's anchors: the project that they are in, if the memory belongs to none."""
_MOST_NAMED = 10
_MOST_EXPLAINED = 2
_FORM = re.compile(r"[0-9a-z.]{1,64}")
ADVICE = (
    "If a stale memory still holds, confirm it: `revise` with its id alone. If not, `remember` "
    "what is true, with `replaces`."
)


def code_of(project: Project | None) -> Code | None:
    return Code(project.checkout.root) if project and project.checkout else None


def paths_of(project: Project | None, files: Sequence[str]) -> list[str]:
    """As paths from the top of the repository."""
    if not files or not project or not (code := code_of(project)):
        return list(files)
    return list(dict.fromkeys(code.normalise(file, project.start) for file in files))


def fingerprint_files(
    project: Project | None, files: Sequence[str], text: str
) -> tuple[list[str], dict[str, str]]:
    """The files as paths from the top of the repository, and what each of them holds now."""
    paths = paths_of(project, files)
    if not paths or not (code := code_of(project)):
        return paths, {}
    from byheart.memory import changes

    return paths, {path: now for path in paths if (now := changes.fingerprint(code, path, text))}


def missing(project: Project | None, paths: Sequence[str]) -> str | None:
    """A note on the anchors that point at nothing."""
    if not paths or not (code := code_of(project)):
        return None
    lost = [path for path in paths if "://" not in path and not code.exists(code.split(path)[0])]
    if not lost:
        return None
    named = ", ".join(label(path[:100]) for path in lost[:3]) + (" and more" * (len(lost) > 3))
    return f"No such file, so no change is noticed: {named}. `revise` corrects `files`."


def carried(files: Sequence[str], given: dict[str, Any] | None) -> dict[str, str]:
    """Of the fingerprints that a member's machine took, the well-formed ones of these files."""
    given = given or {}
    return {file: str(given[file]) for file in files if _FORM.fullmatch(str(given.get(file, "")))}


def placed(
    tx: Transaction, caller: Caller, project: Project | None, scope: str, anchors: dict[str, str]
) -> dict[str, str]:
    """The same path is another file in another project, so a wider scope notes which is meant."""
    if not project or not anchors or scope in ("project", "repo"):
        return anchors
    return anchors | {PROJECT: projects.register(tx, caller, project).id or ""}


def home(space: Space, anchors: dict[str, str]) -> str | None:
    """The id of the project that the anchors are in."""
    return space.project or anchors.get(PROJECT)


def present_names(code: Code, memory: Stored) -> list[str]:
    return [code.follow(file, _hash(memory.anchors.get(file))) for file in memory.files]


def _hash(fingerprint: object) -> str:
    return str(fingerprint or "").partition(".")[0]


def evidence(code: Code, memory: Stored, anchor: str, *, brief: bool = False) -> str | None:
    """What has changed there that touches the memory. `brief` spares the search for the commit."""
    if not (confirmed := str(memory.anchors.get(anchor) or "")):
        return None
    anchor = code.follow(anchor, _hash(confirmed))
    now = code.read(code.split(anchor)[0])
    blob = confirmed.split(".")[1:2]
    if blob == [now.blob] if now and blob else code.fingerprint(anchor) == confirmed:
        return None
    from byheart.memory import changes  # most calls meet no change

    try:
        return changes.evidence(code, anchor, confirmed, memory, brief)
    except git.Refused as refusal:
        return f"{label(anchor)} has changed or moved, and only git can tell how.\n{refusal}"


def is_stale(code: Code, memory: Stored) -> bool:
    return any(evidence(code, memory, file, brief=True) for file in memory.files)


def mark(code: Code, memory: Stored, shown: Memory, *, quick: bool = False) -> None:
    """Show its files under their present names, and which of them are stale, and why."""
    shown.files, shown.stale, reasons = present_names(code, memory), [], list[str]()
    for anchor, name in zip(memory.files, shown.files, strict=True):
        if reason := evidence(code, memory, anchor, brief=quick or len(reasons) >= _MOST_EXPLAINED):
            shown.stale.append(name)
            reasons.append(reason)
    shown.evidence = "\n".join(reasons[:_MOST_EXPLAINED]) or None


def advice(shown: Iterable[Memory]) -> str | None:
    return ADVICE if any(memory.stale for memory in shown) else None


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
    above = []
    if project and code and (parent := project.parent):  # whose paths start at its own top
        theirs = [s for s in spaces if s.project in [p.id for p in parent.with_parents()]]
        above = find(tx, parent, theirs, [str(code.root / path) for path in wanted])
        spaces = [space for space in spaces if space not in theirs]
    rows = memories.anchored(tx, spaces)
    former = set[str]()
    with suppress(git.Refused):
        former = _former_names(code, wanted, rows) if code else former
    return [
        seq
        for seq, files, anchors in rows
        if anchors.get(PROJECT) in here
        and any(file in former or any(covers(file, path) for path in wanted) for file in files)
    ] + above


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
    hashes = {
        (file, _hash(hash)) for _, _, anchors in rows for file, hash in anchors.items() if file
    }
    lost = [(file, hash) for file, hash in hashes if not code.exists(code.split(file)[0])]
    if not lost:
        return set()
    # Asking git about each missing file would be slow, so ask about the few that are wanted.
    earlier = {name for path in paths for name in git.former_names(code.root, path)}
    found = set()
    for anchor, confirmed in lost:
        old, symbol = code.split(anchor)
        likely = old in earlier or any(code.fingerprint(p + symbol) == confirmed for p in paths)
        if likely and code.split(code.follow(anchor, confirmed))[0] in paths:
            found.add(anchor)
    return found
