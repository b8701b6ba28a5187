"""What a reply has lost since the release gave it. Added fields are no loss."""

import math

# Wording may change, and so may a cursor's form as long as the old ones are still taken.
_FREE_TEXT = {"note", "message", "cursor", "next_cursor", "store", "version"}


def losses(old, new, place="reply"):
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name not in new:
                yield f"{place}.{name} is gone"
            elif name == "note" and value is None and old.get("stale"):
                continue  # a stale memory comes with a line on how to confirm or replace it
            elif not (name in _FREE_TEXT and type(value) is type(new[name]) is str):
                yield from losses(value, new[name], f"{place}.{name}")
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"{place} had {len(old)} items, and has {len(new)}"
        else:
            for number, pair in enumerate(zip(old, new, strict=True)):
                yield from losses(*pair, f"{place}[{number}]")
    elif _type(old) == _type(new) == "number":
        if not math.isclose(old, new, rel_tol=0, abs_tol=0.002):
            yield f"{place} was {old}, and is {new}"
    elif _type(old) != _type(new) or old != new:
        yield f"{place} was {old!r}, and is {new!r}"


def lost_fields(old, new, place="reply"):
    """Compares names and types alone, for replies that hold new ids or scores."""
    if _type(old) != _type(new):
        yield f"{place} was a {_type(old)}, and is a {_type(new)}"
    elif isinstance(old, dict):
        for name, value in old.items():
            if name not in new:
                yield f"{place}.{name} is gone"
            else:
                yield from lost_fields(value, new[name], f"{place}.{name}")
    elif isinstance(old, list) and old:
        tries = [list(lost_fields(old[0], item, f"{place}[]")) for item in new]
        yield from min(tries, key=len, default=[f"{place} is empty"])


def _type(value):
    return "number" if type(value) in (int, float) else type(value).__name__
