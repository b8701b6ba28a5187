"""Turns an entry into a memory, and a memory into what its entry says."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

import msgspec
from msgspec import Struct

from byheart import times
from byheart.errors import InvalidInput, SecretRefused
from byheart.formats import dates, items
from byheart.model import fields as model_fields
from byheart.model import limits, secrets
from byheart.model.rows import Stored
from byheart.quoting import label
from byheart.repo import editing, entries, escapes, headers, markup
from byheart.repo.editing import Content
from byheart.repo.entries import Document, Entry
from byheart.repo.files import BadFile, Problem
from byheart.repo.folders import Folder

_KINDS = (
    *("fact", "preference", "decision", "contract", "task", "error", "insight", "context"),
    *("evaluation", "log", "conversation", "summary"),
)
_YES_OR_NO = dict.fromkeys(("yes", "true", "1"), True) | dict.fromkeys(("no", "false", "0"), False)


def _paths(value: str) -> list[str]:
    return [path.strip("`") or path for path in escapes.restore_items(value)]


def _anchors(value: str) -> dict[str, str]:
    pairs = (item.rsplit("@", 1) for item in _paths(value))
    return dict(pairs)


def _state(value: str) -> str:
    return {state: state for state in ("active", "superseded", "archived")}[value.lower()]


def _share(value: str) -> float:
    if not 0 <= (number := float(value.replace(",", "."))) <= 1:
        raise ValueError
    return number


class _Line(Struct, frozen=True):
    """A header line: the memory's field, how to read and write it, and what it must hold."""

    field: str
    read: Callable[[str], Any] = escapes.restore
    write: Callable[[Any], str] = escapes.value
    form: str = ""


_LINES = {
    "status": _Line("status"),
    "tags": _Line("tags", escapes.restore_items, escapes.items),
    "kind": _Line("kind", lambda value: escapes.restore(value).lower()),
    "date": _Line("at", lambda value: dates.parse(value, "date"), times.iso, "as 2026-04-09"),
    "files": _Line("files", _paths, escapes.items),
    "anchors": _Line(
        "anchors",
        _anchors,
        lambda anchors: escapes.items([f"{path}@{hash}" for path, hash in anchors.items() if path]),
        "as PATH@HASH",
    ),
    "pinned": _Line(
        "pinned", lambda value: _YES_OR_NO[value.lower()], lambda _: "yes", "as yes or no"
    ),
    "state": _Line("state", _state, str, "as active, superseded or archived"),
    "superseded-by": _Line("superseded_by"),
    "confidence": _Line("confidence", _share, repr, "as a number from 0 to 1"),
    "importance": _Line("importance", _share, repr, "as a number from 0 to 1"),
    "metadata": _Line(
        "metadata",
        lambda value: msgspec.json.decode(escapes.restore(value), type=dict),
        lambda value: escapes.line(msgspec.json.encode(value).decode()),
        "as a JSON object",
    ),
}


def content(new: Stored, old: Stored | None = None) -> Content:
    """What differs from `old`, or with none the whole entry."""
    blank, fields = Stored(kind="", at=times.EARLIEST - 1), {}
    before = old or blank
    for key, line in _LINES.items():
        if (value := getattr(new, line.field)) != getattr(before, line.field):
            fields[key] = "" if value == getattr(blank, line.field) else line.write(value)
    title = new.title if new.title != before.title else None
    return Content(title, fields, new.text if new.text != before.text else None)


def file_name(memory: Stored) -> str:
    """One file for each memory, so that branches never add the same one."""
    kind = entries.slug(memory.kind, 32) or "fact"
    if re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", kind):  # no folder on Windows may have these
        kind += "-notes"
    words = "-".join(entries.slug(memory.title or memory.text).split("-")[:7])
    return f"{kind}/{words or 'memory'}-{entries.slug(memory.id)}.md"


Read = tuple[Entry, Stored]


