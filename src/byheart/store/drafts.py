"""Unfinished copies of the store, which an erase must find after their process was killed.

A draft is a folder beside the place where its file is wanted. A note in byheart's home says where
that is, and is locked for as long as the draft is in use.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_WITHOUT_NOTES = ("restoring-*", "backups/backing-up-*", "backups/*.????????.part*")
"""The drafts of the first release."""


@contextmanager
def folder(parent: Path, home: Path | None) -> Iterator[Path]:
    """An empty, private folder in `parent`, which is removed at the end."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    name = f"byheart-draft-{os.urandom(6).hex()}"
    with ExitStack() as stack:
        if home:
            with suppress(OSError):  # a full disk must not prevent a backup to another one
                home.mkdir(mode=0o700, parents=True, exist_ok=True)
                stack.enter_context(_locked(note := home / f"{name}.note"))
                stack.callback(note.unlink, missing_ok=True)
                note.write_bytes(os.fsencode(parent.absolute()))
        (draft := parent / name).mkdir(mode=0o700)
        stack.callback(_remove, draft)
        yield draft


def remove_abandoned(home: Path) -> bool:
    """False if a draft stays, because it is in use or cannot be deleted."""
    clean = True
    for path in (
        path for glob in ("byheart-draft-*.note", *_WITHOUT_NOTES) for path in home.glob(glob)
    ):
        try:
            if path.suffix == ".note":
                with _locked(path), suppress(FileNotFoundError):
                    _remove(Path(os.fsdecode(path.read_bytes()), path.stem))
                    path.unlink()
            else:
                _remove(path)
        except OSError:  # which filelock's Timeout is
            clean = False
    return clean


@contextmanager
def _locked(note: Path) -> Iterator[None]:
    from filelock import FileLock

    with FileLock(path := note.with_suffix(".lock"), blocking=False):
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


def _remove(path: Path) -> None:
    import shutil  # it loads the compression libraries

    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
