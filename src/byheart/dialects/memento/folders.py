"""A memory folder, found as Memento finds it. Teammates may be writing to it with the original."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from byheart.api.pipeline import Api
from byheart.errors import InvalidInput
from byheart.model import fields, secrets
from byheart.model.rows import Record
from byheart.repo import checkout, editing, escapes, files, folders
from byheart.repo.editing import Content, Editor
from byheart.repo.entries import Document, Entry
from byheart.repo.files import BadFile, FileTransaction, Problem
from byheart.repo.folders import Folder

CONFIG = ".memento.toml"
STANDARD = {
    "decision": ("DECISIONS.md", "dec"),
    "contract": ("CONTRACTS.md", "con"),
    "task": ("TASKS.md", "task"),
    "log": ("SESSION_LOG.md", "log"),
    "evaluation": ("EVALUATION.md", "ev"),
}
"""The file and the prefix of each standard type."""

T = TypeVar("T")
_MARKER = re.compile(r"<!--\s*id\s*:\s*(\S{1,200}?)\s*-->", re.I)


class Note(Struct, kw_only=True):
    """An entry's parts, made fit for a file. None keeps a part, and an empty value removes it."""

    title: str | None = None
    body: str | None = None
    status: str | None = None
    tags: list[str] | None = None

    def __post_init__(self) -> None:
        self.title = self.title and _one_line(self.title)
        self.status = self.status and _one_line(self.status)
        self.tags = self.tags and [_one_line(tag) for tag in self.tags]
        self.body = self.body and re.sub(r"\r\n?", "\n", self.body).lstrip("\n").rstrip()

    def validate(self, shown: Iterable[str], kind: str = "fact") -> None:
        """The same limits, and the same refusal of secrets, as for any memory. And no mask."""
        title, status, tags = self.title or "", self.status or "", self.tags or []
        fields.validate(
            Record(text=self.body or "-", title=title, status=status, tags=tags, kind=kind)
        )
        secrets.refuse_masks("\n".join([title, status, *tags, self.body or ""]), shown)

    def content(self) -> Content:
        values = {} if self.status is None else {"status": escapes.value(self.status)}
        values |= {} if self.tags is None else {"tags": escapes.items(self.tags)}
        return Content(self.title, values, self.body)


def _one_line(text: str) -> str:
    return " ".join(filter(None, map(str.strip, text.splitlines())))


def kind_of(type: str) -> str:
    """One word that is safe in a file name and in an id. Empty if nothing of it is."""
    word = re.sub(r"[^\w-]+", "_", type.lower())[:40].strip("_-")
    return word[:-1] if word.endswith("s") and word[:-1] in STANDARD else word


def file_of(kind: str) -> str:
    return STANDARD[kind][0] if kind in STANDARD else f"{kind_of(kind).upper()}S.md"


def next_id(kind: str, taken: Iterable[str]) -> str:
    prefix = STANDARD[kind][1] if kind in STANDARD else kind[:3]
    numbered = (re.fullmatch(rf"{re.escape(prefix)}-([0-9]{{1,50}})", id) for id in taken)
    return f"{prefix}-{max((int(found[1]) for found in numbered if found), default=0) + 1:03}"


def searched(title: str, status: str, tags: list[str], body: str) -> str:
    return " ".join([title, status, *tags, body]).lower()


def find(api: Api) -> Folder | None:
    """It need not be in a git repository. None for a caller with no part in this machine's disk."""
    if (start := api.caller.folder) is None:
        return None
    if named := api.caller.project:
        if (project := api.project()) and project.checkout:
            start = project.start or project.checkout.root
        elif not project:
            start /= os.path.expanduser(named)
    start = Path(os.path.realpath(start))
    if chosen := os.environ.get("MEMENTO_ROOT", "").strip():
        return Folder(Path(os.path.realpath(start / os.path.expanduser(chosen))), ".")
    for place in (start, *start.parents):
        for config in (place / CONFIG, place / folders.CONFIG):
            if os.path.lexists(config):
                return _inside(place, _memory_dir(config), config)
    return _inside(start, folders.DEFAULT, start / folders.DEFAULT)


