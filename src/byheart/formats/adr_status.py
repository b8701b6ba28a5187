"""What the status of a decision record says: whether it holds, and which records it names."""

import re
from collections.abc import Iterator

from msgspec import Struct

SUPERSEDED = r"(?:super[sc]ee?ded|replaced)"
ENDED = (
    r"(?:rejected|deprecated|withdrawn|obsoleted?|abandoned|declined|reverted|reversed|revoked"
    r"|rescinded|overturned|retired|cancell?ed|discarded|dropped|denied|refused|retracted"
    r"|archived|inactive|rolled[ -]back|not (?:accepted|adopted|approved)|won['’]?t ?(?:do|fix)"
    r"|no longer (?:valid|applies|applicable|active|relevant|in (?:effect|force|use)))"
)
ADOPTED = r"(?:accepted|approved|adopted|active|implemented|decided)"
LINK = re.compile(r"\[([^\[\]\n]*+)\]\([^)\n]{0,500}+\)")

SUBJECT = (
    r"(?:(?:this(?: (?:decision|adr|record|proposal|rfc))?|the (?:decision|adr|proposal)|it)"
    r" (?:is|was|has(?: since)? been)(?: now| later)? )"
)
"""How a sentence about the record itself opens."""

_NOT_IN_PART = r"\b(?![ (]*+(?:in part|partly|partially))"
# After the first word of a line, "rejected" may be about something else: "(rejected options: B)".
_OPENS_A_LINE = re.compile(
    rf"[\W_]*+{SUBJECT}?(?:({SUPERSEDED})|({ENDED})){_NOT_IN_PART}(?! (?:alt|opt))"
)
_OPENS_A_CLAUSE = re.compile(
    rf"(?:[.,;:(\[–—→>/-]|\b(?:but|then|later|now)) ?"
    rf"(?:(?:but|and|then|later|now|since|was) ){{0,3}}{SUBJECT}?"
    rf"(?:({SUPERSEDED})|({ENDED})){_NOT_IN_PART}(?= ?(?:$|[^\w ]|\d|(?:by|on|in|as|because)\b))"
)
_REFERENCE = re.compile(
    r"(?<![a-z])([a-z][a-z ]{0,120}?)[ :]{0,10}+"
    r"(?:\[([^\]]{0,500}+)\]\(([^)]{0,500}+)\)"
    r"|\b((?:[a-z]{1,20}+-){0,2}a?dr[-_ ]?(?:[a-z]{1,20}+-)?\d++)"
    r"|(?:(?<=by )|(?<=edes )|(?<=reverts ))#?(\d++)\b(?![-/.]\d))",
    re.I,
)


class Reference(Struct, frozen=True):
    words: str
    """Such as "superseded by"."""
    label: str
    file: str


def word(status: str) -> str:
    """The status in a word or two. What ends a record overrules what came before it."""
    said = re.sub(r"~~[^~\n]*+~~|[*`]|\b_++|_++\b", "", LINK.sub(r"\1", status)).lower()
    lines = [line for line in map(str.strip, said.splitlines()) if line]
    for line in lines:
        if ending := _OPENS_A_LINE.match(line) or _OPENS_A_CLAUSE.search(line):
            return "superseded" if ending[1] else ending[2]
    first = re.sub(rf"^[\W_]*+{SUBJECT}?", "", lines[0]) if lines else ""
    return re.split(r"[^\w '’]| by\b| (?:on )?\d", first)[0].strip()[:60]


def state(word: str) -> str | None:
    return "superseded" if word == "superseded" else "archived" if re.match(ENDED, word) else None


def references(status: str) -> Iterator[Reference]:
    for words, label, file, name, number in _REFERENCE.findall(status.replace("*", "")):
        yield Reference(words.strip().lower(), label or name or number, file)
