"""A commit as an episode: whether its message says anything, and how much."""

import re
import zlib

from byheart import times
from byheart.features.history import wording
from byheart.model import ids, secrets
from byheart.model.rows import DECIDES, DESCRIBES, NAMES, StoredEpisode
from byheart.repo.git import Message
from byheart.search import terms

_LONGEST = 8000
# A commit that touches more files than this is about none of them.
_MOST_FILES = 30
_BODY_WORDS = 8

_BOT = re.compile(r"(?i)\[bot\]|\b(?:bot|dependabot|renovate|greenkeeper|github.actions)\b")
_MECHANICAL = re.compile(
    r"(?:fixup|squash|amend)! |Merge (?:branch|pull request|remote-tracking|tag|commit) "
)
_TRAILER = re.compile(
    r"(?im)^(?:[a-z]+(?:-[a-z]+)*-(?:by|id|to|on|url)|cc|link|git-svn-id): .*"
    r"|^\(cherry picked from .*|^.{0,4}Generated with .*"
)
_FILLER = frozenset(
    terms.terms(
        "wip fix fixes bug bugfix hotfix typo update change tweak minor small misc stuff thing "
        "cleanup clean up more again oops temp tmp test lint format style whitespace comment bump "
        "version release v initial first commit start work progress save chore feat docs doc "
        "readme changelog md review feedback address refactor add remove file code try final"
    )
)
_REVERTED_HASH = re.compile(r"(?i)\breverts? (?:commit )?([0-9a-f]{7,64})\b")
_REVERTED_SUBJECT = re.compile(r'(?i)revert:? "(.*)"')
_REVERT_LINE = re.compile(r"(?m)^This reverts commit \w+\.?")
_SHORT_HASH = 7


def episode(commit: Message, *, is_first: bool) -> StoredEpisode | None:
    """None for a bot's, and for one that says nothing. A shallow clone's first has every file."""
    if _BOT.search(f"{commit.author} {commit.email.partition('@')[0]}"):
        return None
    text = _TRAILER.sub("", secrets.redact(commit.text)).replace("\r", "").strip()[:_LONGEST]
    subject, _, body = text.partition("\n")
    if _MECHANICAL.match(subject):
        return None
    reverts, weight = _reverted(subject, body), _weight(subject, _REVERT_LINE.sub("", body))
    if weight == NAMES and not reverts and not _says_something(text):
        return None
    at = commit.seconds * times.SECOND
    files = [] if is_first or len(commit.files) > _MOST_FILES else commit.files
    return StoredEpisode(
        id=ids.of_episode(commit.seconds, commit.text, files),
        source="commit",
        origin=commit.hash,
        author=commit.author,
        at=min(at, times.LATEST),
        weight=weight,
        reverts=reverts,
        files=files,
        text=text,
    )


def _says_something(text: str) -> bool:
    telling = {term for term in terms.distinct(text) if not term[0].isdigit()} - _FILLER
    return len(telling) >= 2 or (len(telling) == 1 and len(text.split()) > 2)


def _weight(subject: str, body: str) -> int:
    words = max(len(body.split()), 0 if body.isascii() else len(body) // 4)  # Chinese has no spaces
    if words >= _BODY_WORDS:
        return DECIDES if wording.gives_reason(body) else DESCRIBES
    is_long = len(subject.split()) + words > _BODY_WORDS
    return DECIDES if is_long and wording.gives_reason(f"{subject} {body}") else NAMES


def explanation(revert: StoredEpisode) -> str:
    """What a revert says beyond what git wrote."""
    subject, _, body = revert.text.partition("\n")
    said = body if _REVERTED_SUBJECT.match(subject) else revert.text
    return " ".join(_REVERT_LINE.sub("", said).split())


def names(commit: StoredEpisode) -> list[str]:
    """What the `reverts` of a commit that undoes this one holds."""
    return [commit.origin[:_SHORT_HASH], _by_subject(commit.text.partition("\n")[0])]


def _reverted(subject: str, body: str) -> str:
    """By the subject where that is given, since a rebase changes the hash."""
    if found := _REVERTED_SUBJECT.match(subject):
        return _by_subject(found[1])
    found = _REVERTED_HASH.search(f"{subject}\n{body}")
    return found[1][:_SHORT_HASH].lower() if found else ""


def _by_subject(subject: str) -> str:
    return f"subject {zlib.crc32(subject.strip().encode()):08x}"
