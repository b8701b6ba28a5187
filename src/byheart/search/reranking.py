"""`best` mode: a cross-encoder reads the query with each leading hit, and adds to its score."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from byheart.model.rows import Stored
from byheart.search import passages
from byheart.search.hits import Hit
from byheart.search.language import is_english

if TYPE_CHECKING:
    from byheart.search.models.local import Reranker

DEPTH = 20
_WEIGHT = 0.055
# Below this logit the model sees no answer, and the order of its scores is noise.
_FLOOR = -7.0
# A hit this far behind the first does not catch up, so it is not worth reading.
_REACH = 0.45
# It was trained on short questions. On pasted traces and long tasks it does harm.
_QUERY_LENGTH = 250


def rerank(
    load: Callable[[], "Reranker"], query: str, hits: Sequence[Hit], stored: Mapping[int, Stored]
) -> None:
    """Adds to the scores of the hits that could still come first. The rest keep their places."""
    near = [hit for hit in hits[:DEPTH] if hits[0].score - hit.score < _REACH]
    texts = {hit.seq: passages.reading(stored[hit.seq], hit.start, hit.stop) for hit in near}
    readable = [hit for hit in near if is_english(texts[hit.seq])]
    if len(readable) < 2 or len(query) > _QUERY_LENGTH or not is_english(query):
        return
    logits = load().score(query, [texts[hit.seq] for hit in readable])
    gains = _WEIGHT * (logits.clip(min=_FLOOR) - _FLOOR)
    read = {hit.seq: float(gain) for hit, gain in zip(readable, gains, strict=True)}
    for hit in near:
        hit.add("reranker", read.get(hit.seq, float(gains.mean())))
