"""Recall and save beside the peers, with every server up at once on the same 1,000 memories."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import partial

from benchmarks import corpus, report, systems, timing
from benchmarks.options import Options
from benchmarks.report import Target
from benchmarks.systems.base import top_ten
from benchmarks.systems.peers import Peer, PeerIndex
from benchmarks.systems.product import Byheart, Server


def run(options: Options) -> Iterator[str]:
    work = corpus.everyday(options)
    servers: dict[str, Server | PeerIndex] = {}
    with ExitStack() as stack:
        for system in systems.chosen(options):
            if isinstance(system, Byheart | Peer):
                report.progress(f"speed: loading {system.name}")
                opened: AbstractContextManager[Server | PeerIndex] = system.open(work.items)
                servers[system.name] = stack.enter_context(opened)
        recalls = {name: partial(top_ten, server) for name, server in servers.items()}
        recall = timing.medians_ms(recalls, work.queries[: options.rounds])
        saves = {name: server.save for name, server in servers.items()}
        save = timing.medians_ms(saves, work.saves[: options.rounds])
        resident = {name: server.resident_mb() for name, server in servers.items()}

    yield report.table(
        [f"At {len(work.items):,} memories", "Recall, median", "Save, median", "Resident"],
        (
            [
                name,
                report.number(recall[name], "ms"),
                report.number(save[name], "ms"),
                report.number(resident[name], "MB"),
            ]
            for name in servers
        ),
    )
    peers = [name for name, server in servers.items() if isinstance(server, PeerIndex)]
    yield report.targets(_targets(recall, peers))


def _targets(recall: dict[str, float], peers: list[str]) -> Iterator[Target]:
    if "byheart-fast" in recall and peers:
        fastest = min(peers, key=recall.__getitem__)
        label = f"`fast` recall, against the fastest peer ({fastest})"
        yield Target(label, recall["byheart-fast"], "at most", recall[fastest], 1 / 3, "ms")
    if "byheart-best" in recall and "mempalace" in peers:
        label = "`best` recall, against mempalace"
        yield Target(label, recall["byheart-best"], "at most", recall["mempalace"], 1 / 1.5, "ms")
