"""What only git itself can tell. It only reads, and gives nothing where git is missing or slow.

Where git distrusts the repository, every function raises `Refused`.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from byheart.errors import InvalidInput
from byheart.quoting import visible

_SECONDS = 10
# Git sets these for its hooks, and they would point at another repository or index.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_OPTIONS = (
    *("--no-optional-locks", "--literal-pathspecs"),
    *("-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "-c", "log.follow=false"),
)


class Refused(InvalidInput):
    """A repository's config can run commands, so only its user may tell git to trust it."""

    def __init__(self, root: Path) -> None:
        import shlex

        folder = visible(shlex.quote(root.as_posix()))
        super().__init__(
            "Git refuses to read this repository, since another user owns it (dubious ownership).",
            f"If you trust it, run `git config --global --add safe.directory {folder}`.",
        )


class Commit(Struct, frozen=True):
    hash: str
    seconds: int
    author: str
    subject: str
    path: str
    """What the file was called then."""


class Message(Struct, gc=False):
    """A commit as its author described it."""

    hash: str
    seconds: int
    author: str
    email: str
    text: str
    files: list[str]


def _run(root: Path, *arguments: str, given: bytes = b"") -> bytes:
    return _call(root, arguments, given, _SECONDS)[0]


def _call(root: Path, arguments: Sequence[str], given: bytes, seconds: float) -> tuple[bytes, bool]:
    """What git printed, and whether that is all that was asked for."""
    import subprocess

    env = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    env["GIT_NO_LAZY_FETCH"] = "1"  # a partial clone would ask its remote for what it lacks
    try:
        command = ["git", "-C", str(root), *_OPTIONS, *arguments]
        done = subprocess.run(command, input=given, capture_output=True, env=env, timeout=seconds)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return b"", False
    if done.returncode and b"safe.directory" in done.stderr:  # which no language translates
        raise Refused(root)
    return done.stdout, done.returncode == 0


def refusal(root: Path) -> Refused | None:
    try:
        _run(root, "rev-parse", "--git-dir")
    except Refused as error:
        return error
    return None


def _names(root: Path, *arguments: str) -> list[str]:
    return [name for name in _run(root, *arguments).decode(errors="replace").split("\0") if name]


def real_url(root: Path, url: str) -> str:
    """After `insteadOf`. The remote is not contacted."""
    return _run(root, "ls-remote", "--get-url", "--", url).decode(errors="replace").strip()


def uncommitted(root: Path, folder: str) -> list[str]:
    """The files in the folder that are new, changed, deleted or ignored."""
    options = ("--porcelain", "-z", "--untracked-files=all", "--ignored", "--no-renames")
    return [line[3:] for line in _names(root, "status", *options, "--", folder)]


def ever_committed(root: Path, paths: list[str]) -> set[str]:
    """Those of these files that some branch has, or had."""
    options = ("--all", "--format=", "--name-only", "--no-renames", "-z")
    return {name.strip("\n") for name in _names(root, "log", *options, "--", *paths)}


def tracked(root: Path) -> list[str]:
    return _names(root, "ls-files", "-z")


def is_tracked(root: Path, path: str) -> bool:
    return bool(_names(root, "ls-files", "-z", "--", path))


def ignored(root: Path, folder: str) -> list[str]:
    options = ("--others", "--ignored", "--exclude-standard")
    return _names(root, "ls-files", "-z", *options, "--", folder)


def untracked(root: Path) -> list[str]:
    return _names(root, "ls-files", "-z", "--others", "--exclude-standard")


def added(root: Path) -> list[str]:
    """The files that are staged as new."""
    return _names(root, "diff-index", "--cached", "--name-only", "--diff-filter=A", "-z", "HEAD")


def last_change(root: Path, path: str) -> str:
    """The last commit that changed the file, or nothing if this branch never had it."""
    return _run(root, "rev-list", "-1", "HEAD", "--", path).decode().strip()


def last_commit(root: Path, path: str, holding: str = "") -> tuple[str, str]:
    """The short hash and subject of the last commit to change the file, or to add or remove
    the text `holding` in it."""
    options = ("-1", "--no-textconv", "--format=%h %s", *([f"-S{holding}"] if holding else []))
    hash, _, subject = (
        _run(root, "log", *options, "--", path).decode(errors="replace").partition(" ")
    )
    return hash, subject.strip()


