"""Asks a system a store's questions, and keeps the raw answers."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from benchmarks.options import Options
from benchmarks.report import progress
from benchmarks.sets import Store
from benchmarks.systems.base import System

HITS = 10
GROUPS = 5
_LIMIT_FOR_GROUPS = 100  # The most that any of the servers allows.


def rankings(options: Options, system: System, store: Store) -> dict[str, list[str]]:
    """The keys of the hits for each query."""
    queries = dict.fromkeys(question.query for question in store.questions)
    path = options.results and _path(options.results, system, store)
    # byheart is what changes between runs, so its answers are never reused.
    reusable = options.reuse and not system.name.startswith("byheart")
    found: dict[str, list[str]] = {}
    if reusable and path and path.exists():
        found.update(json.loads(path.read_bytes()))
        if queries.keys() <= found.keys():
            return found

    progress(f"{system.name}: {store.name}, {len(store.items)} memories, {len(queries)} questions")
    with system.open(store.items) as index:
        for query in queries:
            hits = index.search(query, _LIMIT_FOR_GROUPS if store.grouped else HITS)
            found[query] = _enough(hits, store)
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(found), encoding="utf-8")
    return found


def _enough(hits: Iterable[str], store: Store) -> list[str]:
    """Reads no further than the metrics look, since the next hit may cost another call."""
    labels = {item.key: item.labels for item in store.items}
    keys: list[str] = []
    for key in hits:
        keys.append(key)
        if len({labels[k] for k in keys}) == GROUPS if store.grouped else len(keys) == HITS:
            break
    return keys


def _path(results: Path, system: System, store: Store) -> Path:
    """Named by all that the system was given, so that changed data is never taken for old."""
    dated = system.name.startswith("byheart")
    given = [(item.text, item.kind, item.at) if dated else item.text for item in store.items]
    digest = hashlib.sha256(json.dumps(given).encode()).hexdigest()[:12]
    return results / f"{system.name}-{system.version()}" / f"{store.name}-{digest}.json"
