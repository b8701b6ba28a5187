"""Reading and writing memories, with their tags, history, links and places in memory folders."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any

import msgspec
from msgspec.structs import asdict

from byheart import times
from byheart.model.rows import ABSENT, FileEntry, Filter, Space, Stored, StoredLink
from byheart.records import Change
from byheart.store.base import Row, Transaction

_JSON_FIELDS = ("tags", "files", "anchors", "concepts", "metadata")
_JSON_START = Stored.__struct_fields__.index("tags")
_JSON_STOP = _JSON_START + len(_JSON_FIELDS)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _stored(row: Row) -> Stored:
    values = list(row)
    values[_JSON_START:_JSON_STOP] = map(msgspec.json.decode, row[_JSON_START:_JSON_STOP])
    memory = Stored(*values)
    memory.pinned = bool(memory.pinned)
    return memory


def _columns(memory: Stored) -> dict[str, Any]:
    columns = asdict(memory)
    for name in _JSON_FIELDS:
        columns[name] = _json(columns[name])
    columns["pinned"] = int(memory.pinned)
    return columns


def select(tx: Transaction, statement: str, /, **parameters: Any) -> list[Stored]:
    return [_stored(row) for row in tx.all(statement, **parameters)]


def by_seq(tx: Transaction, seqs: Iterable[int]) -> dict[int, Stored]:
    return {memory.seq: memory for memory in select(tx, "memories_by_seq", seqs=list(seqs))}


def spaces(tx: Transaction, ids: Iterable[int]) -> list[Space]:
    return [Space(*row) for row in tx.all("spaces_by_id", ids=list(set(ids)))]


def insert(tx: Transaction, memory: Stored) -> None:
    """Add the row and give `memory` its `seq`."""
    memory.seq = tx.all("add_memory", **_columns(memory))[0][0]
    _add_tags(tx, memory)


def update(tx: Transaction, memory: Stored) -> None:
    tx.run("update_memory", **_columns(memory))
    tx.run("clear_tags", memory=memory.seq)
    _add_tags(tx, memory)


def _add_tags(tx: Transaction, memory: Stored) -> None:
    for tag in {tag.casefold() for tag in memory.tags}:
        tx.run("add_tag", memory=memory.seq, tag=tag)


def conditions_of(spaces: Sequence[Space], where: Filter) -> dict[str, Any]:
    tags = {tag.casefold() for tag in where.tags}
    conditions: dict[str, Any] = asdict(where) | {
        "spaces": [space.id for space in spaces],
        "tags": list(tags),
        "any_partition": int(where.partitions is None),
        "partitions": list(where.partitions or ()),
        "authors": list(where.authors or ()),
        "others_write": [space.id for space in spaces if space.shared and where.authors],
        "tags_needed": min(len(tags), 1) if where.any_tag else len(tags),
        "first": where.since,
        "last": where.until,
        "since": where.since - abs(where.utc_offset),
        "until": where.until + abs(where.utc_offset),
    }
    if where.as_of is not None:
        conditions["states"] = ["active", "superseded"]
        conditions["until"] = min(conditions["until"], where.as_of)
    return conditions


def matching(tx: Transaction, spaces: Sequence[Space], where: Filter) -> list[int]:
    """The `seq` of every memory that passes the filter."""
    [(seqs,)] = tx.all("filtered_seqs", **conditions_of(spaces, where))
    return msgspec.json.decode(f"[{seqs}]", type=list[int])


def count(tx: Transaction, spaces: Sequence[Space], where: Filter) -> dict[int, int]:
    """How many memories pass the filter, by space."""
    return dict(tx.all("count_by_space", **conditions_of(spaces, where)))


def newest(
    tx: Transaction,
    spaces: Sequence[Space],
    where: Filter,
    limit: int,
    after: tuple[int, int] | None = None,
) -> list[Stored]:
    """A page, newest first, and then those dated in the future.

    `after` is the `at` and `seq` of the last row of the page before.
    """
    horizon, seqs = times.horizon(), list[int]()
    periods = [(times.EARLIEST, horizon), (horizon + 1, times.LATEST)]
    for first, last in periods[bool(after and after[0] > horizon) :]:
        conditions = conditions_of(spaces, where) | {"before_seq": 2**62}
        conditions |= {
            "since": max(conditions["since"], first),
            "until": min(conditions["until"], last),
        }
        if after and after[0] <= conditions["until"]:
            conditions["until"], conditions["before_seq"] = after
        if room := limit - len(seqs):
            seqs += (seq for (seq,) in tx.all("filtered_page", limit=room, **conditions))
        after = None
    found = by_seq(tx, seqs)
    return [found[seq] for seq in seqs]


def last_used(
    tx: Transaction, spaces: Sequence[Space], where: Filter, limit: int, offset: int
) -> list[Stored]:
    rows = tx.all("filtered_by_use", limit=limit, offset=offset, **conditions_of(spaces, where))
    found = by_seq(tx, (seq for (seq,) in rows))
    return [found[seq] for (seq,) in rows]


def anchored(
    tx: Transaction, spaces: Sequence[Space]
) -> list[tuple[int, list[str], dict[str, str]]]:
    """The `seq`, files and anchors of every memory that has files, newest first."""
    rows = tx.all(
        "anchored_memories", spaces=[space.id for space in spaces], horizon=times.horizon()
    )
    decode = msgspec.json.decode
    return [(seq, decode(files), decode(anchors)) for seq, files, anchors in rows]


def add_changes(tx: Transaction, changes: Iterable[tuple[int, Change]]) -> None:
    """Each with the `seq` of its memory."""
    parse = cache(partial(times.parse, name="at"))  # an import's changes share one time
    rows = (
        asdict(change) | {"memory": seq, "at": parse(change.at), "was": _json(change.was)}
        for seq, change in changes
    )
    tx.run_many("add_change", rows)


def history(tx: Transaction, seqs: Iterable[int]) -> dict[int, list[Change]]:
    """Each memory's changes, oldest first."""
    found: dict[int, list[Change]] = {seq: [] for seq in seqs}
    for seq, version, action, at, author, source, reason, was in tx.all(
        "changes_of", seqs=list(found)
    ):
        found[seq].append(
            Change(
                version=version,
                action=action,
                at=times.iso(at),
                author=author,
                source=source,
                reason=reason,
                was=msgspec.json.decode(was),
            )
        )
    return found


