"""Architecture decision records, in Nygard's form, MADR's and their relatives."""

import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from byheart.formats import adr_fields, adr_status, dates, items, notes
from byheart.formats.adr_status import Reference
from byheart.formats.items import Item, Items, Skipped
from byheart.formats.notes import Note

# Such as 0007, adr-7, k8s-adr-7 or ODH-ADR-Operator-0007.
_NUMBER = re.compile(
    r"((?:[a-z][a-z\d]{1,20}+[-_](?=adr))?(?:[a-z]{1,20}+[-_ ]?){0,4})"
    r"(\d{1,5})(?!\d|-\d\d-\d\d)(?:[-_ .:]|$)",
    re.I,
)
_NUMBER_IN_TITLE = re.compile(
    r"(?:(?:[a-z]+-)?a?dr[-_ ]?(?:[a-z]+-)?\d+[.:\s–—-]+|\d+\s*[.:–—-]\s+|0\d+ )", re.I
)
_RELATIONS = ("superseded-by", "superseded_by", "supersedes")
_INDEXES = ("readme", "index", "toc")

_Known = dict[str | tuple[str, int], Item]
"""The records by file name, and by series and number."""


def recognises(note: Note) -> bool:
    headings = {h.strip(" :").lower() for h in re.findall(r"^#+ (.*)", note.body, re.M)}
    series, number = _number(note.path.stem) or ("", 0)
    named = bool(re.search(r"(^|-)a?dr(-|$)", series))
    numbered = bool(number) and (not series or bool(re.search(r"\d{3}", note.path.stem)))
    if named or "decision outcome" in headings or ("decision" in headings and numbered):
        return True
    if not (status := _status(note, adr_fields.split(note.body))):
        return False
    if sum(bool(re.match(r"(decision|adr)\W{0,3}\d", heading)) for heading in headings) > 1:
        return False  # a log of many
    argued = any(
        re.search(r"^decision(:|$)|^adr\b|^consequences$|problem statement", h) for h in headings
    )
    filed = re.search(r"(?i)\badrs?\b|decision", note.path.parent.name)
    ended = re.match(rf"(?i)\W*{adr_status.ENDED}[*_ ]*($|[^\w ]|\d|(by|on|for|as)\b)", status)
    return bool(numbered or argued or filed or ended)


def _status(note: Note, parts: adr_fields.Parts) -> str:
    said = [note.fields.get("status"), parts.fields.get("status")]
    for name in _RELATIONS:
        others = items.listed(note.fields.get(name))
        said += (f"{re.sub('[-_]', ' ', name)} {o}" for o in others if not items.is_blank(o))
    return "\n".join(line.strip() for line in said if isinstance(line, str) and line.strip())


def _has_status(note: Note) -> bool:
    return bool(_status(note, adr_fields.split(note.body)))


def _number(name: str) -> tuple[str, int] | None:
    if not (found := _NUMBER.match(name)):
        return None
    return re.sub(r"[_ ]", "-", found[1].lower()).strip("-"), int(found[2])


def read(path: Path) -> Items:
    records: list[tuple[Item, str]] = []
    found = list(notes.read_all(path))
    likely = {note.name for note in found if isinstance(note, Note) and _has_a_sign(note)}
    for note in found:
        if isinstance(note, Skipped):
            yield note
        elif not _is_record(note):
            yield Skipped(note.name, "It is a template or an index, not a record.", harmless=True)
        elif note.name not in likely and len(likely) * 2 > len(found):
            reason = "Unlike the records beside it, it has no number, status or decision."
            yield Skipped(note.name, f"{reason} Import it by itself.", harmless=True)
        else:
            records.append(_record(note))
    # The number comes from the file's name, since a copied heading often keeps the wrong one.
    known: _Known = {}
    for item, _ in records:
        name = PurePosixPath(item.place).name
        known[name.lower()] = item
        if number := _number(name):
            known.setdefault(number, item)
            known.setdefault(("", number[1]), item)
    links = [link for item, status in records for link in _links(item, status, known)]
    yield from (item for item, _ in records)
    yield from links


def _has_a_sign(note: Note) -> bool:
    decides = re.search(r"(?im)^#+ decision", note.body)
    return bool(_number(note.path.stem) or decides or _has_status(note))


def _is_record(note: Note) -> bool:
    """A record may be about templates, or be the index of a folder of its own."""
    stem = note.path.stem.lower()
    if stem in _INDEXES:
        return "/" in note.name and not note.path.is_symlink() and _has_status(note)
    if "templates" in Path(note.name).parts:
        return False
    numbered = _NUMBER.match(stem)
    if numbered and int(numbered[2]):
        return stem[numbered.end() :] != "template"
    return not re.search(r"^(adr|[0xn_-])*template(\b|_)|template$|(^|[-_])(nnn|xxx)", stem)


def _record(note: Note) -> tuple[Item, str]:
    """The memory, and the whole of the record's status."""
    parts = adr_fields.split(note.body)
    title = note.take("title") or parts.title or note.path.stem
    status = f"{_status(note, parts)}\n{parts.afterword}".strip()
    word = adr_status.word(status)
    note.fields = parts.fields | note.fields
    note.take("status")
    date = note.take("date", "created")
    found = dates.first("\n".join([date, adr_status.LINK.sub("", status), note.path.stem]))
    numbered = _NUMBER_IN_TITLE.match(title)
    item = items.memory(
        note.name,
        parts.text or title,
        id=note.name,
        title=title[numbered.end() :] if numbered else title,
        kind="decision",
        status=word,
        state=adr_status.state(word),
        created_at=date if date[:1].isdigit() else found or date,
        tags=note.take_list("tags"),
        source="adr",
        metadata=items.filled(note.fields | {"options": parts.options}),
    )
    if status.lower() != word:
        item.line.setdefault("metadata", {})["status"] = adr_status.LINK.sub(r"\1", status)
    return item, status


def _links(item: Item, status: str, known: _Known) -> Items:
    own = item.line.get("status", "")
    for reference in adr_status.references(status):
        other, words = _named(reference, item, known), reference.words
        if not other or other is item:
            reason = "Its status names a record that is not here, so no link is made."
            yield Skipped(item.place, reason, harmless=True)
        elif re.search(adr_status.SUPERSEDED, words) and own == "superseded":
            item.line.setdefault("superseded_by", other.line["id"])
        elif ends := re.match(r"(super[sc]ee?des|replaces)|reverts", words):
            # A proposal retires nothing yet.
            if not re.match(adr_status.ADOPTED, own) and own not in ("superseded", words):
                continue
            if ends[1]:
                other.line |= {"state": "superseded", "status": "superseded"}
                other.line.setdefault("superseded_by", item.line["id"])
            else:
                other.line |= {"state": "archived", "status": "reverted"}
        else:
            yield items.link(item.place, item.line["id"], other.line["id"], words.replace(" ", "_"))


def _named(reference: Reference, item: Item, known: _Known) -> Item | None:
    """A number alone means the record of the same series."""
    file = unquote(PurePosixPath(reference.file.partition("#")[0]).name).lower()
    if file in known or not (number := _number(reference.label)):
        return known.get(file)
    series = (_number(PurePosixPath(item.place).name) or number)[0]
    named = None if number[0] in ("", "adr") else known.get(number)
    return named or known.get((series, number[1])) or known.get(("", number[1]))
