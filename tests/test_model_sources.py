"""Models as their publishers lay them out, with a tiny one that is quick to build."""

import json
import re
import shutil
import socket

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer

from byheart.search.models import install
from byheart.search.models.cache import ModelCache
from byheart.search.models.local import LocalEmbedder
from byheart.search.models.sources import fingerprint
from byheart.search.models.spec import FORMER_DEFAULT, ModelSpec, verify
from tests import stand_ins
from tests.support import cli, put

TABLE = np.random.default_rng(0).normal(size=(30522, 8)).astype(np.float32)


@pytest.fixture
def folder(pulled_models, tmp_path):
    """An export that looks up a vector for each token, with its weights in a file beside it."""
    path = tmp_path / "tiny"
    (path / "onnx").mkdir(parents=True)
    shutil.copy(FORMER_DEFAULT.folder(pulled_models) / "tokenizer.json", path)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "length"])],
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["batch", "length", 8])],
        [numpy_helper.from_array(TABLE, "table")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, path / "onnx/model.onnx", save_as_external_data=True, location="weights.bin")
    return path


def built(folder):
    spec, models = ModelSpec(str(folder), fingerprint(folder)), folder.with_name("models")
    ModelCache(models, "wait").pull(spec)
    return spec.folder(models)


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode": "cls"}, lambda rows: rows[0]),
        ({"pooling_mode": ["lasttoken"]}, lambda rows: rows[-1]),
        ({"pooling_mode": "mean"}, lambda rows: rows.sum(0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda rows: rows[0]),
        ({"pooling_mode_max_tokens": True}, lambda rows: rows.max(0)),
    ],
)
def test_pooling_is_read_in_the_old_form_and_the_new(folder, config, pool):
    put(folder / "1_Pooling/config.json", json.dumps(config))
    path, texts = built(folder), ["a b c d e f g h i j", "k l m n o p q r s"]  # one is padded
    tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
    expected = [pool(TABLE[list(tokenizer.encode(text, padding=None).ids)]) for text in texts]
    assert np.allclose(LocalEmbedder(path, verify(path)).embed(texts), expected, atol=1e-4)


def test_external_weights_are_part_of_the_model(folder):
    path, before = built(folder), fingerprint(folder)
    for weights in (path / "weights.bin", folder / "onnx/weights.bin"):
        weights.write_bytes(b"cut")
    assert verify(path) is None and fingerprint(folder) != before
    (folder / "onnx/weights.bin").unlink()
    assert re.search("incomplete.*weights.bin", cli("models", "use", folder, code=1).stderr)


def test_a_pooling_that_byheart_lacks_is_refused(folder):
    put(folder / "1_Pooling/config.json", '{"pooling_mode": ["cls", "mean"]}')
    assert "cls and mean" in cli("models", "use", folder, code=1).stderr


def test_offline_a_model_comes_from_the_hubs_cache(folder, tmp_path, monkeypatch):
    cached, commit = tmp_path / "hub/models--acme--tiny", "ab" * 20
    shutil.copytree(folder, cached / "snapshots" / commit)
    put(cached / "refs/main", commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{unused.getsockname()[1]}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub)
        spec = install.identify("acme/tiny")
        assert spec == ModelSpec("acme/tiny", commit)
        ModelCache(tmp_path / "models", "wait").pull(spec)
        assert verify(spec.folder(tmp_path / "models"))
        assert "Cannot download" in cli("models", "use", "acme/other", code=1).stderr


@pytest.mark.parametrize(
    ("words", "query", "passage"),
    [
        (["nomic-embed-text:latest"], "search_query: ", "search_document: "),
        (["intfloat/multilingual-e5-large"], "query: ", "passage: "),
        (["text-embedding-3-small"], "", ""),
        (["nomic-embed-text", "--query-prefix", "Q: "], "Q: ", ""),
    ],
)
def test_an_endpoint_gets_the_prefixes_of_its_model(api, words, query, passage):
    stand_ins.use(api, *words)
    api.requests.clear()
    cli("remember", "Uses pnpm")
    cli("recall", "package manager")
    sent = [text for request in api.requests for text in request["input"]]
    assert (sent[0], sent[-1]) == (f"{passage}Uses pnpm", f"{query}package manager")
