"""Measures what a model's cosines mean, so that one set of thresholds serves every model."""

import numpy as np

from byheart.errors import ModelError
from byheart.search.models.embedder import Backend, unit
from byheart.search.models.spec import Calibration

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


def measure(backend: Backend) -> Calibration:
    questions = unit(backend.embed([question for question, _ in _PROBES], query=True))
    texts = unit(backend.embed([*(answer for _, answer in _PROBES), *_TRANSLATIONS]))
    answers, translations = texts[: len(_PROBES)], texts[len(_PROBES) :]
    cosines = questions @ answers.T
    related = float(cosines.diagonal().mean())
    unrelated = float(cosines[~np.eye(len(_PROBES), dtype=bool)].mean())
    if not related - unrelated > 0.01:
        raise ModelError(
            "This model does not tell related sentences from unrelated ones.",
            "Choose one that was trained for sentence embeddings.",
        )
    translated = float((questions[: len(translations)] * translations).sum(1).mean())
    multilingual = translated - unrelated > 0.5 * (related - unrelated)
    return Calibration(round(unrelated, 3), round(related, 3), multilingual)
