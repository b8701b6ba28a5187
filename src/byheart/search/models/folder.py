"""A model on disk: a graph, a tokenizer and a manifest that vouches for both."""

import re
import zlib
from pathlib import Path

import msgspec

from byheart.search.models.spec import ModelSpec

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
MANIFEST = "manifest.json"


class Manifest(msgspec.Struct, frozen=True):
    checksums: dict[str, int]
    max_tokens: int
    first_token: bool
    """Whether the first token's vector stands for the text, instead of the mean of all."""
    query_prefix: str
    passage_prefix: str


def locate(models: Path, choice: ModelSpec) -> Path:
    name = re.sub(r"[^\w.-]+", "-", Path(choice.name).name)
    return models / f"{name}-{choice.revision[:12]}"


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
