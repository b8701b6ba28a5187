"""Loads the named statements of `sql/`.

`-- name: x` starts a statement, `{x}` includes another one, and `IN :x` binds a list.
"""

import re
from functools import cache
from pathlib import Path


@cache
def _sources() -> dict[str, str]:
    statements: dict[str, str] = {}
    for path in sorted((Path(__file__).parent / "sql").iterdir()):
        for part in path.read_text(encoding="utf-8").split("-- name: ")[1:]:
            name, _, text = part.partition("\n")
            statements[name.strip()] = text.strip()
    return statements


def statement(name: str) -> str:
    return re.sub(r"\{(\w+)\}", lambda found: statement(found[1]), _sources()[name])
