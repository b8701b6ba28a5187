"""Writes the search index, inside the transaction that changes the memories."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence

from byheart.model.rows import Space, Stored
from byheart.search.passages import Passage
from byheart.store.base import Transaction

ACTIVE = 1
CONVERSATION = 2
ASKS = 4
TIMED = 8
PERSONAL = 16

BLOCK = 4096
"""Slots in one row of postings."""
COUNT_BITS = 5
"""A posting is 32 bits, little-endian: the slot, then how often the term occurs there."""
MOST_COUNT = (1 << COUNT_BITS) - 1


def _flags(memory: Stored) -> int:
    return ACTIVE * (memory.state == "active") + CONVERSATION * (memory.kind == "conversation")


def _pack(entries: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(entries)}I", *entries)


def _unpack(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // 4}I", data)


def blocks(slots: int) -> list[int]:
    return list(range(slots // BLOCK + 1))


def postings(
    tx: Transaction, spaces: Sequence[Space], terms: list[str]
) -> dict[str, list[tuple[int, bytes]]]:
    """For each of the terms that occurs, its rows of postings, each with its space."""
    found = defaultdict(list)
    for space in spaces if terms else ():
        for term, data in tx.all(
            "postings_of", space=space.id, blocks=blocks(space.slots), terms=terms
        ):
            found[term].append((space.id, data))
    return found


def count(rows: Iterable[tuple[int, bytes]]) -> int:
    """How many passages hold a term."""
    return sum(len(data) // 4 for _, data in rows)


def slots_in(rows: Iterable[tuple[int, bytes]]) -> list[int]:
    """Those of one space's postings."""
    return [entry >> COUNT_BITS for _, data in rows for entry in _unpack(data)]


def memories_with(
    tx: Transaction, spaces: Sequence[Space], terms: list[str], limit: int
) -> list[int]:
    """The newest active memories that hold any of the terms."""
    slots: dict[int, set[int]] = defaultdict(set)
    for rows in postings(tx, spaces, terms).values():
        for space, data in rows:
            slots[space].update(entry >> COUNT_BITS for entry in _unpack(data))
    seqs = {
        seq
        for space in slots
        for (seq,) in tx.all("active_in_slots", space=space, slots=list(slots[space]), limit=limit)
    }
    return sorted(seqs, reverse=True)[:limit]


def advance(tx: Transaction, space: int, slots: int = 0) -> tuple[int, int]:
    """Count a change to the space. Returns the first new slot and the change's number."""
    [(end, changed)] = tx.all("advance_space", space=space, slots=slots)
    return end - slots, changed


def add(tx: Transaction, entries: Iterable[tuple[Stored, list[Passage]]]) -> None:
    by_space: dict[int, list[tuple[Stored, Passage]]] = defaultdict(list)
    for memory, passages in entries:
        by_space[memory.space] += ((memory, passage) for passage in passages)
    for space, added in by_space.items():
        first, changed = advance(tx, space, len(added))
        rows = []
        by_block: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for slot, (memory, passage) in enumerate(added, first):
            rows.append(
                {
                    "space": space,
                    "slot": slot,
                    "changed": changed,
                    "memory": memory.seq,
                    "at": memory.at,
                    "flags": _flags(memory)
                    + ASKS * passage.asks
                    + TIMED * passage.timed
                    + PERSONAL * passage.personal,
                    "length": passage.length,
                    "start": passage.start,
                    "stop": passage.stop,
                    "vector": passage.vector,
                }
            )
            block_postings, base = by_block[slot // BLOCK], slot << COUNT_BITS
            for term, count in passage.terms.items():
                block_postings[term].append(base + (count if count < MOST_COUNT else MOST_COUNT))
        tx.run_many("add_passage", rows)
        tx.run_many(
            "add_postings",
            (
                {"space": space, "block": block, "term": term, "entries": _pack(entries[term])}
                for block, entries in by_block.items()
                for term in sorted(entries)
            ),
        )


def mark(tx: Transaction, memory: Stored) -> None:
    """Record a change of state, kind or date."""
    _, changed = advance(tx, memory.space)
    tx.run("mark_passages", memory=memory.seq, changed=changed, at=memory.at, flags=_flags(memory))


def drop(tx: Transaction, memory: Stored) -> None:
    """Take the memory out of search. Its postings stay, unused, until `purge`."""
    _, changed = advance(tx, memory.space)
    tx.run("drop_passages", memory=memory.seq, changed=changed)
    tx.run("drop_next_vectors", space=memory.space, memory=memory.seq)


def purge(tx: Transaction, seqs: Sequence[int], terms: list[str] | None = None) -> None:
    """Remove the postings of every passage that these memories once had.

    That is much quicker for one who knows all their `terms`.
    """
    dropped: dict[tuple[int, int], set[int]] = defaultdict(set)
    for space, slot in tx.all("dropped_slots", seqs=list(seqs)):
        dropped[space, slot // BLOCK].add(slot)
    for (space, block), slots in dropped.items():
        if terms is None:
            rows = tx.all("block_postings", space=space, block=block)
        else:
            rows = tx.all("postings_of", space=space, blocks=[block], terms=terms)
        for term, data in rows:
            entries = _unpack(data)
            kept = [entry for entry in entries if entry >> COUNT_BITS not in slots]
            if not kept:
                tx.run("delete_postings", space=space, block=block, term=term)
            elif len(kept) < len(entries):
                tx.run("set_postings", space=space, block=block, term=term, entries=_pack(kept))
