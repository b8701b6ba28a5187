"""Looks through the memories of some spaces for repeats, conflicts and clusters."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from msgspec import Struct

from byheart import unicode
from byheart.memory.core import Core, Progress, no_progress
from byheart.model.rows import FOLDER_LABEL, Space, Stored
from byheart.search import engine, pairs, terms, updates
from byheart.search.models.embedder import Floats, unit
from byheart.search.models.spec import Calibration
from byheart.store import memories

_BATCH = 5000
_COMPARED_FROM = 0.65


class Survey(Struct):
    memories: list[Stored]
    """Oldest first, here and in every group."""
    repeats: list[list[Stored]]
    conflicts: list[tuple[Stored, Stored]]
    clusters: list[list[Stored]]


def survey(
    core: Core, spaces: Sequence[Space], threshold: float, progress: Progress = no_progress
) -> Survey:
    """`threshold` is the least similarity that joins two memories into a cluster."""
    ids = [space.id for space in spaces]
    rows: list[Stored] = []
    with core.store.read() as tx:
        while batch := memories.select(
            tx, "active_after", spaces=ids, after=rows[-1].seq if rows else 0, limit=_BATCH
        ):
            rows += batch
        stored: dict[int, bytes] = dict(tx.all("first_vectors", spaces=ids))  # the longest wins
        calibration = engine.state(tx).model.calibration
    rows.sort(key=lambda memory: (memory.at, memory.seq))
    twins = defaultdict(list)
    for memory in rows:
        twins[_wording(memory)].append(memory)
    distinct = sorted((group[-1] for group in twins.values()), key=lambda m: (m.at, m.seq))
    close_pairs = alike(distinct, stored, calibration, min(threshold, _COMPARED_FROM), progress)
    outdated, close = [], []
    for done, (older, newer, similarity) in enumerate(close_pairs, 1):
        if updates.outdates(older, newer):
            outdated.append((older, newer, similarity))
        elif similarity >= threshold:
            close.append((older, newer, similarity))
        if done % 1000 == 0 or done == len(close_pairs):
            progress("Looking for conflicts", done, len(close_pairs))
    with core.store.read() as tx:
        apart = memories.linked(tx, {pair[0].seq for pair in outdated}, updates.DISTINCT)
    outdated = [pair for pair in outdated if frozenset((pair[0].seq, pair[1].seq)) not in apart]
    repeats = sorted((group for group in twins.values() if len(group) > 1), key=len, reverse=True)
    return Survey(rows, repeats, _closest_first(outdated), _groups(_closest_first(close)))


def _closest_first(alike: list[tuple[Stored, Stored, float]]) -> list[tuple[Stored, Stored]]:
    return [(older, newer) for older, newer, _ in sorted(alike, key=lambda pair: -pair[2])]


def _wording(memory: Stored) -> tuple[object, ...]:
    """Equal for true repeats: they differ in spacing, a first capital, articles or a full stop.

    Every other word, sign and number counts, and so does their order.
    """
    text = unicode.normalize("NFC", memory.text).strip().removesuffix(".")
    if "\n" not in text:  # in code, spacing has meaning
        words = re.sub(r"^(The|An?) (?=[a-z])|(?<= )(the|an?) (?=\w)", "", " ".join(text.split()))
        text = words[:1].lower() + words[1:] if words[1:2].islower() else words
    when = None if updates.is_statement(memory) else memory.at
    return (
        text,
        memory.title,
        memory.kind,
        memory.status,
        _partition(memory),
        memory.key,
        memory.author,
        when,
    )


def _partition(memory: Stored) -> tuple[str, str]:
    """Some readers see only one, so a merge across two would take a memory from them."""
    return memory.partition, str(memory.metadata.get(FOLDER_LABEL, ""))


def alike(
    rows: list[Stored],
    stored: dict[int, bytes],
    scale: Calibration,
    least: float,
    progress: Progress = no_progress,
) -> list[tuple[Stored, Stored, float]]:
    """Pairs on one subject come together. Memories without a vector are compared by their words."""
    embedded = [memory for memory in rows if stored.get(memory.seq)]
    others = [memory for memory in rows if not stored.get(memory.seq)]
    report = partial(progress, "Comparing")
    found = []
    if embedded:
        steepness = 0.5 / (scale.related - scale.unrelated)
        vectors = _decode([stored[memory.seq] for memory in embedded])
        found += [
            (embedded[a], embedded[b], (cosine - scale.unrelated) * steepness)
            for a, b, cosine in pairs.alike(vectors, scale.unrelated + least / steepness, report)
        ]
    if others:
        vectors = pairs.word_vectors([terms.terms(memory.text[:1000]) for memory in others])
        found += [(others[a], others[b], c) for a, b, c in pairs.alike(vectors, least, report)]
    return [pair for pair in found if _partition(pair[0]) == _partition(pair[1])]


def _decode(blobs: list[bytes]) -> Floats:
    vectors = np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1).astype(np.float32)
    for start in range(0, len(vectors), _BATCH):
        vectors[start : start + _BATCH] = unit(vectors[start : start + _BATCH])
    return vectors


def _groups(close: Iterable[tuple[Stored, Stored]]) -> list[list[Stored]]:
    """Joins the closest pairs first. A cap keeps chains from running one subject into the next."""
    group_of: dict[int, list[Stored]] = {}
    for pair in close:
        first, second = (group_of.setdefault(memory.seq, [memory]) for memory in pair)
        if first is not second and len(first) + len(second) <= 20:
            first += second
            group_of.update((memory.seq, first) for memory in second)
    groups = {id(group): group for group in group_of.values() if len(group) > 1}.values()
    return sorted((sorted(g, key=lambda m: (m.at, m.seq)) for g in groups), key=len, reverse=True)
