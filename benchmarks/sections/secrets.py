"""The secrets gate on real markdown: what it flags as written, and what it catches when planted."""

import random
import string
from collections import Counter
from collections.abc import Callable, Iterator

from benchmarks import report
from benchmarks.options import Options
from benchmarks.sets import MissingData
from byheart.model import secrets

_ALPHANUMERIC = string.ascii_letters + string.digits
_HEX = "0123456789abcdef"
_WORDS = ("winter", "falcon", "orange", "marble", "pepper", "thunder", "silver", "maple")
_PROSE = ("Use {} for staging.", "TOKEN={}", '"value": "{}"', "`{}`")
_KEYS = ("API_KEY={}", '"client_secret": "{}"', "The token is {}", "Authorization: Bearer {}")
_PASSWORDS = ("DB_PASSWORD={}", "The password is {}", "postgres://app:{}@db.shop.io/shop")
_VENDORS = ("ghp_", "glpat-", "xoxb-1-", "sk_" + "live_", "AIza", "sk-proj-", "npm_", "hf_")


def _random(rng: random.Random, letters: str, length: int) -> str:
    return "".join(rng.choices(letters, k=length))


def _card(rng: random.Random) -> str:
    digits = rng.choice(("4", "51", "55"))
    digits += _random(rng, string.digits, 15 - len(digits))
    doubled = sum(sum(divmod(int(digit) * 2, 10)) for digit in digits[::-2])
    return digits + str(-(doubled + sum(map(int, digits[-2::-2]))) % 10)


_KINDS: dict[str, tuple[Callable[[random.Random], str], tuple[str, ...]]] = {
    "A vendor's key": (lambda r: r.choice(_VENDORS) + _random(r, _ALPHANUMERIC, 36), _PROSE),
    "A random key, named as one": (
        lambda r: _random(r, r.choice((_ALPHANUMERIC, _HEX)), 32),
        _KEYS,
    ),
    "A random password": (lambda r: _random(r, _ALPHANUMERIC, 14), _PASSWORDS),
    "A word and a number": (
        lambda r: r.choice(_WORDS).title() + str(r.randrange(9999)),
        _PASSWORDS,
    ),
    "Three words": (lambda r: "-".join(r.sample(_WORDS, 3)), _PASSWORDS),
    "A card number": (_card, _PROSE),
}


def run(options: Options) -> Iterator[str]:
    paths = sorted((options.data / "markdown").rglob("*.md"))
    if not paths:
        raise MissingData(f"Put markdown files in {options.data / 'markdown'}.")
    texts = [path.read_text(encoding="utf-8", errors="replace") for path in paths]
    flagged = [
        (path.name, str(text.count("\n", 0, start) + 1), mask.strip("[]"))
        for path, text in zip(paths, texts, strict=True)
        for start, _, mask in secrets.places(text)
    ]
    yield f"{len({name for name, _, _ in flagged})} of {len(paths)} files are flagged as written."
    yield report.table(["File", "Line", "Taken for"], flagged)
    rng, caught = random.Random(0), Counter[str]()
    for text in texts:
        lines = text.splitlines() or [""]
        for kind, (make, frames) in _KINDS.items():
            secret, at = make(rng), rng.randrange(len(lines))
            planted = [lines[at - 1], rng.choice(frames).format(secret), lines[at]]
            caught[kind] += secret not in secrets.redact("\n".join(planted))
    rows = ([kind, report.number(caught[kind] / len(texts), "%")] for kind in _KINDS)
    yield report.table(["Planted once in each file", "Caught"], rows)
