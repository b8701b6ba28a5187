"""What sync costs in a large store. It searches by keywords, so no time goes to embedding."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import corpus, report, timing
from benchmarks.client import ServerError
from benchmarks.corpus import SMALL
from benchmarks.options import Options, environment
from benchmarks.report import Target, number
from benchmarks.sets import Item
from benchmarks.systems.product import Home, new_home

_MODE = "keyword"
# "The same" leaves room for noise, and for listing a folder with more files.
_SAME = 1.25
_SAVES = 2000
_notes = count()


def run(options: Options) -> Iterator[str]:
    items = corpus.large(options).items
    at_large = f"at {len(items):,}"
    with ExitStack() as stack:
        first, second, unsynced, small, beside = (
            stack.enter_context(new_home(options)) for _ in range(5)
        )
        report.progress(f"sync: importing {len(items):,}")
        first.load(items, _MODE)
        carried = _export_and_import(first, unsynced)
        joined = _join(first, second)
        size = sum(path.stat().st_size for path in _folder(first).rglob("*.byh"))
        small.load(items[:SMALL], _MODE)
        _join(small, beside)
        python = partial(subprocess.run, env=environment(first.path), check=True)
        ms = timing.launch_medians_ms(
            {
                "bare": partial(timing.elapsed_ms, python, [sys.executable, "-c", "pass"]),
                "idle": partial(_idle_ms, first),
                "large": partial(_one_change_ms, first, second, items[0]),
                "small": partial(_one_change_ms, small, beside, items[0]),
            }
        )
        saves = _saves_ms(first, unsynced, items[:_SAVES])
    yield f"Two copies of {len(items):,} memories fill {number(size / 1e6, 'MB')} of the folder."
    rows = {
        "First sync of two machines, against export and import": (joined, carried, 2, "s"),
        "Nothing new, against `python -c pass`": (ms["idle"], ms["bare"], 10, "ms"),
        f"One change sent and received, against {SMALL:,}": (ms["large"], ms["small"], _SAME, "ms"),
        "A save, against sync off": (saves["on"], saves["off"], 1.1, "ms"),
    }
    yield report.targets(
        Target(f"{name}, {at_large}", measured, "at most", reference, factor, unit)
        for name, (measured, reference, factor, unit) in rows.items()
    )


def _folder(home: Home) -> Path:
    return home.path / "shared"


def _sync(home: Home, *arguments: str) -> dict:
    return json.loads(home.run(_MODE, "sync", *arguments, "--json"))


def _export_and_import(source: Home, target: Home) -> float:
    report.progress("sync: exporting and importing")
    file, started = source.path / "export.jsonl", time.perf_counter()
    file.write_bytes(source.run(_MODE, "export"))
    target.run(_MODE, "import", str(file))
    return time.perf_counter() - started


def _join(first: Home, second: Home) -> float:
    """Until both have written their files and read the other's."""
    report.progress("sync: joining")
    folder, started = str(_folder(first)), time.perf_counter()
    sent = _sync(first, folder)
    received = _sync(second, folder, "--key", sent["key"])
    _sync(first)
    seconds = time.perf_counter() - started
    if not sent["sent"] == received["received"] > 0:
        raise ServerError(f"{sent['sent']} memories were sent, and {received['received']} came.")
    return seconds


def _idle_ms(home: Home) -> float:
    _sync(home)
    return timing.elapsed_ms(_sync, home)


def _one_change_ms(first: Home, second: Home, item: Item) -> float:
    """To a memory in a full page, which is the most that a change costs."""
    first.run(_MODE, "revise", item.key, "--text", f"{item.text} Note {next(_notes)}.")
    started = time.perf_counter()
    sent, received = _sync(first)["sent"], _sync(second)["received"]
    elapsed = time.perf_counter() - started
    if (sent, received) != (1, 1):
        raise ServerError(f"Of one change, {sent} were sent and {received} came.")
    _sync(first)
    return elapsed * 1000


def _saves_ms(synced: Home, unsynced: Home, items: Sequence[Item]) -> dict[str, float]:
    """Through servers, for long enough that the one syncs in the background meanwhile."""
    report.progress("sync: saving")
    saves = [Item(item.key, f"{item.text} Again.") for item in items]
    with synced.serve_ready(_MODE) as on, unsynced.serve_ready(_MODE) as off:
        return timing.medians_ms({"on": on.save, "off": off.save}, saves)
