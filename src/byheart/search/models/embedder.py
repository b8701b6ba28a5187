"""An embedding model as search uses it: unit vectors, and cosines on a scale common to all."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from byheart.errors import ModelError
from byheart.search.models.spec import Calibration, ModelSpec
from byheart.search.terms import is_english

Floats = NDArray[np.floating[Any]]

# A question and the statement that answers it, each pair on a subject of its own.
_PROBES = (
    ("how do we install dependencies?", "Packages are installed with Poetry, never with pip."),
    ("what time is the daily meeting?", "Stand-up starts at 9:30 every weekday morning."),
    ("where are uploaded pictures kept?", "User images are stored in an object storage bucket."),
    ("is she allergic to anything?", "Her sister cannot eat peanuts or shellfish."),
    ("why does the login test fail sometimes?", "The sign-in spec is flaky because of a race."),
    ("what car does he drive?", "He bought a used electric hatchback last spring."),
    ("how long can a query run?", "The database cancels statements after thirty seconds."),
    ("which font do headings use?", "Titles are set in a bold serif typeface."),
    ("where did they go on holiday?", "The family spent two weeks hiking in Norway."),
    ("who approves refunds?", "Money is returned to customers only after finance signs off."),
    ("how often should the plants be watered?", "The ferns need a drink twice a week."),
    ("what instrument is the child learning?", "Their son has taken cello lessons since May."),
    ("how do I undo a bad release?", "To roll back a deployment, redeploy the previous tag."),
    ("when is the rent due?", "The landlord expects payment on the first of each month."),
    ("what should I cook the bread at?", "Bake the loaf for forty minutes at 220 degrees."),
    ("which team won the final?", "The visitors took the championship on penalties."),
)
# The first four statements, in other languages.
_TRANSLATIONS = (
    "软件包一律用诗歌工具安装，绝不使用其他安装器。",
    "Планёрка начинается в половине десятого каждое буднее утро.",
    "Las imágenes de los usuarios se guardan en un almacén de objetos.",
    "Ihre Schwester darf weder Erdnüsse noch Meeresfrüchte essen.",
)
# Other subjects than the probes', or the centre would push those apart and skew the calibration.
_ASSORTED = """The cache is cleared whenever the worker restarts.
Which river runs through the capital?
Rename the helper and update its callers
We chose a message queue over polling, because it spreads the load.
My knee has hurt since the marathon.
TypeError: cannot read properties of undefined
Copper conducts heat better than steel.
can you make the sidebar collapse on small screens
The treaty was signed after a long siege, and held for a generation.
Who won the prize for chemistry that year?
Certificates are renewed a month before they expire.
I finally finished the painting, thanks for asking!
The committee postponed its vote on the budget.
is there a way to skip the slow checks
Whales migrate to warmer water to give birth.
The user prefers short answers without emoji.
Prices are kept in cents, as integers.
What did the doctor say about the results?
The novel follows three generations of a farming family.
Permission denied while writing the lock file
Trains to the airport leave every ten minutes.
How many moons does the largest planet have?
The parser treats a trailing comma as an error.
She volunteers at the shelter on Saturdays.""".splitlines()


class Backend(Protocol):
    def embed(self, texts: Sequence[str], *, query: bool = False, urgent: bool = True) -> Floats:
        """One vector for each text. Work that is not `urgent` takes one core, and can wait."""

    def knows(self, word: str) -> bool:
        """Whether this is surely a real word, and so no typo."""


def unit(vectors: Floats) -> Floats:
    lengths = np.sqrt((vectors * vectors).sum(-1, keepdims=True))
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def to_int8(vectors: Floats) -> NDArray[np.int8]:
    """Each vector fills the range by itself. Its scale is not kept: cosines ignore it."""
    peaks = np.maximum(np.abs(vectors).max(-1, keepdims=True), 1e-9)
    return np.asarray(np.rint(vectors * (127 / peaks)), np.int8)


class Embedder:
    def __init__(self, spec: ModelSpec, backend: Backend) -> None:
        self.spec = spec
        self._backend = backend
        self.steepness = 0.5 / (spec.calibration.related - spec.calibration.unrelated)
        self.knows = backend.knows

    def reads(self, text: str) -> bool:
        return self.spec.calibration.multilingual or is_english(text)

    def query(self, text: str) -> Floats:
        return unit(self._backend.embed([text], query=True)[0])

    def passages(self, texts: Sequence[str], *, urgent: bool = True) -> list[bytes]:
        """The vectors to store. One is empty where the model would give only noise."""
        vectors = [b""] * len(texts)
        if rows := [row for row, text in enumerate(texts) if self.reads(text)]:
            embedded = self._backend.embed([texts[row] for row in rows], urgent=urgent)
            for row, vector in zip(rows, to_int8(embedded), strict=True):
                vectors[row] = vector.tobytes()
        return vectors

    def restore(self, stored: bytes) -> Floats:
        return unit(np.frombuffer(stored, np.int8).astype(np.float32))

    def similarity(self, cosines: Floats) -> Floats:
        """About 0 for unrelated texts and 0.5 for a question and its answer, for any model."""
        return (cosines - self.spec.calibration.unrelated) * self.steepness


def centre(backend: Backend) -> list[float]:
    """The mean vector of texts on many subjects."""
    return [round(value, 5) for value in unit(backend.embed(_ASSORTED)).mean(0).tolist()]


def calibrate(backend: Backend) -> Calibration:
    """Measures what a model's cosines mean, so that one set of thresholds serves every model."""
    questions = unit(backend.embed([question for question, _ in _PROBES], query=True))
    texts = unit(backend.embed([*(answer for _, answer in _PROBES), *_TRANSLATIONS]))
    answers, translations = texts[: len(_PROBES)], texts[len(_PROBES) :]
    cosines = questions @ answers.T
    related = float(cosines.diagonal().mean())
    others = cosines[~np.eye(len(_PROBES), dtype=bool)]
    unrelated = float(others.mean())
    if not related - unrelated > 0.01:
        raise ModelError(
            "This model does not tell related sentences from unrelated ones.",
            "Choose one that was trained for sentence embeddings.",
        )
    translated = float((questions[: len(translations)] * translations).sum(1).mean())
    multilingual = translated - unrelated > 0.5 * (related - unrelated)
    spread = 0.5 * float(others.std()) / (related - unrelated)
    return Calibration(round(unrelated, 3), round(related, 3), multilingual, round(spread, 3))
