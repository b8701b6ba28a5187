"""Loads the named statements of `sql/`.

`-- name: x` starts a statement, `{x}` includes another one, and `IN :x` binds a list.
"""

import re
from functools import cache
from pathlib import Path

SHARED = Path(__file__).parent / "sql"


@cache
def sources(*folders: Path) -> dict[str, str]:
    """The statements by name. A later folder overrides an earlier one."""
    statements: dict[str, str] = {}
    for folder in folders:
        for path in sorted(folder.iterdir()):
            for part in path.read_text(encoding="utf-8").split("-- name: ")[1:]:
                name, _, text = part.partition("\n")
                statements[name.strip()] = text.strip()
    return statements


def statement(name: str, *overrides: Path) -> str:
    text = sources(SHARED, *overrides)[name]
    return re.sub(r"\{(\w+)\}", lambda found: statement(found[1], *overrides), text)
