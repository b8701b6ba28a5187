"""How alike memories are in their words. It needs no model, and never drops a save."""

from collections.abc import Sequence

from byheart.access import projects
from byheart.memory.core import Core
from byheart.memory.whole.finding import Among, Held
from byheart.model.caller import Caller
from byheart.model.rows import Stored
from byheart.search import terms
from byheart.search.query import Query
from byheart.store import memories

_READ = 2000
_COMPARED = 8


def novelty(core: Core, caller: Caller, memory: Stored, among: Among) -> float:
    """1 if no other of these memories shares a word with it, and 0 if one has the same words."""
    words = _words(memory)
    query = Query(text="", terms=sorted(words))
    project = projects.locate(core.store, caller, among.project)
    with core.store.read() as tx:
        spaces = among.spaces(tx, caller, project)
        seqs = {
            hit.seq
            for where in among.filters(tx, spaces)
            for hit in core.search.find(tx, spaces, query, where).hits[:_COMPARED]
        }
        others = memories.by_seq(tx, seqs - {memory.seq}).values()
    return 1 - max((terms.overlap(words, _words(other)) for other in others), default=0)


def varied(hits: Sequence[Held], limit: int, diversity: float) -> list[Held]:
    """Maximal marginal relevance: each next hit loses by its overlap with those chosen."""
    words = [_words(held.memory) for held in hits]
    repeated = dict.fromkeys(range(len(hits)), 0.0)
    chosen: list[Held] = []
    while repeated and len(chosen) < limit:
        best = max(
            repeated, key=lambda n: (1 - diversity) * hits[n].likeness - diversity * repeated[n]
        )
        chosen.append(hits[best])
        del repeated[best]
        for n, most in repeated.items():
            repeated[n] = max(most, terms.overlap(words[n], words[best]))
    return chosen


def _words(memory: Stored) -> set[str]:
    return set(terms.terms(f"{memory.title} {memory.text[:_READ]}"))
