"""Unicode normalisation in linear time."""

import re
import unicodedata
from itertools import pairwise
from typing import Literal

_LONGEST_RUN = 100


def normalize(form: Literal["NFC", "NFD", "NFKC"], text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so a long run goes in pieces."""
    if len(text) < _LONGEST_RUN or text.isascii():
        return unicodedata.normalize(form, text)
    # No mark is a word character, but for two of half-width kana.
    runs = re.finditer(rf"(?:[^\w\0-\x7f]|[\uff9e\uff9f]){{1,{_LONGEST_RUN}}}+", text)
    cuts = [0, *(run.end() for run in runs if len(run[0]) == _LONGEST_RUN), len(text)]
    return "".join(unicodedata.normalize(form, text[a:b]) for a, b in pairwise(cuts))
