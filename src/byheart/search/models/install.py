"""Builds a model from its publisher's files into the models folder, whole or not at all."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from byheart import files
from byheart.errors import ModelError
from byheart.search.models import sources
from byheart.search.models.spec import (
    GRAPH,
    MANIFEST,
    POOLINGS,
    RERANKER,
    TOKENIZER,
    Manifest,
    ModelSpec,
    Prefixes,
    checksum,
    usual_prefixes,
    verify,
)


def identify(name: str) -> ModelSpec:
    """Pin a hub name or a folder to what it holds now."""
    path = Path(os.path.expanduser(name))
    if path.is_dir():
        return ModelSpec(str(path.resolve()), sources.fingerprint(path))
    if path.is_absolute() or name.startswith("."):
        raise ModelError(f"{path} is not a folder.", "Give a model's folder, or a name on the hub.")
    return ModelSpec(name, sources.latest_revision(name))


def install(models: Path, spec: ModelSpec, *, progress: bool, renew: bool = False) -> None:
    """`renew` also replaces a build that may have misread the model's pooling."""
    target = spec.folder(models)
    work = target.with_name(f"{target.name}.partial")
    try:
        models.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if (built := verify(target)) and (built.pooling or not renew):
                return
            shutil.rmtree(work, ignore_errors=True)
            (work / "built").mkdir(parents=True)
            try:
                source = sources.fetch(spec, work / "download", progress)
                _build(spec, source, work / "built")
                shutil.rmtree(target, ignore_errors=True)
                files.move(work / "built", target)
            finally:
                shutil.rmtree(work, ignore_errors=True)
    except OSError as error:
        raise ModelError(
            f"Cannot write the model to {models}: {error.strerror}.",
            "Free some space, or point BYHEART_MODELS to a writable folder.",
        ) from error


def _build(spec: ModelSpec, source: Path, target: Path) -> None:
    from safetensors import SafetensorError

    from byheart.search.models import bert, embedder, local, modernbert

    scores = spec == RERANKER
    try:
        manifest = _manifest(spec.name, source)
        if sources.is_buildable(source) and bert.supports(sources.config(source, "config.json")):
            bert.build(source, target / GRAPH, scores=scores)
        elif sources.is_buildable(source):
            modernbert.build(source, target / GRAPH, first_token=manifest.first_token)
            manifest = replace(manifest, max_tokens=min(manifest.max_tokens, modernbert.MAX_TOKENS))
        elif export := sources.export(source):
            for name in sources.external_weights(export):
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(export.parent / name, target / name)
            shutil.copyfile(export, target / GRAPH)
        else:
            raise ModelError(
                "This model is not of the BERT family, so byheart cannot build it.",
                "Export it to ONNX and give that folder.",
            )
        shutil.copyfile(source / TOKENIZER, target / TOKENIZER)
    except (SafetensorError, FileNotFoundError, KeyError, ValueError, TypeError) as error:
        raise sources.broken(error) from error
    files = [path for path in target.rglob("*") if path.is_file()]
    manifest = replace(
        manifest,
        checksums={path.relative_to(target).as_posix(): checksum(path) for path in files},
        centre=[] if scores else embedder.centre(local.LocalEmbedder(target, manifest)),
    )
    (target / MANIFEST).write_bytes(msgspec.json.encode(manifest))


def _manifest(name: str, source: Path) -> Manifest:
    config, pooling, limits, usage = (sources.config(source, file) for file in sources.CONFIGS)
    prompts = usage.get("prompts") or {}
    prefixes = Prefixes(
        prompts.get("query", ""), prompts.get("passage") or prompts.get("document", "")
    )
    if prefixes == Prefixes():
        prefixes = usual_prefixes(name) or prefixes
    mode = _pooling(pooling)
    return Manifest(
        checksums={},
        max_tokens=min(
            max(limits.get("max_seq_length") or 256, 256),
            config.get("max_position_embeddings", 514) - 2,
        ),
        first_token=mode == "cls",
        pooling=mode,
        query_prefix=prefixes.query,
        passage_prefix=prefixes.passage,
    )


def _pooling(config: dict[str, Any]) -> str:
    """sentence-transformers had a flag for each mode before 5.4, and since then names it."""
    flags = [key for key, on in config.items() if on and key.startswith("pooling_mode_")]
    modes = [re.sub(r"^pooling_mode_|(?<!_len)_tokens?$", "", flag) for flag in flags]
    if named := config.get("pooling_mode"):
        modes = [named] if isinstance(named, str) else named
    if len(modes) > 1 or not {*modes} <= {*POOLINGS}:
        raise ModelError(
            f"This model pools its tokens by {' and '.join(modes)}, which byheart cannot do.",
            "Choose another model, or serve this one at an endpoint.",
        )
    return str(modes[0]) if modes else "mean"