def blob(root: Path, name: str) -> bytes:
    """By its id, or as `HEAD:path`."""
    return b"" if name.startswith("-") else _run(root, "cat-file", "blob", name)


def renames(root: Path, commit: str | None = None) -> dict[str, str]:
    """New names by old ones: those of a commit, or with none the staged ones."""
    options = ("--name-status", "--diff-filter=R", "-M", "-z")
    if commit:
        names = _names(root, "diff-tree", "-r", "--no-commit-id", *options, commit)
    else:
        names = _names(root, "diff-index", "--cached", *options, "HEAD")
    return dict(zip(names[1::3], names[2::3], strict=False))


def former_names(root: Path, path: str) -> set[str]:
    committed = next((old for old, new in renames(root).items() if new == path), path)
    return {commit.path for commit in commits(root, committed, 200)}


def commits(root: Path, path: str, most: int) -> list[Commit]:
    """The commits that changed a file, under any name, newest first."""
    options = (f"-{most}", "--follow", "--name-only", "-z", "--format=%x01%H%x00%at%x00%an%x00%s")
    found = []
    for record in _run(root, "log", *options, "--", path).decode(errors="replace").split("\1")[1:]:
        hash, seconds, author, subject, name, *_ = *record.split("\0"), "", "", "", ""
        if seconds.isdigit():
            found.append(Commit(hash, int(seconds), author, subject, name.lstrip("\n") or path))
    return found


def contents(root: Path, versions: list[Commit]) -> Iterator[bytes]:
    """The file as each commit left it: empty where it was deleted."""
    asked = "".join(f"{commit.hash}:{commit.path}\n" for commit in versions)
    rest = _run(root, "cat-file", "--batch", given=asked.encode()) if versions else b""
    for _ in versions:
        head, _end, rest = rest.partition(b"\n")
        if (size := head.rpartition(b" ")[2]).isdigit():
            yield rest[: int(size)]
            rest = rest[int(size) + 1 :]
        else:
            yield b""


def head(root: Path) -> str:
    """Nothing before the first commit."""
    return _run(root, "rev-parse", "--verify", "--quiet", "HEAD").decode().strip()


def ancestors(
    root: Path,
    of: Iterable[str],
    but: Iterable[str] = (),
    seconds: float = _SECONDS,
    *,
    strict: bool = False,
) -> list[str] | None:
    """The commits that are no merges, newest first. None if git cannot tell, or not in time.

    Unless it is `strict`, a commit that git does not have is passed over.
    """
    command = ("rev-list", "--no-merges", *([] if strict else ["--ignore-missing"]), "--stdin")
    output, whole = _call(root, command, _range(of, but), seconds)
    return output.decode().split() if whole else None


def is_ancestor(root: Path, commit: str, head: str) -> bool:
    return _call(root, ("merge-base", "--is-ancestor", commit, head), b"", _SECONDS)[1]


def _range(of: Iterable[str], but: Iterable[str]) -> bytes:
    return "\n".join([*of, *(f"^{hash}" for hash in but if hash), ""]).encode()


def messages(root: Path, hashes: Sequence[str], seconds: float) -> list[Message] | None:
    """None if git cannot tell, or not in time."""
    # Neither a message nor a name holds a NUL, and no name starts with a slash.
    layout = "--format=%x00/%H%n%at%n%an%n%ae%n%B"
    options = ("--no-walk=unsorted", "--stdin", "--name-only", "--no-renames", "--root", "-z")
    command = ("log", *options, "--encoding=UTF-8", layout)
    output, whole = _call(root, command, _range(hashes, ()), seconds)
    if not whole:
        return None
    found = []
    for record in output.decode(errors="replace").split("\0/")[1:]:
        described, _, names = record.partition("\0")
        hash, at, author, email, text = described.split("\n", 4)
        files = list(filter(None, names.removeprefix("\n").split("\0")))
        found.append(Message(hash, int(at or 0), author, email, text, files))
    return found
