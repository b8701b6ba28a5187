import gc
import json
import shutil
import socket
import sys

import numpy as np
import onnxruntime
import pytest
from huggingface_hub import snapshot_download
from tokenizers import Padding, Tokenizer

from byheart.search.models import bert, embedder
from byheart.search.models.local import LocalEmbedder
from byheart.search.models.spec import DEFAULT, FORMER_DEFAULT, RERANKER, verify
from tests import stand_ins
from tests.stand_ins import use
from tests.support import MODELS, cli, cli_json, eventually, texts, write_lines
from tests.test_migrations import run_sql

FACT, QUESTION = "This project uses pnpm, never npm", "which package manager?"


@pytest.fixture
def offline(monkeypatch):
    """The hub is a port on this machine where nothing listens. Only a new process sees that."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{unused.getsockname()[1]}")
        yield


@pytest.fixture
def own_models(models, tmp_path, monkeypatch):
    """A copy of the models that the test may harm or add to."""
    for spec in (DEFAULT, RERANKER):
        shutil.copytree(spec.folder(models), spec.folder(tmp_path / "models"))
    monkeypatch.setenv("BYHEART_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


def downloaded(spec):
    target = MODELS.parent / "sources" / spec.name
    if not (target / "model.safetensors").exists():
        wanted = ["*.json", "model.safetensors"]
        snapshot_download(
            spec.name, revision=spec.revision, local_dir=target, allow_patterns=wanted
        )
    return target


def test_the_built_reranker_gives_the_scores_of_its_model_card(tmp_path):
    source = downloaded(RERANKER)
    bert.build(source, tmp_path / "model.onnx", scores=True, quantise=False)
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square "
        "kilometers.",
        "Berlin is well known for its museums.",
    ]
    tokenizer = Tokenizer.from_file(source / "tokenizer.json").compile()
    pairs = [("How many people live in Berlin?", passage) for passage in passages]
    batch = tokenizer.encode_batch(pairs, padding=Padding())
    names = {"input_ids": "ids", "token_type_ids": "type_ids", "attention_mask": "attention_mask"}
    feed = {
        name: np.array([getattr(row, field) for row in batch], np.int64)
        for name, field in names.items()
    }
    [logits] = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, feed)
    assert logits.ravel().tolist() == pytest.approx([8.607, -4.320], abs=0.002)


def test_the_default_calibration_is_what_the_probes_measure(models):
    path = DEFAULT.folder(models)
    measured, kept = (
        embedder.calibrate(LocalEmbedder(path, verify(path), centred=DEFAULT.centred)),
        DEFAULT.calibration,
    )
    assert (measured.unrelated, measured.related) == pytest.approx(
        (kept.unrelated, kept.related), abs=0.01
    )
    assert not measured.multilingual


def test_a_server_downloads_by_itself_and_serves_keywords_meanwhile(serve):
    server = serve(env={"BYHEART_SEARCH": "fast"})
    server.call("remember", text=FACT)
    eventually(lambda: server.call("status")["search"] == "fast", 240)
    assert server.call("recall", query=QUESTION)["memories"][0]["text"] == FACT


def test_without_a_model_or_a_network_keywords_serve_and_say_so(offline, serve, monkeypatch):
    monkeypatch.delenv("BYHEART_SEARCH")
    cli("remember", FACT)
    for reply in (cli_json("recall", "pnpm", process=True), serve().call("recall", query="pnpm")):
        assert reply["memories"][0]["text"] == FACT
        assert "keywords only" in reply["note"] and "models pull" in reply["note"]
    status = cli_json("status")
    assert (status["search"], status["pending"]) == ("keyword", 1)


@pytest.mark.parametrize("harm", ["cut", "missing", "partial"])
def test_a_broken_model_is_never_used(own_models, offline, harm):
    path = DEFAULT.folder(own_models)
    if harm == "cut":
        (path / "model.onnx").write_bytes((path / "model.onnx").read_bytes()[:1024])
    elif harm == "missing":
        (path / "tokenizer.json").unlink()
    else:
        path.rename(f"{path}.partial")
    cli("remember", FACT)
    assert "models pull" in cli_json("recall", "pnpm", process=True)["note"]


def test_pull_repairs_a_model_and_shows_progress(own_models):
    (DEFAULT.folder(own_models) / "model.onnx").write_bytes(b"cut")
    cli("remember", FACT)
    assert "100%" in cli("models", "pull").stderr
    assert cli_json("status")["pending"] == 0
    assert cli_json("recall", QUESTION)["memories"][0]["text"] == FACT


def test_a_recall_sees_by_meaning_what_was_saved_without_a_model(smart, memory):
    memory.remember(FACT)
    assert smart.status().pending == 1
    assert texts(smart.recall(QUESTION)) == [FACT]


def test_a_model_of_the_same_width_is_told_apart(models, own_models, tmp_path, repo, open_memory):
    memory = open_memory()
    memory.remember(FACT)
    assert texts(memory.recall(QUESTION)) == [FACT]
    export = tmp_path / "export"
    export.mkdir()
    for name in ("model.onnx", "tokenizer.json"):
        shutil.copy(FORMER_DEFAULT.folder(models) / name, export)
    for source in (export, downloaded(FORMER_DEFAULT)):  # ONNX, then safetensors
        cli("models", "use", source)
        assert (memory.status().pending, memory.status().model) == (0, str(source.resolve()))
        assert texts(memory.recall(QUESTION)) == [FACT]
    assert "tokenizer.json" in cli("models", "use", repo, code=1).stderr


@pytest.mark.sqlite_only
def test_the_multilingual_model_finds_across_languages(models, open_memory):
    memory = open_memory()
    for text in ("部署前必须先备份数据库", "Die Rechnungen werden am Monatsende verschickt", FACT):
        memory.remember(text)
    reply = memory.recall("发票什么时候寄出?")
    assert (reply.match, "multilingual" in reply.note) == ("none", True)
    cli("models", "use", "multilingual")
    assert "Rechnungen" in memory.recall("发票什么时候寄出?").memories[0].text
    assert "备份" in memory.recall("what must happen before a deploy?").memories[0].text


def test_a_key_in_the_environment_sends_nothing_anywhere(api, models, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", stand_ins.KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", api.url)
    cli("remember", FACT)
    assert cli_json("recall", QUESTION)["memories"]
    assert api.requests == []


def test_an_endpoint_is_retried_and_its_failures_lose_nothing(api, open_memory, home):
    assert stand_ins.KEY not in use(api, env={"STAND_IN_KEY": "wrong"}, code=1).stderr
    use(api)
    memory = open_memory()
    api.faults += [(429, {}), (503, {})]
    memory.remember(FACT)
    assert memory.status().pending == 0
    api.requests.clear()
    api.faults += [(429, {"error": {"code": "insufficient_quota"}})] * 3
    memory.remember("Releases are cut on Tuesdays")
    assert (len(api.requests), memory.status().pending) == (1, 1)
    reply = memory.recall("Tuesdays")
    assert reply.memories and "429" in reply.note
    assert memory.recall("Tuesdays").note is None and memory.status().pending == 0
    assert stand_ins.KEY.encode() not in b"".join(p.read_bytes() for p in home.glob("*.*"))


def test_a_change_of_model_goes_on_in_the_background_and_resumes(api, serve, tmp_path):
    lines = [{"text": f"note{n}x " + "long words here " * 60} for n in range(1500)]
    cli("import", write_lines(tmp_path / "in.jsonl", lines), env={"BYHEART_SEARCH": "keyword"})
    use(api)
    first = serve()
    eventually(lambda: first.call("status")["pending"] < 1500)
    assert first.call("recall", query="note7x")["memories"][0]["text"].startswith("note7x")
    first.end()
    left = cli_json("status")["pending"]
    api.requests.clear()
    second = serve()
    eventually(lambda: second.call("status")["pending"] == 0)
    assert sum(len(request["input"]) for request in api.requests) == left < 1500


def test_the_old_model_answers_until_the_new_vectors_are_whole(
    smart, api, home, database, tmp_path
):
    def waiting_vectors():
        return run_sql(home, database, "SELECT count(*) FROM next_vectors")[0][0]

    doomed = smart.remember("The vault opens at dawn").id
    smart.remember(FACT)
    cli("import", write_lines(tmp_path / "in.jsonl", [{"text": f"n{n}x"} for n in range(300)]))
    assert "is moving to small" in use(api).stdout

    def fail_after_a_batch(texts):
        if sum(len(request["input"]) for request in api.requests) >= 256:
            api.faults.append((401, {}))
        return stand_ins.hashed(texts)

    api.requests.clear()
    api.embed = fail_after_a_batch
    cli("models", "pull", code=1)
    done = waiting_vectors()
    assert 256 <= done < 302
    assert (smart.status().model, smart.status().pending) == (DEFAULT.name, 0)
    assert texts(smart.recall(QUESTION))[0] == FACT
    smart.forget(doomed, erase=True)
    assert waiting_vectors() == done - 1
    smart.remember("Invoices are posted monthly")

    api.requests.clear()
    api.embed = stand_ins.hashed
    assert "now uses small" in cli("models", "pull").stdout
    assert sum(len(request["input"]) for request in api.requests) == 303 - done
    assert (smart.status().model, smart.status().pending, waiting_vectors()) == ("small", 0, 0)
    widths = "SELECT length(vector), count(*) FROM passages WHERE vector IS NOT NULL GROUP BY 1"
    assert run_sql(home, database, widths) == [(512, 302)]
    assert texts(smart.recall("invoices posted"))[0] == "Invoices are posted monthly"

    api.requests.clear()
    cli("models", "use", "default")
    assert (smart.status().model, api.requests) == (DEFAULT.name, [])


def test_new_rules_for_keywords_cost_no_vector(api, serve, home, database):
    use(api)
    cli("remember", FACT)
    run_sql(home, database, "DELETE FROM meta WHERE key = 'terms'")
    run_sql(home, database, "INSERT INTO meta VALUES ('terms', '0')")
    api.requests.clear()
    server = serve()
    eventually(lambda: ("terms", "0") not in run_sql(home, database, "SELECT * FROM meta"))
    assert (server.call("status")["pending"], api.requests) == (0, [])


def test_reindex_changes_no_answer(smart):
    for text in (FACT, "Deploys happen on Tuesdays"):
        smart.remember(text)
    before = smart.recall(QUESTION)
    cli("reindex")
    assert smart.recall(QUESTION) == before
    assert json.loads(cli("status", "--json").stdout)["pending"] == 0


def test_searching_does_not_wear_out_none(smart):
    smart.remember(FACT)
    counts = []
    for _ in range(2):
        for _ in range(150):
            smart.recall(QUESTION)
        gc.collect()  # or the garbage of earlier tests may give up its references in between
        counts.append(sys.getrefcount(None))
    assert counts[1] > counts[0] - 100
