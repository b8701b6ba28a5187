"""A model's files as their publisher made them: in a folder, on the hub, or in the hub's cache."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from byheart.errors import ModelError
from byheart.search.models.spec import SHORT_NAMES, TOKENIZER, ModelSpec

_SAFETENSORS = "model.safetensors"
_EXPORTS = ("onnx/model.onnx", "model.onnx")
_WEIGHTS = (_SAFETENSORS, *_EXPORTS)
_POOLING = "1_Pooling/config.json"
CONFIGS = (
    "config.json",
    _POOLING,
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
)

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_VERBOSITY", "error")


def fetch(spec: ModelSpec, download: Path, progress: bool) -> Path:
    """A folder with the files. It is `download` only if they came from the hub."""
    if Path(spec.name).is_absolute():
        if fingerprint(Path(spec.name)) != spec.revision:
            raise ModelError(f"{spec.name} has changed.", f"Run `byheart models use {spec.name}`.")
        return Path(spec.name)
    try:
        _download(spec, download, progress)
    except ModelError:
        if cached := _cached(spec.name, spec.revision):
            return cached
        raise
    return download


def latest_revision(name: str) -> str:
    try:
        return _hub_listing(name, None)[0]
    except ModelError:
        if cached := _cached(name, None):
            return cached.name
        raise


def fingerprint(source: Path) -> str:
    """A hash of a folder's files, which stands for its revision."""
    present = {name for name in (*_WEIGHTS, *CONFIGS, TOKENIZER) if (source / name).is_file()}
    paths = [source / name for name in _needed(str(source), present)]
    digest = hashlib.sha256()
    try:
        if not is_buildable(source) and (graph := export(source)):
            paths += (graph.parent / name for name in external_weights(graph))
        for path in paths:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise broken(error) from error
    return digest.hexdigest()


def config(source: Path, name: str) -> dict[str, Any]:
    path = source / name
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise broken(f"{name}: {error}") from error


def is_buildable(source: Path) -> bool:
    from byheart.search.models import bert, modernbert

    settings = config(source, "config.json")
    supported = bert.supports(settings) or modernbert.supports(settings)
    return supported and (source / _SAFETENSORS).is_file()


def export(source: Path) -> Path | None:
    """The publisher's own ONNX graph."""
    return next((source / name for name in _EXPORTS if (source / name).is_file()), None)


def external_weights(graph: Path) -> list[str]:
    """The files beside an ONNX graph in which it keeps its weights."""
    import onnx

    def locations(message: Any) -> Iterator[str]:
        if isinstance(message, onnx.TensorProto):
            yield from (entry.value for entry in message.external_data if entry.key == "location")
            return
        for field, value in message.ListFields():
            if field.message_type:
                for part in [value] if hasattr(value, "ListFields") else value:
                    yield from locations(part)

    try:
        names = sorted(set(locations(onnx.load(graph, load_external_data=False))))
    except Exception as error:  # protobuf's, which onnx does not wrap
        raise broken(error) from error
    for name in names:
        if Path(name).anchor or ".." in Path(name).parts:
            raise broken(f"{graph.name} names weights outside its folder")
    return names


def broken(cause: object) -> ModelError:
    return ModelError(f"The model's files are broken or incomplete ({cause}).", "Fetch them again.")


def _needed(name: str, present: set[str]) -> list[str]:
    weights = [file for file in _WEIGHTS if file in present]
    if not weights or TOKENIZER not in present:
        raise ModelError(
            f"{name} lacks files that byheart needs: tokenizer.json, and one of "
            f"{', '.join(_WEIGHTS)}.",
            "Choose another model.",
        )
    return [*(file for file in CONFIGS if file in present), TOKENIZER, *weights]


def _cached(name: str, revision: str | None) -> Path | None:
    """What another program has downloaded, if that is enough."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError, OSError):  # a name that the hub would refuse too
        if isinstance(found := try_to_load_from_cache(name, TOKENIZER, revision=revision), str):
            folder = Path(found).parent
            # Without that file these would build, and give other vectors than everywhere else.
            misread = name in SHORT_NAMES.values() and not (folder / _POOLING).is_file()
            if not misread and any((folder / file).is_file() for file in _WEIGHTS):
                return folder
    return None


def _hub_listing(name: str, revision: str | None) -> tuple[str, set[str]]:
    from huggingface_hub import HfApi

    try:
        info = HfApi().model_info(name, revision=revision, timeout=15)
    except Exception as error:
        raise _unreachable(name, error) from error
    return info.sha or "", {file.rfilename for file in info.siblings or []}


def _download(spec: ModelSpec, target: Path, progress: bool) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            small = (options.get("total") or 0) < 5_000_000
            options |= {"desc": Path(spec.name).name, "disable": small or not progress}
            super().__init__(*args, **options)  # type: ignore[no-untyped-call]

    def get(name: str) -> None:
        try:
            hf_hub_download(
                spec.name, name, revision=spec.revision, local_dir=target, tqdm_class=Bar
            )
        except Exception as error:
            raise _unreachable(spec.name, error) from error

    for name in _needed(spec.name, _hub_listing(spec.name, spec.revision)[1]):
        if name in _WEIGHTS and is_buildable(target):
            break
        get(name)
        if name in _EXPORTS:
            for weights in external_weights(target / name):
                get(Path(name).parent.joinpath(weights).as_posix())
            break


def _unreachable(name: str, error: Exception) -> ModelError:
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
    return ModelError(
        f"Cannot download {name}: {cause}.",
        "Check the name, the network and any proxy, then run `byheart models pull`.",
    )
