"""Who is calling. One person on a laptop is the only member of an organisation."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path

from msgspec import Struct

from byheart.errors import InvalidInput

Identity = tuple[str, str]
"""An organisation and one of its members."""

LOCAL: Identity = ("local", "me")
"""One person on a laptop. It holds wherever no other identity is set."""

current_identity: ContextVar[Identity | None] = ContextVar("byheart_identity", default=LOCAL)

LOCAL_ORG, LOCAL_MEMBER = LOCAL

_ANNOUNCERS = ("CLAUDE", "GEMINI", "DEVIN", "CURSOR")


@contextmanager
def acting_as(identity: Identity | None) -> Iterator[None]:
    """None is the server itself: for checking credentials, and for work on behalf of no one."""
    token = current_identity.set(identity)
    try:
        yield
    finally:
        current_identity.reset(token)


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

    @property
    def in_team(self) -> bool:
        """Whether this is a member on a team server, and not the user of a laptop."""
        return self.org != LOCAL_ORG

    @property
    def owns_machine(self) -> bool:
        """Whether this is the user of this machine: no team's member, and no application's user."""
        return (self.org, self.member) == LOCAL

    @property
    def is_end_user(self) -> bool:
        """Whether this is one of an application's users."""
        return not self.in_team and not self.owns_machine

    @property
    def full_name(self) -> str:
        return f"{self.org}/{self.member}"

    @property
    def as_owner(self) -> dict[str, str]:
        """The columns that make a row this caller's."""
        return {"org": self.org, "owner": self.member}

    def end_user(self, name: str) -> "Caller":
        """One user of this caller's application. The store has only a hash of the name."""
        from hashlib import blake2b

        if not isinstance(name, str) or not name.strip() or not self.owns_machine:
            fix = "Give a text that names the user, to the memory that `byheart.open` returned."
            raise InvalidInput("`for_user` has no user to be for.", fix, argument="name")
        digest = blake2b(name.encode(errors="surrogatepass"), digest_size=16).hexdigest()
        return Caller(member=f"user:{digest}", session=self.session, client=self.client)

    def acting(self) -> AbstractContextManager[None]:
        """Every use of the store for this caller belongs inside this."""
        return acting_as((self.org, self.member))


def announced_folder(variables: Mapping[str, str] = os.environ) -> str | None:
    """The project's folder, if a client has put it in a variable."""
    values = (variables.get(f"{client}_PROJECT_DIR") for client in _ANNOUNCERS)
    # With no folder open, a client may pass `${workspaceFolder}` on as it is.
    found = next((value for value in values if value and not value.startswith("${")), None)
    return found and os.path.expanduser(found)


def local_caller(
    client: str | None, project: str | None = None, session: str | None = None
) -> Caller:
    """The user of this machine, placed by the client's variables or the working directory."""
    try:
        folder = os.path.abspath(announced_folder() or ".")
    except OSError:  # the working directory was deleted
        folder = os.path.abspath(os.sep)
    return Caller(
        project=project,
        folder=Path(folder),
        session=session or os.environ.get("CLAUDE_CODE_SESSION_ID") or None,
        client=client,
    )
