"""A domain is an exact partition of the caller's own memory, or else the address of a room."""

from byheart import unicode
from byheart.access import rights
from byheart.mcp.catalogue import Json
from byheart.memory.core import Core
from byheart.memory.whole import finding
from byheart.memory.whole.finding import Among
from byheart.model.caller import Caller

GENERAL = "general"
ADDRESS = "xroom:"


def room(domain: str | None) -> str | None:
    """The scope of the room that this names."""
    if domain and domain.startswith(ADDRESS):
        return rights.ROOM + domain.removeprefix(ADDRESS)
    return None


def among(domain: str | None) -> Among:
    if scope := room(domain):
        return Among(scope=scope)
    if not domain:
        return Among(rooms=False)
    return Among(rooms=False, partitions=("", GENERAL) if domain == GENERAL else (domain,))


def room_or_all(domain: str | None) -> Among:
    return among(domain if room(domain) else None)


def destination(domain: str) -> Json:
    """The original has one store for all projects."""
    scope = room(domain)
    return {"scope": scope or "user", "partition": "" if scope else domain}


def name(partition: str) -> str:
    return partition or GENERAL


def in_use(core: Core, caller: Caller) -> list[str]:
    return sorted(set(map(name, finding.partitions(core, caller, among(None)))))


def plain(domain: str) -> str:
    """Without what a reader overlooks: case, spaces and invisible characters."""
    folded = unicode.normalize("NFKC", domain).casefold()
    return "".join(c for c in folded if c.isprintable() and not c.isspace())


def lookalike(domain: str, known: list[str]) -> str | None:
    return next(
        (other for other in known if other != domain and plain(other) == plain(domain)), None
    )
