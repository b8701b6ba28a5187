"""Which models a store uses, and their folders. Only vectors of one spec are compared."""

import re
import zlib
from pathlib import Path

import msgspec
from msgspec import Struct

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
MANIFEST = "manifest.json"
POOLINGS = ("mean", "mean_sqrt_len_tokens", "weightedmean", "cls", "max", "lasttoken")


class Calibration(Struct, frozen=True):
    """What a model's cosines mean, measured on the probes in `embedder.py`."""

    unrelated: float = 0.0
    related: float = 1.0
    multilingual: bool = True
    spread: float = 0.08
    """The standard deviation among unrelated texts, on the scale of `Embedder.similarity`."""


class Prefixes(Struct, frozen=True):
    """What a model was trained to find in front of a query, and in front of a stored text."""

    query: str = ""
    passage: str = ""


_INSTRUCTED = "Instruct: Given a question, retrieve passages that answer it\nQuery: "
# Only their model cards say so. The first pattern that matches the name applies.
_PREFIXES = {
    r"nomic-embed-text|modernbert-embed": Prefixes("search_query: ", "search_document: "),
    r"qwen3-embedding|\be5\b.{0,40}instruct": Prefixes(_INSTRUCTED),
    r"\be5\b": Prefixes("query: ", "passage: "),
    r"arctic-embed(2|.{0,40}v2)": Prefixes("query: "),
    r"arctic-embed|mxbai-embed-large|bge-(small|base|large)(?!-zh)": Prefixes(
        "Represent this sentence for searching relevant passages: "
    ),
    r"embeddinggemma": Prefixes("task: search result | query: ", "title: none | text: "),
}


def usual_prefixes(name: str) -> Prefixes | None:
    name = "/".join(Path(name).parts[-2:]).lower()
    return next((known for pattern, known in _PREFIXES.items() if re.search(pattern, name)), None)


class ModelSpec(Struct, frozen=True, omit_defaults=True):
    name: str
    """A hub name, an absolute folder, or the model's name at `url`."""
    revision: str = ""
    """The hub's commit, or a hash of the folder's files."""
    url: str | None = None
    key_variable: str | None = None
    calibration: Calibration = Calibration()
    centred: bool = False
    """Whether the manifest's `centre` is taken from every vector."""
    prefixes: Prefixes | None = None
    """They win over the manifest's."""

    def folder(self, models: Path) -> Path:
        name = re.sub(r"[^\w.-]+", "-", Path(self.name).name)
        return models / f"{name}-{self.revision[:12]}"


DEFAULT = ModelSpec(
    "ibm-granite/granite-embedding-small-english-r2",
    "2ab6fa8ea2d674564defd37171ae19079b864b33",
    calibration=Calibration(unrelated=0.023, related=0.43, multilingual=False, spread=0.098),
    centred=True,
)
FORMER_DEFAULT = ModelSpec(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    calibration=Calibration(unrelated=0.034, related=0.465, multilingual=False),
)
RERANKER = ModelSpec(
    "cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a"
)
SHORT_NAMES = {
    "default": DEFAULT.name,
    "multilingual": "ibm-granite/granite-embedding-97m-multilingual-r2",
}


class Manifest(Struct, frozen=True):
    """Vouches for the graph and the tokenizer in a model's folder."""

    checksums: dict[str, int]
    max_tokens: int
    first_token: bool
    """Whether the first token's vector stands for the text, instead of the mean of all."""
    query_prefix: str
    passage_prefix: str
    centre: list[float] = []
    """What all the model's vectors share. Left in, it would use up most of an int8's range."""
    pooling: str = ""
    """One of `POOLINGS`. A build from before this was recorded may have misread it."""


def checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 18):
            value = zlib.crc32(chunk, value)
    return value


def verify(folder: Path) -> Manifest | None:
    """The manifest, if every file is there and whole."""
    try:
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
        whole = all(checksum(folder / name) == crc for name, crc in manifest.checksums.items())
    except (OSError, msgspec.DecodeError):
        return None
    return manifest if whole else None
