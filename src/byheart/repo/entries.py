"""Reads the entries of a memory file, and where each part of them is.

An entry runs from an id marker to the next. Text with no markers is read by its headings.
"""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath

from msgspec import Struct

from byheart import unicode
from byheart.repo import escapes, headers, markup
from byheart.repo.files import BadFile
from byheart.repo.headers import Field, Span

_START = r"(?<![^\r\n])"
_END = r"(?:\r\n?|\n|\Z)"
_MARKER = re.compile(r"<!--\s*id\s*:\s*(\S{1,200}?)\s*-->", re.I)
_HALF_MARKER = re.compile(r"<!--\s*id\s*:", re.I)
_CONFLICT = re.compile(rf"{_START}(?:<{{7}}|>{{7}}) \S")
_BLANK = re.compile(r"(?:[ \t]*(?:\r\n?|\n))*+")
_TITLE = re.compile(rf"[ \t]*##?(?:[ \t\xa0]+([^\r\n]*))?{_END}")
_FRONT_MATTER = re.compile(rf"\s*---[ \t]*(?:\r\n?|\n)((?s:.*?)){_START}(?:---|\.\.\.)[ \t]*{_END}")

# A file's title that is one of these says nothing about its sections.
_PLAIN_TITLE = re.compile(r"notes|memory|memories|decisions|contracts|tasks|facts", re.I)


class Entry(Struct, kw_only=True):
    id: str
    line: int
    span: Span
    marked: bool
    title: str = ""
    heading: Span
    """The title's line, or the empty place for one."""
    above: str = ""
    """The headings that a section stands under, as the start of a title."""
    has_subsections: bool = False
    inherited: dict[str, str] = {}
    """What holds for it unless it says otherwise: from the front matter, and the sections above."""
    fields: dict[str, Field] = {}
    asides: list[Field] = []
    """Bold names among the header lines that byheart does not know. The body opens with them."""
    header_end: int = 0
    body: str = ""
    body_span: Span = (0, 0)
    """Without the asides."""


class Document(Struct, kw_only=True):
    text: str
    entries: list[Entry]
    title: str = ""
    """Of a file that is read by its headings."""
    front_matter: dict[str, str] = {}
    faults: list[tuple[int, str]] = []
    editable: bool = True

    def find(self, id: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.id == id), None)

    def raw(self, entry: Entry) -> str:
        """The entry as the file has it, with its marker."""
        return self.text[slice(*entry.span)].strip()


def parse(name: str, text: str) -> Document:
    """`name` is the file's path in its folder, from which sections take their ids."""
    if conflict := _CONFLICT.search(text):
        line = 1 + _lines(text, 0, conflict.start())
        raise BadFile(name, line, "The file has conflict markers. Finish the merge.")
    if "\0" in text:
        line = 1 + _lines(text, 0, text.index("\0"))
        raise BadFile(name, line, "This is not UTF-8 text. Save the file as UTF-8.")
    document = Document(text=text, entries=[])
    markers = list(_MARKER.finditer(text))
    starts = [*(marker.start() for marker in markers), len(text)]
    if text[: starts[0]].strip():
        _read_sections(document, name, _read_front_matter(document, starts[0]), starts[0])
    line = 1 + _lines(text, 0, starts[0])
    for marker, stop in zip(markers, starts[1:], strict=True):
        after = _skip_blank(text, marker.end(), stop)
        title = _TITLE.match(text, after, stop)
        heading = title.span() if title else (after, after)
        entry = Entry(
            id=marker[1], line=line, span=(marker.start(), stop), marked=True, heading=heading
        )
        entry.inherited = document.front_matter
        entry.title = escapes.restore((title[1] or "").strip()) if title else ""
        document.entries.append(_read_rest(text, entry))
        line += _lines(text, *entry.span)
    whole, line, counted = set(starts), 1, 0
    for half in _HALF_MARKER.finditer(text):
        if half.start() not in whole:
            fault = "This id marker is broken. Write it as <!-- id: one-word -->."
            line, counted = line + _lines(text, counted, half.start()), half.start()
            document.faults.append((line, fault))
    return document


