"""Architecture decision records, in Nygard's form or MADR's."""

import re
from pathlib import Path
from urllib.parse import unquote

from byheart.formats import items, notes
from byheart.formats.items import Item, Items, Skipped
from byheart.formats.notes import Note

_NUMBER = re.compile(r"(?:adr[-_ ]?)?(\d{1,5})(?!\d|-\d\d-\d\d)(?:[-_ .]|$)", re.I)
_NOT_A_RECORD = re.compile(r"readme|index|toc|(adr|[0xn_-])*template\b.*|[\d_-]*template", re.I)
_HEADER_LINE = re.compile(
    r"\s*(?:[-*] +)?\**(status|date|deciders|decision-makers|tags)\**\s*:\**\s*(.*)", re.I
)
_OPTIONS = re.compile(r"(considered (options|alternatives)|pros and cons)", re.I)
_REFERENCE = re.compile(
    r"(?<![a-z])([a-z][a-z ]{0,120}?)[ :]{0,10}+"
    r"(?:\[([^\]]{0,500}+)\]\(([^)]{0,500}+)\)|\badr[- ]?(\d++)|(?<=by )#?(\d++)\b)",
    re.I,
)
_LINK = re.compile(r"\[([^\[\]\n]*+)\]\([^)\n]{0,500}+\)")
_SUPERSEDED = r"(super[sc]ee?ded|replaced)"
_NO_LONGER = ("rejected", "deprecated", "withdrawn", "obsolete", "abandoned", "declined")


def recognises(note: Note) -> bool:
    headings = {h.strip().lower() for h in re.findall(r"^#+ (.*)", note.body, re.M)}
    dated = bool(_NUMBER.match(note.path.stem)) or "status" in {*headings, *note.fields}
    return "decision outcome" in headings or ("decision" in headings and dated)


def read(path: Path) -> Items:
    records: list[tuple[Item, str]] = []
    for note in notes.read_all(path):
        if isinstance(note, Skipped):
            yield note
        elif _NOT_A_RECORD.fullmatch(note.path.stem) or "templates" in Path(note.name).parts:
            yield Skipped(note.name, "It is a template or an index, not a record.", harmless=True)
        else:
            records.append(_record(note))
    # The number comes from the file's name, since a copied heading often keeps the wrong one.
    known: dict[str | int, Item] = {}
    for item, _ in records:
        name = Path(item.place).name
        known[name.lower()] = item
        if number := _NUMBER.match(name):
            known.setdefault(int(number[1]), item)
    links = [link for item, status in records for link in _references(item, status, known)]
    yield from (item for item, _ in records)
    yield from links


def _record(note: Note) -> tuple[Item, str]:
    """The memory, and the whole of the record's status."""
    title, section, in_header = "", "text", True
    parts: dict[str, list[str]] = {"text": [], "status": [], "date": [], "options": []}
    for line, in_code in notes.lines(note.body):
        heading = None if in_code else re.match(r"(#{1,2}) ++(.*[^\s#]|)", line)
        field = None if in_code else _HEADER_LINE.match(line)
        if heading and heading[1] == "#" and not title:
            title = heading[2]
        elif field and (in_header or section == "status"):
            note.fields.setdefault(field[1].lower(), field[2])
        elif heading and heading[2].lower().strip(":") in ("status", "date"):
            section = heading[2].lower().strip(":")
        else:
            if heading:
                section, in_header = "options" if _OPTIONS.match(heading[2]) else "text", False
            parts[section].append(line)
    text, status, date, options = ("\n".join(lines).strip() for lines in parts.values())
    status = "\n".join(filter(None, (note.take("status"), status)))
    title = note.take("title") or title or note.path.stem
    word = _word(status)
    item = items.memory(
        note.name,
        text or title,
        id=note.name,
        title=re.sub(r"^(?:adr[-_ ]?\d+[.:\s–—-]+|\d+\s*[.:–—-]\s+)", "", title, flags=re.I),
        kind="decision",
        status=word,
        state="superseded" if word == "superseded" else "archived" if word in _NO_LONGER else None,
        created_at=note.take("date") or date.partition("\n")[0],
        tags=note.take_list("tags"),
        source="adr",
        metadata=items.filled(note.fields | {"options": options}),
    )
    if status.lower() != word:
        item.line.setdefault("metadata", {})["status"] = _LINK.sub(r"\1", status)
    return item, status


def _word(status: str) -> str:
    """The status in a word or two. A later line can overrule the first."""
    lines = [line.strip(" *_-.").lower() for line in status.splitlines() if line.strip()]
    for line in lines:
        if re.match(_SUPERSEDED + r"\b(?! in part)", line):
            return "superseded"
        if line.startswith(_NO_LONGER):
            return re.split(r"\W", line)[0]
    return re.split(r"[^\w ]| by\b| on \d", lines[0])[0].strip()[:60] if lines else ""


def _references(item: Item, status: str, known: dict[str | int, Item]) -> Items:
    for words, label, file, *numbers in _REFERENCE.findall(status):
        other = known.get(unquote(Path(file.partition("#")[0]).name).lower())
        if not other and (number := _NUMBER.match("".join(numbers) or label)):
            other = known.get(int(number[1]))
        words = words.strip().lower()
        if not other or other is item:
            reason = "Its status names a record that is not here, so no link is made."
            yield Skipped(item.place, reason, harmless=True)
        elif re.match(_SUPERSEDED, words) and item.line.get("state") == "superseded":
            item.line.setdefault("superseded_by", other.line["id"])
        elif re.match(r"super[sc]ee?des|replaces", words):
            # A proposal retires nothing yet.
            if item.line.get("status") in ("accepted", "approved", "superseded", words):
                other.line |= {"state": "superseded", "status": "superseded"}
                other.line.setdefault("superseded_by", item.line["id"])
        else:
            yield items.link(item.place, item.line["id"], other.line["id"], words.replace(" ", "_"))
