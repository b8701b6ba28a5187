"""What an import did, or would do."""

from msgspec import Struct

from byheart.interchange.items import Skipped
from byheart.memory import secrets


class Imported(Struct, kw_only=True):
    format: str = ""
    imported: int = 0
    updated: int = 0
    known: int = 0
    links: int = 0
    skipped: list[Skipped] = []
    dry_run: bool = False
    note: str | None = None

    def skip(self, place: str, reason: str, harmless: bool = False) -> None:
        self.skipped.append(Skipped(place, secrets.redact(reason), harmless))