def slug(text: str, length: int = 48) -> str:
    """For a file name that every system spells the same: accents are folded, letters kept."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text[:400]))
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", bare).casefold())
    return "-".join(words).encode()[:length].decode(errors="ignore").strip("-")


def _lines(text: str, start: int, stop: int) -> int:
    return text.count("\n", start, stop) or text.count("\r", start, stop)


def _skip_blank(text: str, start: int, stop: int) -> int:
    blank = _BLANK.match(text, start, stop)
    return blank.end() if blank else start


def _read_rest(text: str, entry: Entry) -> Entry:
    """The header lines and the body, which follow the heading."""
    start, stop = entry.span
    position = _skip_blank(text, entry.heading[1], stop)
    run = list(headers.read(text, position, stop, entry.line + _lines(text, start, position)))
    keys = {field.key for fields, _ in run for field in fields}
    exported = entry.marked and keys >= {"scope", "kind"}
    known = headers.KEYS + headers.EXPORT_KEYS * exported
    while run and not any(field.key in known for field in run[-1][0]):
        run.pop()
    header = [field for fields, _ in run for field in fields]
    entry.fields = {field.key: field for field in reversed(header) if field.key in known}
    entry.asides = [field for field in header if field.key not in known]
    entry.header_end = run[-1][1] if run else entry.heading[1]
    first = _skip_blank(text, entry.header_end, stop)
    body = text[first:stop].rstrip()
    entry.body_span = first, first + len(body)
    entry.body = opening(entry) + escapes.restore(body)
    return entry


def opening(entry: Entry) -> str:
    """The part of the body that stands among the header lines."""
    lines = escapes.restore("\n".join(aside.source for aside in entry.asides))
    first, last = entry.body_span
    if not lines or first == last:
        return lines
    return lines + ("\n" if first == entry.header_end else "\n\n")


def _read_front_matter(document: Document, stop: int) -> int:
    """Returns where the text after it starts."""
    block = _FRONT_MATTER.match(document.text, 0, stop)
    if not block or not re.match(r"\s*+(#.*+\s++)*+([\w\"' -]+:|\Z)", block[1]):
        return 0
    import yaml

    # People write `title: Auth: tokens`, which YAML would refuse.
    quoted = re.sub(r"(?m)^([\w-]+): +([^\s'\"\[{|>][^\r\n]*)", r"\1: |-\n  \2", block[1])
    for source in (quoted, block[1]):
        try:
            loaded = yaml.load(source, yaml.BaseLoader) or {}  # every value stays a string
            break
        except (yaml.YAMLError, RecursionError):
            loaded = None
    if not isinstance(loaded, dict):
        document.faults.append((1, "The front matter is not valid YAML, and is ignored. Fix it."))
        document.editable = False
        return block.end()
    for key, value in loaded.items():
        if isinstance(value, list):
            value = escapes.items([item for item in value if isinstance(item, str)])
        if isinstance(value, str):
            document.front_matter[re.sub(r"[ _]", "-", key.lower())] = value.strip()
    return block.end()


def _read_sections(document: Document, name: str, start: int, stop: int) -> None:
    text = document.text
    headings = [(0, document.front_matter.get("title", ""), (start, start))]
    headings += _headings(text, start, stop)
    document.title = next((title for level, title, _ in headings if level < 2 and title), "")
    followers = [(level, span[0]) for level, _, span in headings[1:]] + [(0, stop)]
    seen: Counter[str] = Counter()
    parents: dict[int, Entry] = {}
    line = 1 + _lines(text, 0, start)
    for (level, title, heading), (next_level, end) in zip(headings, followers, strict=True):
        entry = Entry(id="", line=line, span=(heading[0], end), marked=False, heading=heading)
        entry.title, entry.has_subsections = title, 0 < level < next_level
        entry.inherited = dict(document.front_matter)
        parents = {depth: parent for depth, parent in parents.items() if depth < level}
        for depth, parent in parents.items():
            _inherit(entry, parent, depth)
        parents[level] = _read_rest(text, entry)
        line += _lines(text, *entry.span)
        introduction = level < 2 and stop < len(text)  # of a file that has markers
        only_fields = entry.fields and title and level and not entry.has_subsections
        if (entry.body or only_fields) and not introduction:
            seen[title] += 1
            own = entry.fields.get("id")
            entry.id = (own and own.value) or section_id(name, title, seen[title])
            if entry.fields or not markup.is_scrap(markup.without_pictures(entry.body)):
                document.entries.append(entry)


def _inherit(entry: Entry, parent: Entry, level: int) -> None:
    """A parent with a body is a memory too, and a change to it must not reach its subsections."""
    if level and parent.title and not (level == 1 and _PLAIN_TITLE.fullmatch(parent.title)):
        entry.above += f"{parent.title[:200]} / "
    for key, field in parent.fields.items():
        if key == "date" or (key != "id" and not parent.body):
            entry.inherited[key] = field.value


def _headings(text: str, start: int, stop: int) -> Iterator[tuple[int, str, Span]]:
    from markdown_it import MarkdownIt

    part = re.sub(r"(?m)^(#+)\xa0", r"\1 ", text[start:stop])  # as a pasted heading has it
    lines = [start, *(start + end.end() for end in re.finditer(r"\r\n?|\n", part)), stop]
    tokens = MarkdownIt().disable("inline").parse(part)
    for token, inline in pairwise(tokens):
        if token.type == "heading_open" and token.map and not token.level and token.tag <= "h3":
            span = lines[token.map[0]], lines[token.map[1]]
            # Header lines over a rule are no heading.
            if token.markup != "-" or not headers.NAME.match(text, span[0]):
                yield int(token.tag[1]), escapes.restore(inline.content), span


def section_id(name: str, title: str, occurrence: int) -> str:
    """The same in every clone, for as long as the section keeps its file and its heading."""
    place = unicode.normalize("NFC", f"{name}\n{title}\n{occurrence}")
    digest = hashlib.blake2b(place.encode(errors="replace"), digest_size=4).hexdigest()
    return f"{slug(PurePosixPath(name).stem, 12) or 'note'}-{digest}"
