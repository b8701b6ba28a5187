"""basic-memory's notes: prose, `- [category] facts` and `[[links]]`."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from byheart.formats import items, notes
from byheart.formats.items import Item, Items, Skipped
from byheart.formats.notes import Note

# Not a checkbox, a time in a transcript, or a link.
_FACT = re.compile(r"\s*[-*+] +\[(?![ xX-]\]|[\d:.]+\])([^\[\]()]+)\] +(\S.*)")
_LINK = re.compile(r"\[\[([^\[\]|#]++)[^\[\]]*+\]\]")
_RELATION = re.compile(r"""\s*[-*+] +(?:["']([^"']+)["']|([\w-]+)) +\[\[""")
_HASHTAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")
_KINDS = ("preference", "decision", "contract", "task", "error", "insight", "context", "fact")


def recognises(note: Note) -> bool:
    prose = (line for line, in_code in notes.lines(note.body) if not in_code)
    return "permalink" in note.fields or any(_FACT.match(n) or _LINK.search(n) for n in prose)


def read(path: Path) -> Items:
    ids: dict[str, str] = {}
    links = []
    for note in notes.read_all(path):
        if isinstance(note, Skipped):
            yield note
            continue
        title = note.take("title") or note.path.stem
        permalink = str(note.fields.get("permalink", ""))
        for name in (title, permalink, note.name.removesuffix(note.path.suffix), note.path.stem):
            ids.setdefault(_slug(name), note.name)
        yield from _memories(note, title)
        for index, (line, in_code) in enumerate(notes.lines(note.body)):
            typed = _RELATION.match(line)
            for target in () if in_code else _LINK.findall(re.sub("`[^`]*`", "", line)):
                relation = typed[1] or typed[2] if typed else "links_to"
                links.append((note.place(index), note.name, target, relation))
                typed = None
    for place, source, target, relation in links:
        if (id := ids.get(_slug(target))) is None:
            reason = f"There is no note {target!r}, so the link stays as text only."
            yield Skipped(place, reason, harmless=True)
        elif id != source:
            yield items.link(place, source, id, relation)


def _slug(name: str) -> str:
    return re.sub(r"[\s_-]+", "-", name.strip().removeprefix("memory://").casefold())


def _memories(note: Note, title: str) -> list[Item]:
    """The prose, then each fact. The first of them stands for the note in links."""
    tags = note.take_list("tags")
    shared = {
        "title": title,
        "created_at": _local_time(note.take("created", "date")),
        "updated_at": _local_time(note.take("modified")),
        "source": "basic-memory",
        "metadata": items.filled(note.fields),
    }
    shared["created_at"] = shared["created_at"] or shared["updated_at"]
    found, prose = [], []
    for index, (line, in_code) in enumerate(notes.lines(note.body)):
        if in_code or not (fact := _FACT.match(line)):
            prose.append(line)
            continue
        category, text = fact[1].strip().lower(), fact[2].strip()
        kind = category if category in _KINDS else None
        labels = [*tags, *_HASHTAG.findall(text), *([] if kind else [category])]
        found.append(items.memory(note.place(index), text, kind=kind, tags=labels, **shared))
    if not found or any(line.strip() and not re.match("#+ ", line) for line in prose):
        text = re.sub(r"\n{3,}", "\n\n", "\n".join(prose)).strip() or title
        found.insert(0, items.memory(note.name, text, kind="context", tags=tags, **shared))
    found[0].line["id"] = note.name
    return found


def _local_time(value: str) -> str:
    """A time of day with no offset, as this machine's zone means it."""
    with suppress(ValueError, OverflowError, OSError):
        if ":" in value:
            return datetime.fromisoformat(value).astimezone().isoformat()
    return value
