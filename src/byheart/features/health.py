"""Checks of the store and its use, each with its fix. To add one, list it in `CHECKS`.

A hook shows the user nothing, so it leaves its failures in a log for one of these checks.
"""

import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from byheart.errors import ByheartError, StoreError
from byheart.features.hooks import briefing, failure_log
from byheart.features.sync import checks
from byheart.memory.call import Call
from byheart.memory.core import Core
from byheart.model.caller import Caller
from byheart.repo import checkout, git
from byheart.search.models.cache import NO_RUNTIME
from byheart.store.base import Busy
from byheart.times import Deadline

_NOT_CALLS = ("connect", "injected", "record_outcome")
"""What is counted without the agent's doing."""
_LISTER = "mcp-test-client"
"""The name under which `gemini mcp list` connects."""
_LOCK_SECONDS = 3.0
"""Longer than byheart's own writes hold the lock."""
_FEW_FAILURES = 3
"""A busy machine makes a hook give up now and then."""

_NETWORK = re.compile(
    r"nfs4?|cifs|smb(?:3|fs)|afpfs|webdav|davfs|9p|afs|ceph|lustre|gpfs|vboxsf"
    r"|fuse\.(?:sshfs|rclone|glusterfs|s3fs|gcsfuse|gvfsd-fuse)"
)
_SYNCED = re.compile(
    r"(?:Dropbox|OneDrive)(?: [-(].*)?|Google Drive|My Drive|iCloud ?Drive|Nextcloud|ownCloud"
)
_MARKERS = {".dropbox.cache": "Dropbox", ".stfolder": "Syncthing"}
_MOUNT = re.compile(r"(?m)^(?>.+? on (?=/))(/.*?) (?:type (\S+) \(|\((\w+)[,)])")
"""A line of `mount`, on Linux or on macOS."""


class Finding(Struct, frozen=True):
    subject: str
    check: str
    problem: str
    fix: str


def examine(core: Core, caller: Caller) -> list[Finding]:
    findings: list[Finding] = []
    try:
        for check in CHECKS:
            findings += check(core, caller)
    except ByheartError as error:  # the other checks would only repeat it
        name = "no-database" if core.settings.database else "damaged-store"
        name = "locked" if isinstance(error, Busy) else name
        findings.append(Finding("store", name, error.cause, error.fix))
    return findings


def _placed(core: Core, caller: Caller) -> Iterator[Finding]:
    if not core.settings.database and (where := _hazard(core.settings.home)):
        problem = f"{core.settings.home} is {where}, where SQLite can lose saves or be damaged."
        fix = (
            "Close your agents, move that folder to a local disk that is not synced, set "
            "BYHEART_HOME to it, and run `byheart setup`. Backups are safe in either place."
        )
        yield Finding("store", "shared-folder", problem, fix)


def _intact(core: Core, caller: Caller) -> Iterator[Finding]:
    refusal = _try_save(core, caller)  # first, since a lock can hold up reads too
    faults = [Finding("store", *fault) for fault in core.store.faults()]
    yield from faults
    if refusal and not any(fault.check == "read-only" for fault in faults):
        yield Finding("store", "read-only", refusal.cause, refusal.fix)


def _try_save(core: Core, caller: Caller) -> StoreError | None:
    """What the store answers to a write. Raises if it stays locked."""
    deadline = Deadline(_LOCK_SECONDS)
    while True:
        try:
            with caller.acting(), core.store.write(optional=True) as tx:
                tx.run("try_write")
            return None
        except Busy as error:
            if not deadline.pause(0.05):
                cause = f"{core.store.location} stays locked, so saves wait and then fail."
                raise Busy(cause, error.fix) from error
        except StoreError as error:
            return error


def _may_write(core: Core, caller: Caller) -> Iterator[Finding]:
    if caller.read_only:
        problem = "This key is read-only, so every save is refused."
        yield Finding("key", "read-only", problem, "Ask an admin for a key that may write.")


def _trusted(core: Core, caller: Caller) -> Iterator[Finding]:
    here = caller.folder and checkout.find(caller.folder)
    if refusal := here and git.refusal(here.root):
        yield Finding("git", "dubious-ownership", refusal.cause, refusal.fix)


