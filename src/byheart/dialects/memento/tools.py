"""What Memento's tools reply."""

import re

from byheart.dialects.memento import Log, Search, Update, Write, notebook, notes
from byheart.dialects.memento.notes import Note
from byheart.errors import InvalidInput
from byheart.memory import views
from byheart.memory.core import Core
from byheart.model import secrets
from byheart.model.caller import Caller
from byheart.repo.files import Problem

_REPLY = 80_000
_FILES = 200
_HITS = "\n\n---\n\n"


def _remarks(problems: list[Problem]) -> list[str]:
    return [secrets.redact(f"<!-- skipped {problem} -->") for problem in problems[:20]]


def read_all(core: Core, caller: Caller, args: object) -> str:
    texts, problems = notebook.files(core, caller)
    listed = dict(list(texts.items())[:_FILES])
    share = _share([len(text) for text in listed.values()])
    parts = [f"<!-- file: {name} -->\n\n{_ending(text, share)}" for name, text in listed.items()]
    if len(texts) > _FILES:
        parts.append(f"<!-- {len(texts) - _FILES} more files were left out; search finds them -->")
    return secrets.redact("\n\n".join([*(parts or ["memory is empty"]), *_remarks(problems)]))


def _share(lengths: list[int]) -> int:
    """The most that one file may take. Short files are whole, and long ones split the rest."""
    room = _REPLY
    for done, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - done)):
            return share
        room -= length
    return _REPLY


def _ending(text: str, length: int) -> str:
    """Entries are appended, so the end of a file is its newest part."""
    if len(text) <= length:
        return text
    # Cut through, a secret would no longer be recognised.
    tail = secrets.redact(text)[-length:]
    tail = tail[max(tail.find("<!-- id:"), 0) :]
    remark = f"{len(text) - len(tail):,} earlier characters were left out; search finds them"
    return f"<!-- {remark} -->\n\n{tail}"


def search(core: Core, caller: Caller, args: Search) -> str:
    if not (query := (args.query or "").strip()):
        raise InvalidInput("empty query")
    if args.file and not re.fullmatch(r"(?!\s)[^/\\]*\.md", args.file):
        raise InvalidInput(f"invalid file name: {args.file!r}")
    found, problems = notebook.search(core, caller, query, args.file or None)
    hits = [f"<!-- file: {name} -->\n{raw}" for name, raw in found]
    count = views.fitting(hits, _REPLY)
    text = secrets.redact(_HITS.join(hits[:count]) or f"no matches for {args.query!r}")
    remarks = _remarks(problems)
    if len(text) > _REPLY:
        remarks.append(f"<!-- {len(text) - _REPLY:,} characters of this entry were left out -->")
    if count < len(hits):
        remarks.append(f"<!-- {len(hits) - count} more matches were left out; narrow the query -->")
    return "\n\n".join([text[:_REPLY], *remarks])


def write(core: Core, caller: Caller, args: Write) -> str:
    if not (kind := notes.kind_of(args.type or "")):
        raise InvalidInput("type is required")
    if not args.title:
        raise InvalidInput("title is required")
    status = None if kind == "log" else "active"
    note = Note(title=args.title, body=args.body, status=status, tags=args.tags)
    return "created {} in {}".format(*notebook.write(core, caller, kind, note))


def log(core: Core, caller: Caller, args: Log) -> str:
    title, _, body = (args.body or "").strip("\r\n").partition("\n")
    if not title.strip():
        raise InvalidInput("empty body")
    return write(core, caller, Write(type="log", title=title, body=body, tags=args.tags))


def update(core: Core, caller: Caller, args: Update) -> str:
    if not args.entry_id:
        raise InvalidInput("entry_id is required")
    note = Note(title=args.title, body=args.body, status=args.status, tags=args.tags)
    return f"updated {args.entry_id} in {notebook.update(core, caller, args.entry_id, note)}"
