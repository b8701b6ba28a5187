"""The systems that can be measured. To add one, implement `base.System` and list it here."""

from collections.abc import Callable
from functools import partial

from benchmarks.options import Options
from benchmarks.systems.base import System
from benchmarks.systems.baselines import Fts5, Vectors
from benchmarks.systems.peers import McpMemoryService, Mempalace
from benchmarks.systems.product import Byheart

SYSTEMS: dict[str, Callable[[Options], System]] = {
    "byheart-best": partial(Byheart, mode="best"),
    "byheart-fast": partial(Byheart, mode="fast"),
    "byheart-keyword": partial(Byheart, mode="keyword"),
    "mempalace": Mempalace,
    "mcp-memory-service": McpMemoryService,
    "fts5": lambda _: Fts5(),
    "vectors": Vectors,
}


def chosen(options: Options) -> list[System]:
    return [make(options) for name, make in SYSTEMS.items() if name in (options.systems or SYSTEMS)]