def _models(core: Core, caller: Caller) -> Iterator[Finding]:
    mode, why = core.search.in_effect()
    if why == NO_RUNTIME:
        yield Finding("search", "no-model", "Search goes by keywords alone.", NO_RUNTIME)
    elif mode != core.settings.search:
        problem = (
            f"A model is missing or damaged, so search runs as `{mode}` and not as "
            f"`{core.settings.search}`."
        )
        yield Finding("search", "no-model", problem, "Run `byheart models pull`.")


def _backlog(core: Core, caller: Caller) -> Iterator[Finding]:
    if core.settings.search != "keyword" and (count := sum(core.search.backlog().values())):
        problem = f"The backlog of embeddings is {count:,}. Only keywords find those passages."
        yield Finding("search", "backlog", problem, "Run `byheart models pull`.")


def _moving(core: Core, caller: Caller) -> Iterator[Finding]:
    if core.settings.search != "keyword" and (moving := core.search.index().moving()):
        problem = f"{moving} Passages left: {sum(core.search.unmoved().values()):,}."
        yield Finding("search", "changing-model", problem, "Run `byheart models pull`.")


def _idle_clients(core: Core, caller: Caller) -> Iterator[Finding]:
    for client, events in core.activity.by_client(caller).items():
        if client != _LISTER and events.get("connect") and not events.keys() - set(_NOT_CALLS):
            yield Finding(
                client,
                "never-called",
                "It connected, but never called a tool that saves or reads memories.",
                "Tell it to remember something. If it does not, check that byheart's tools are "
                "switched on in the client, and that it has the rules.",
            )


def _failing_hooks(core: Core, caller: Caller) -> Iterator[Finding]:
    if len(lines := failure_log.last_day(core.settings.home)) >= _FEW_FAILURES:
        problem = f"{len(lines):,} hook calls failed in the last day. The last: {lines[-1]}"
        path = failure_log.location(core.settings.home)
        fix = f"The causes are in {path}. Delete it when mended."
        yield Finding("hooks", "hooks-failing", problem, fix)


def _too_many_rules(core: Core, caller: Caller) -> Iterator[Finding]:
    if count := briefing.overflow(Call(core, caller)).total:
        yield Finding(
            "hooks",
            "too-many-rules",
            f"The pins and preferences do not all fit in the briefing's {briefing.LENGTH:,} "
            f"characters. Left out: {count:,}.",
            "Open Review in `byheart ui`, which lists them, and shorten, unpin or archive some.",
        )


def _syncing(core: Core, caller: Caller) -> Iterator[Finding]:
    return (Finding("sync", *fault) for fault in checks.faults(Call(core, caller)))


def _learning(core: Core, caller: Caller) -> Iterator[Finding]:
    from byheart.features.history import browsing

    return (Finding("history", *fault) for fault in browsing.faults(Call(core, caller)))


CHECKS: tuple[Callable[[Core, Caller], Iterator[Finding]], ...] = (
    _placed,
    _intact,
    _may_write,
    _trusted,
    _models,
    _backlog,
    _moving,
    _idle_clients,
    _failing_hooks,
    _syncing,
    _too_many_rules,
    _learning,
)


def _hazard(folder: Path) -> str | None:
    """How other machines share the folder, if that can be told, as words to follow "is"."""
    folder = folder.resolve()
    if kind := _network(folder):
        return f"on a network drive ({kind})"
    for path in (folder, *folder.parents):
        if _SYNCED.fullmatch(path.name) or path.match("Library/CloudStorage/*"):
            return f"in a synced folder ({path.name})"
        if path.match("Library/Mobile Documents"):
            return "in a synced folder (iCloud)"
        for marker, service in _MARKERS.items():
            if os.path.exists(path / marker):
                return f"in a synced folder ({service})"
    return None


def _network(folder: Path) -> str | None:
    if sys.platform == "win32":  # resolving has turned a mapped drive into its share
        return folder.drive if folder.drive.startswith("\\\\") else None
    import subprocess

    try:
        listing = subprocess.run(["mount"], capture_output=True, timeout=5).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    kinds = {Path(at): linux or mac for at, linux, mac in _MOUNT.findall(os.fsdecode(listing))}
    kind = next((kinds[path] for path in (folder, *folder.parents) if path in kinds), "")
    return kind if _NETWORK.fullmatch(kind) else None
