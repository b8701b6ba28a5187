"""Whether an acknowledged save survives many writers and many kills. It needs POSIX."""

from collections.abc import Iterator
from dataclasses import astuple

from benchmarks import kills, report
from benchmarks.options import Options

_WRITERS, _KILLS = 64, 1_000
_PLACES = {"The database": "project", "A memory folder": "repo"}


def run(options: Options) -> Iterator[str]:
    rows = []
    for place, scope in _PLACES.items():
        report.progress(f"durability: killing writers of scope {scope}")
        with options.home() as home:
            outcome = kills.measure(home, scope, _WRITERS, _KILLS)
        *counts, lost = (f"{count:,}" for count in astuple(outcome))
        rows.append([place, *counts, f"**{lost}**" if outcome.lost else lost])
    columns = ["Kills", "With the lock", "Acknowledged", "Refused", "Kept with no reply", "Lost"]
    yield report.table([f"{_WRITERS} writers into", *columns], rows)
