"""Why hooks failed. A hook shows the user nothing, so this is the only trace.

Every hook loads this, so it is apart from the checks in health.py.
"""

import time
from contextlib import suppress
from pathlib import Path

_LARGEST = 200_000
_LINE = 500


def location(home: Path) -> Path:
    return home / "logs" / "hooks.log"


def _stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def write(home: Path, client: str, failure: str) -> None:
    from byheart.model import secrets

    path = location(home)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(exist_ok=True)
    if path.exists() and path.stat().st_size > _LARGEST:
        path.replace(path.with_suffix(".old"))
    line = " ".join(secrets.redact(f"{client}: {failure}"[: 4 * _LINE]).split())[:_LINE]
    with path.open("a", encoding="utf-8", errors="replace") as file:
        file.write(f"{_stamp(time.time())} {line}\n")


def last_day(home: Path) -> list[str]:
    with suppress(OSError):
        lines = location(home).read_text(encoding="utf-8", errors="replace").splitlines()
        return [line for line in lines if line >= _stamp(time.time() - 86_400)]
    return []