def read(folder: Folder, name: str) -> tuple[list[Read], list[Problem]]:
    """The file's memories that may be served, and what is wrong. `at` is 0 if it gives none."""
    try:
        document = editing.read(folder, name)
    except BadFile as error:
        return [], [error.problem]
    found, faults = [], list(document.faults)
    for entry in document.entries:
        memory = to_memory(name, document, entry, faults)
        try:
            model_fields.validate(
                memory, id=entry.id, others=[document.title, memory.superseded_by]
            )
            secrets.refuse({"anchors": list(memory.anchors)})
            found.append((entry, memory))
        except SecretRefused:
            faults.append(secret_in(document.text, entry))
        except InvalidInput as error:
            reason = str(error) if memory.text else "The entry is empty. Fill it in, or remove it."
            faults.append((entry.line, reason))
    return found, [Problem(folder.file(name), line, message) for line, message in faults]


def secret_in(text: str, entry: Entry) -> tuple[int, str]:
    raw = escapes.restore(text[slice(*entry.span)])
    return next(secrets_in(raw, entry.line), (entry.line, _leak("a secret")))


def secrets_in(text: str, first: int = 1) -> Iterator[tuple[int, str]]:
    if not (kind := secrets.kind_in(text)):
        return
    lines = list(enumerate(re.split(r"\r\n?|\n", text), first))
    found = [(number, _leak(kind)) for number, line in lines if (kind := secrets.kind_in(line))]
    # A private key is one only across its lines.
    start = next((number for number, line in lines if "PRIVATE KEY" in line), first)
    yield from found or [(start, _leak(secrets.kind_in(text)))]


def _leak(kind: str | None) -> str:
    return f"This holds what looks like {kind}. Remove it, and change it if it was committed."


def to_memory(name: str, document: Document, entry: Entry, faults: list[tuple[int, str]]) -> Stored:
    """A header line that cannot be read is passed over, and added to `faults`."""
    body = entry.body if entry.marked else markup.without_pictures(entry.body)
    memory = Stored(id=entry.id, title=entry.above + entry.title, text=body or entry.title)
    memory.kind = _kind(name, entry.id)
    if not entry.marked and document.title not in ("", entry.title):
        memory.concepts = [document.title[:200]]
    given = {key: (value, 1) for key, value in entry.inherited.items() if key in _LINES}
    given |= {key: (field.value, field.line) for key, field in entry.fields.items()}
    if items.is_blank(given.get("superseded-by", ("",))[0]):
        given.pop("superseded-by", None)
    else:
        memory.state = "superseded"
    others = {key: value for key, (value, _) in given.items() if key not in headers.KEYS}
    for key, (value, number) in given.items():
        if value and (line := _LINES.get(key)):
            try:
                setattr(memory, line.field, line.read(value))
            except (ValueError, KeyError, RecursionError, InvalidInput):
                if not items.is_blank(value):
                    fault = f"`{key.capitalize()}` is ignored. Write it {line.form}."
                    faults.append((number, fault))
                    others[key] = value
    if not memory.at and (date := dates.first(memory.status)):
        with suppress(InvalidInput):
            memory.at = max(0, times.recency(times.parse(date, "date")))  # a deadline is none
    if len(memory.status) > limits.LABEL:
        others["status"] = memory.status
        memory.status = memory.status[: limits.LABEL - 1] + "…"
    memory.metadata = {
        key: escapes.restore(others[key]) for key in sorted(others)
    } | memory.metadata
    return memory


def _kind(name: str, id: str) -> str:
    """The kind that a file's name or its folder's implies, as in DECISIONS.md or task/x.md."""
    path = PurePosixPath(name.lower())
    for word in (path.stem.removeprefix("session_"), *path.parts[:-1]):
        if kind := next((kind for kind in _KINDS if word in (kind, f"{kind}s")), None):
            return kind
    numbered = re.fullmatch(r"(\w+)-\d+", id)
    if numbered and path.stem.startswith(numbered[1]) and path.stem.endswith("s"):  # BUGS.md
        return path.stem[:-1]
    return "fact"


def repeated(folder: Folder, name: str, entry: Entry, first: str) -> Problem:
    message = f"The id {label(entry.id)} is already used in {label(folder.file(first))}."
    return Problem(folder.file(name), entry.line, f"{message} Give this entry another.")
