"""Brings a model from the hub or a folder into the models folder, whole or not at all."""

import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from byheart.errors import ModelError
from byheart.search.models.spec import (
    GRAPH,
    MANIFEST,
    RERANKER,
    TOKENIZER,
    Manifest,
    ModelSpec,
    checksum,
    verify,
)

_WEIGHTS = ("model.safetensors", "onnx/model.onnx", "model.onnx")
_CONFIGS = (
    "config.json",
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
)

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_VERBOSITY", "error")


def identify(name: str) -> ModelSpec:
    """Pin a hub name or a folder to what it holds now."""
    path = Path(os.path.expanduser(name))
    if path.is_dir():
        return ModelSpec(str(path.resolve()), _hash(path))
    if path.is_absolute() or name.startswith("."):
        raise ModelError(f"{path} is not a folder.", "Give a model's folder, or a name on the hub.")
    return ModelSpec(name, _hub_listing(name, None)[0])


def install(models: Path, spec: ModelSpec, *, progress: bool) -> None:
    target = spec.folder(models)
    work = target.with_name(f"{target.name}.partial")
    try:
        models.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if verify(target):
                return
            shutil.rmtree(work, ignore_errors=True)
            (work / "built").mkdir(parents=True)
            try:
                source = _source(spec, work / "download", progress)
                _build(source, work / "built", scores=spec == RERANKER)
                shutil.rmtree(target, ignore_errors=True)
                (work / "built").rename(target)
            finally:
                shutil.rmtree(work, ignore_errors=True)
    except OSError as error:
        raise ModelError(
            f"Cannot write the model to {models}: {error.strerror}.",
            "Free some space, or point BYHEART_MODELS to a writable folder.",
        ) from error


def _needed(name: str, present: set[str]) -> list[str]:
    weights = [file for file in _WEIGHTS if file in present]
    if not weights or TOKENIZER not in present:
        raise ModelError(
            f"{name} lacks files that byheart needs: tokenizer.json, and one of "
            f"{', '.join(_WEIGHTS)}.",
            "Choose another model.",
        )
    return [*(file for file in _CONFIGS if file in present), TOKENIZER, *weights]


def _hash(source: Path) -> str:
    known = (*_WEIGHTS, *_CONFIGS, TOKENIZER)
    digest = hashlib.sha256()
    for name in _needed(str(source), {name for name in known if (source / name).is_file()}):
        with (source / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _source(spec: ModelSpec, download: Path, progress: bool) -> Path:
    if not Path(spec.name).is_absolute():
        _download(spec, download, progress)
        return download
    if _hash(Path(spec.name)) != spec.revision:
        raise ModelError(f"{spec.name} has changed.", f"Run `byheart models use {spec.name}`.")
    return Path(spec.name)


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

    for name in _needed(spec.name, _hub_listing(spec.name, spec.revision)[1]):
        if name in _WEIGHTS and _buildable(target):
            break
        try:
            hf_hub_download(
                spec.name, name, revision=spec.revision, local_dir=target, tqdm_class=Bar
            )
        except Exception as error:
            raise _unreachable(spec.name, error) from error
        if name in _WEIGHTS[1:]:
            break


def _unreachable(name: str, error: Exception) -> ModelError:
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
    return ModelError(
        f"Cannot download {name}: {cause}.",
        "Check the name and the network, then run `byheart models pull`.",
    )


def _config(source: Path, name: str) -> dict[str, Any]:
    path = source / name
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _buildable(source: Path) -> bool:
    from byheart.search.models import bert, modernbert

    config = _config(source, "config.json")
    supported = bert.supports(config) or modernbert.supports(config)
    return supported and (source / _WEIGHTS[0]).is_file()


def _build(source: Path, target: Path, *, scores: bool) -> None:
    from safetensors import SafetensorError

    from byheart.search.models import bert, embedder, local, modernbert

    try:
        manifest = _manifest(source)
        exports = [source / name for name in _WEIGHTS[1:] if (source / name).is_file()]
        if _buildable(source) and bert.supports(_config(source, "config.json")):
            bert.build(source, target / GRAPH, scores=scores)
        elif _buildable(source):
            modernbert.build(source, target / GRAPH, first_token=manifest.first_token)
            manifest = replace(manifest, max_tokens=min(manifest.max_tokens, modernbert.MAX_TOKENS))
        elif exports:
            shutil.copyfile(exports[0], target / GRAPH)
        else:
            raise ModelError(
                "This model is not of the BERT family, so byheart cannot build it.",
                "Export it to ONNX and give that folder.",
            )
        shutil.copyfile(source / TOKENIZER, target / TOKENIZER)
    except (SafetensorError, KeyError, ValueError, TypeError) as error:
        raise ModelError(
            f"The model's files are broken or incomplete ({error}).", "Fetch them again."
        ) from error
    manifest = replace(
        manifest,
        checksums={name: checksum(target / name) for name in (GRAPH, TOKENIZER)},
        centre=[] if scores else embedder.centre(local.LocalEmbedder(target, manifest)),
    )
    (target / MANIFEST).write_bytes(msgspec.json.encode(manifest))


def _manifest(source: Path) -> Manifest:
    config, pooling, limits, usage = (_config(source, name) for name in _CONFIGS)
    prompts = usage.get("prompts") or {}
    if not prompts and "e5-" in source.parent.name + source.name:
        prompts = {"query": "query: ", "passage": "passage: "}  # only its model card says so
    return Manifest(
        checksums={},
        max_tokens=min(
            max(limits.get("max_seq_length") or 256, 256),
            config.get("max_position_embeddings", 514) - 2,
        ),
        first_token=bool(pooling.get("pooling_mode_cls_token")),
        query_prefix=prompts.get("query", ""),
        passage_prefix=prompts.get("passage") or prompts.get("document", ""),
    )
