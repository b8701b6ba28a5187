"""Which memories a conversation already holds. It keeps ids, and no text.

Each is a file. Creating one is atomic, so of two hooks that fire at once only one sends a
memory, and neither waits for the store's lock.
"""

import os
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from byheart.model import agent_rules
from byheart.model.rows import Record

_KEPT_SECONDS = 14 * 86_400
_HELD = "held-"
_LONG = "x"
"""Starts the stand-in for an id that is too long for a file's name. The file holds that id."""
COMPACTED = "compacted"
REMOTE = "r"
"""Ends the edition of a memory that is on the team server."""


def edition(memory: Record) -> str:
    """Changes with the text, and is too short to reveal it."""
    return f"{memory.digest & 0xFFFF:04x}{REMOTE * memory.remote}"


class Conversation:
    def __init__(
        self,
        home: Path,
        session: str | None,
        began: float,
        tools: agent_rules.Tools = agent_rules.NATIVE,
    ) -> None:
        """With no `session` it holds nothing. `began` is when this hook started."""
        self.tools = tools
        self.sent: list[tuple[str, str]] = []
        """What this hook sends: each id, with its reason."""
        self.project: list[str] = []
        """Its keys in the log of what was sent, once this hook has had to find it."""
        self._root, self.began = home / "conversations", began
        self._session, self._folder = session, None
        self._changes: list[tuple[str, bool]] = []
        """Each mark that this hook has changed, and whether it was there before."""
        if session:
            plain = "".join(c for c in session if c.isascii() and c.isalnum())[:64]
            self._folder = self._root / f"{plain}-{zlib.crc32(session.encode()):08x}"

    def subagent(self, id: str) -> "Conversation":
        """It reads nothing that its parent was sent, and so is a conversation of its own."""
        session = self._session and f"{self._session}/{id}"
        return Conversation(self._root.parent, session, self.began, self.tools)

    def mark(self, name: str, content: str = "") -> bool:
        """False if the mark was there already."""
        if self._folder is None:
            return True
        try:
            self._root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / name).open("xb") as file:
                file.write(content.encode())
        except FileExistsError:
            return False
        except OSError:  # in a read-only home it holds nothing, as with no session
            return True
        self._changes.append((name, False))
        return True

    @staticmethod
    def key(name: str, text: str) -> str:
        """A mark's name that stands for a text, and is too short to reveal it."""
        return f"{name}-{zlib.crc32(text.encode(errors='replace')):08x}"

    def content(self, name: str) -> str:
        with suppress(OSError):
            return (self._folder / name).read_bytes().decode() if self._folder else ""
        return ""

    def unmark(self, name: str) -> bool:
        """False if there was no such mark."""
        with suppress(OSError):
            if self._folder:
                (self._folder / name).unlink()
                self._changes.append((name, True))
                return True
        return False

    def undo(self) -> None:
        """Put the marks back as they were, since what this hook said never arrived."""
        for name, was_there in self._changes[::-1]:
            (self.mark if was_there else self.unmark)(name)

    def marks(self) -> list[str]:
        with suppress(OSError):
            return sorted(os.listdir(self._folder)) if self._folder else []
        return []

    def note(self, moment: str | None, *, emptied: bool, saved: bool) -> None:
        """Record what an event says of the conversation. `emptied`: it has lost its context."""
        if moment == "compact" or emptied:
            self.forget_all()
        if moment == "start":
            self.sweep_others()
        if saved:
            self.mark("saved")

    def take(self, memory: Record, reason: str = "") -> bool:
        """False if the conversation holds this memory, as it now reads, already.

        `byheart why` shows the `reason`: a few words, and none from a prompt or a tool's output.
        There is none for a memory that the agent came by itself.
        """
        name = _name(memory.id, edition(memory))
        new = self.mark(name, memory.id if name.startswith(_HELD + _LONG) else "")
        if new and reason:
            self.explain(memory.id, reason)
        return new

    def explain(self, id: str, reason: str) -> None:
        """Tell `byheart why` of something that is sent without `take`. It need not be a memory."""
        self.sent.append((id, reason))

    def drop(self, id: str, edition: str) -> bool:
        return self.unmark(_name(id, edition))

    def held(self) -> list[tuple[str, str]]:
        """Each id, with the edition that was sent."""
        found = []
        for name in (name for name in self.marks() if name.startswith(_HELD)):
            _, key, edition = name.split("-")
            with suppress(OSError, ValueError):  # a twin of this hook is writing or removing it
                assert self._folder
                long = key.startswith(_LONG)
                id = (self._folder / name).read_bytes() if long else bytes.fromhex(key)
                found += [(id.decode(), edition)] * bool(id)
        return found

    def forget_all(self) -> None:
        """After compaction. What a twin of this hook has sent meanwhile still counts."""
        for name in self.marks():
            with suppress(OSError):
                assert self._folder
                if name.startswith(_HELD) and (self._folder / name).stat().st_mtime < self.began:
                    self.unmark(name)
        self.mark(COMPACTED)

    def sweep_others(self) -> None:
        """Drop the records of conversations that have long been idle."""
        with suppress(OSError), os.scandir(self._root) as folders:
            for folder in folders:
                if folder.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    for name in os.listdir(folder):
                        os.unlink(os.path.join(folder, name))
                    os.rmdir(folder)


class HookEvent(Struct):
    conversation: Conversation
    moment: str
    """start, prompt, command (before a shell command runs) or tool (after any tool)."""
    prompt: str = ""
    """What a person typed, and nothing that the client added."""
    paths: Sequence[str] = ()
    seen: Sequence[str] = ()
    """Ids of the memories that the agent saved or recalled itself."""
    command: str = ""
    """The shell command, if the tool runs one."""
    failed: bool = False
    error: str = ""
    """What a failed command printed: of a long output, its two ends."""
    subagent: bool = False
    """A subagent's conversation is its own, and begins with a start like any other."""


def _name(id: str, edition: str) -> str:
    data = id.encode()
    key = data.hex() if len(data) <= 100 else f"{_LONG}{data[:50].hex()}{zlib.crc32(data):08x}"
    return f"{_HELD}{key}-{edition}"