def links(tx: Transaction, seqs: Iterable[int]) -> list[StoredLink]:
    """The links from and to these memories, strongest first."""
    return [StoredLink(*row) for row in tx.all("links_of", seqs=list(seqs))]


def file_entries(tx: Transaction, seqs: Iterable[int]) -> dict[int, FileEntry]:
    return {row[0]: FileEntry(*row) for row in tx.all("entries_of", seqs=list(seqs))}


def file_entry(tx: Transaction, memory: Stored) -> FileEntry:
    return file_entries(tx, [memory.seq]).get(memory.seq) or FileEntry(memory.seq, memory.space)


def set_file_entry(tx: Transaction, entry: FileEntry) -> None:
    tx.run("set_entry", **asdict(entry))


def entry_copies(tx: Transaction, space: int, ids: Iterable[str]) -> list[Stored]:
    """The rows of these entries in every working tree of the project, absent ones too."""
    return select(tx, "entry_copies", space=space, ids=list(ids))


def successor_in_folder(tx: Transaction, memory: Stored) -> Stored | None:
    """What replaced it, if that is in the same folder."""
    rows = select(tx, "memories_by_id", ids=[memory.superseded_by])
    wanted = (memory.superseded_by, memory.space)
    return next(
        (row for row in rows if (row.id, row.space) == wanted and row.state != ABSENT), None
    )


def invalidate_file(tx: Transaction, space: int, name: str) -> None:
    """Have the next call read this file again. Its name goes too, since that quotes its text."""
    tx.run("delete_folder_files", space=space, names=[name])
    tx.run("invalidate_faulty_files", space=space)  # their problems may name it
    tx.run("invalidate_folder", space=space)


def linked(tx: Transaction, seqs: Iterable[int], type: str) -> set[frozenset[int]]:
    """The ends of these memories' links of one type."""
    return {frozenset((link.source, link.target)) for link in links(tx, seqs) if link.type == type}
