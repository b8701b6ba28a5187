"""Who is calling. One person on a laptop is the only member of an organisation."""

import math
import os
import time
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from byheart.store import identity

LOCAL_ORG, LOCAL_MEMBER = identity.LOCAL


class Haste:
    """How much one read does about changed memory files, before it answers from the index."""

    def __init__(
        self, retries: int = 4, seconds: float = math.inf, largest_file: int | None = None
    ) -> None:
        self._retries, self._seconds, self.largest_file = retries, seconds, largest_file
        self._end, self._latest = math.inf, time.monotonic() + 2 * seconds
        self.left_unread = False

    @classmethod
    def of_hook(cls) -> "Haste":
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


class Caller(Struct, frozen=True, kw_only=True):
    org: str = LOCAL_ORG
    member: str = LOCAL_MEMBER
    project: str | None = None
    """A path or a name that the user gave. It wins over `folder`."""
    folder: Path | None = None
    """Where the caller works. None for a caller who has no part in this machine's disk."""
    session: str | None = None
    client: str | None = None
    read_only: bool = False
    shared_only: bool = False
    """Recall leaves out their private memories, which they keep on their own machine."""
    admin: bool = False
    person: bool = False
    """Signed in to a browser. No key or token, and so no agent, ever is."""
    haste: Haste | None = None
    """For one call that only reads. With none, the call waits until every file is indexed."""

    @property
    def in_team(self) -> bool:
        """Whether this is a member on a team server, and not the user of a laptop."""
        return self.org != LOCAL_ORG

    @property
    def full_name(self) -> str:
        return f"{self.org}/{self.member}"

    def reading(self) -> "Caller":
        """For one call that changes nothing, and so need not wait for a locked store."""
        return self if self.haste else replace(self, haste=Haste())

    def acting(self) -> AbstractContextManager[None]:
        """Every use of the store for this caller belongs inside this."""
        return identity.acting_as((self.org, self.member))


def local_caller(
    client: str | None, project: str | None = None, session: str | None = None
) -> Caller:
    """The user of this machine, placed by the client's variables or the working directory."""
    variables = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "DEVIN_PROJECT_DIR")
    folder = next(filter(None, map(os.environ.get, variables)), None)
    try:
        folder = os.path.abspath(os.path.expanduser(folder or "."))
    except OSError:  # the working directory was deleted
        folder = os.path.abspath(os.sep)
    return Caller(
        project=project,
        folder=Path(folder),
        session=session or os.environ.get("CLAUDE_CODE_SESSION_ID") or None,
        client=client,
    )