def _memory_dir(config: Path) -> str:
    try:
        text = files.read(_project_root(config.parent), str(config)).text
        value = tomllib.loads(text).get("memory_dir", folders.DEFAULT)
    except files.BadFile as error:
        raise InvalidInput(f"cannot read {config}: {error.problem.message}") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"cannot read {config}: {error}") from error
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise InvalidInput(f"{config}: memory_dir must be a non-empty string")
    return value.replace("\\", "/")


def _project_root(place: Path) -> Path:
    found = checkout.find(place)
    return found.root if found else place


def _inside(place: Path, name: str, origin: Path) -> Folder:
    """A file in a stranger's repository must not choose where on this disk to write."""
    root = _project_root(place)
    if real := files.inside(root, place / name):
        return Folder(root, real.relative_to(root).as_posix())
    raise InvalidInput(
        f"{origin}: the memory folder is outside the project.",
        "Keep it inside, or set MEMENTO_ROOT to it.",
    )


def _names(folder: Folder) -> list[str]:
    try:
        found = os.listdir(folder.path)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise BadFile(folder.name, 1, f"Cannot read it: {error.strerror}.") from error
    return sorted(name for name in found if name.endswith(".md") and name.isprintable())


def _each(folder: Folder, read: Callable[[str], T]) -> tuple[dict[str, T], list[Problem]]:
    found, problems = {}, []
    for name in _names(folder):
        try:
            found[name] = read(name)
        except BadFile as error:
            problems.append(error.problem)
    return found, problems


def texts(folder: Folder) -> tuple[dict[str, str], list[Problem]]:
    """Each file that is not blank, and why others could not be read."""
    found, problems = _each(folder, lambda name: files.read(folder.root, folder.file(name)).text)
    return {name: _plain(text) for name, text in found.items() if text.strip()}, problems


def _plain(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).strip("\n")


def documents(folder: Folder) -> tuple[dict[str, Document], list[Problem]]:
    return _each(folder, lambda name: editing.read(folder, name))


def raw(document: Document, entry: Entry) -> str:
    return _plain(document.raw(entry))


def holds(entry: Entry, words: str) -> bool:
    """An entry that was forgotten or replaced holds nothing."""
    state, successor, status, tags = (
        field.value if (field := entry.fields.get(key)) else ""
        for key in ("state", "superseded-by", "status", "tags")
    )
    if successor or state.lower() in ("archived", "superseded"):
        return False
    parts = entry.title, escapes.restore(status), escapes.restore_items(tags), entry.body
    return words in searched(*parts)


def append(folder: Folder, kind: str, note: Note) -> str:
    """Returns the new id."""
    with FileTransaction() as transaction:
        editor = Editor(transaction, folder, file_of(kind))
        editor.append(id := next_id(kind, _ids(folder)), note.content())
        transaction.apply()
        for name, _ in STANDARD.values():
            # Never over a file that a writer with no lock has just made.
            with suppress(OSError):
                (folder.path / name).touch(exist_ok=False)
    return id


def _ids(folder: Folder) -> Iterator[str]:
    """Those of a file in another encoding count too: it will be mended one day."""
    for name in _names(folder):
        text = ""
        try:
            text = files.read(folder.root, folder.file(name)).text
        except BadFile:
            with suppress(OSError):
                if path := files.inside(folder.root, folder.path / name):
                    text = path.read_bytes().decode("latin-1")
        yield from _MARKER.findall(text)


def change(folder: Folder, name: str, seen: Entry, note: Note) -> bool:
    """False, with nothing changed, if the body to replace is no longer the one that was seen."""
    with FileTransaction() as transaction:
        editor = Editor(transaction, folder, name)
        entry = editor.document.find(seen.id)
        if not entry or (note.body is not None and entry.body not in (seen.body, note.body)):
            return False
        editor.change(entry, note.content())
    return True
