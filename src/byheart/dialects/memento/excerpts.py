"""What `read_all` keeps of files that are too long for one reply."""

import os

from byheart.api.pipeline import Api
from byheart.dialects.memento.folders import file_of
from byheart.errors import InvalidInput
from byheart.model import secrets

_LIMIT = 80_000
_VARIABLE = "MEMENTO_READ_LIMIT"
_FILES = 200
# The latest tasks and logs show even when the decisions take all the room.
_LEAST = 2000


def limit(api: Api) -> int | None:
    """In characters. None if the user has lifted it."""
    given = os.environ.get(_VARIABLE, "").strip() if api.caller.folder else ""
    if given and not (given.isdecimal() and len(given) < 19):
        raise InvalidInput(f"{_VARIABLE} must be a number of characters, or 0 for no limit.")
    return (int(given) or None) if given else _LIMIT


def _rank(name: str) -> int:
    if name in (file_of("decision"), file_of("contract")):
        return 0
    return 2 if name == file_of("log") else 1


def parts(api: Api, texts: dict[str, str]) -> list[str]:
    """Each file under its name. Decisions and contracts get room first, and the log last."""
    if (room := limit(api)) is None:
        return [f"<!-- file: {name} -->\n\n{text}" for name, text in texts.items()]
    advice = "search finds them" + f", and {_VARIABLE}=0 lifts the limit" * bool(api.caller.folder)
    names = sorted(texts, key=_rank)[:_FILES]
    kept: dict[str, str] = {}
    for rank in range(3):
        group = [name for name in names if _rank(name) == rank]
        share = _share([len(texts[name]) for name in group], max(room, _LEAST))
        kept |= {name: _ending(texts[name], share, advice) for name in group}
        room -= sum(len(kept[name]) for name in group)
    found = [f"<!-- file: {name} -->\n\n{kept[name]}" for name in texts if name in kept]
    if len(kept) < len(texts):
        found.append(f"<!-- {len(texts) - len(kept)} more files were left out; {advice} -->")
    return found


def _share(lengths: list[int], room: int) -> int:
    """The most that one file may take. Short files are whole, and long ones split the rest."""
    for done, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - done)):
            return share
        room -= length
    return max(lengths, default=0)


def _ending(text: str, length: int, advice: str) -> str:
    """Entries are appended, so the end of a file is its newest part."""
    if len(text) <= length:
        return text
    # Cut through, a secret would no longer be recognised.
    tail = secrets.redact(text)[-length:]
    tail = tail[max(tail.find("<!-- id:"), 0) :]
    remark = f"{len(text) - len(tail):,} earlier characters were left out; {advice}"
    return f"<!-- {remark} -->\n\n{tail}"
