"""What only the PostgreSQL store has: its statements, vectors, locks and erase."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from operator import methodcaller

import psycopg
import pytest
from hypothesis import settings
from hypothesis.stateful import run_state_machine_as_test

import byheart
from byheart import StoreError
from byheart.model.caller import acting_as
from byheart.store import base
from byheart.store.postgres import driver
from byheart.store.postgres.store import PostgresStore
from tests import test_model_of_the_store
from tests.support import ROOT, every_byte, texts

pytestmark = pytest.mark.postgres_only


def test_every_named_statement_can_be_prepared(database):
    sources = base.sources(base.SHARED, driver.OVERRIDES)
    parts = {name for name in sources if any(f"{{{name}}}" in text for text in sources.values())}
    whole = [
        name
        for name in sources
        if not name.startswith("sqlite_")
        and (name not in parts or driver.prepared(name).text.split()[0] == "SELECT")
    ]
    failures = {}
    with psycopg.connect(database, options="-c search_path=byheart,public") as connection:
        for name in whole:
            result = connection.pgconn.prepare(b"", driver.prepared(name).text.encode())
            if result.error_message:
                failures[name] = result.get_error_message()
    assert not failures
    assert len(whole) > 100


@pytest.mark.parametrize("budget", [0, 10**6], ids=["by pgvector", "mirrored"])
def test_both_databases_rank_alike(smart, open_memory, monkeypatch, budget):
    monkeypatch.setattr("byheart.search.mirror._MIRRORED_BYTES", budget)
    monkeypatch.delenv("BYHEART_DATABASE")
    handles = [smart, open_memory()]
    assert [h.status().store.startswith("postgresql") for h in handles] == [True, False]
    lines = (ROOT / "benchmarks/coding_memory/facts.jsonl").read_text("utf-8").splitlines()
    facts = [json.loads(line)["text"] for line in lines[:30]]
    answers = []
    for handle in handles:
        ids = [handle.remember(text, at="2026-01-01").id for text in facts]
        for _ in range(4):
            handle.recall("warm up")
        handle.forget(ids[:3])
        replies = [handle.recall(" ".join(text.split()[1:5]), explain=True) for text in facts[::4]]
        answers.append([memory for reply in replies for memory in reply.memories])
    assert len(answers[0]) > 5
    for ours, theirs in zip(*answers, strict=True):
        assert ours.text == theirs.text
        assert ours.explain == pytest.approx(theirs.explain, abs=0.003)


def test_a_write_holds_up_its_own_organisation_and_no_other(database):
    with closing(PostgresStore(database)) as one, closing(PostgresStore(database)) as other:

        def write_as(who):
            with acting_as(who), other.write(optional=True):
                pass

        with acting_as(("acme", "ann")), one.write():
            write_as(("zeta", "zoe"))
            for rival in (("acme", "bob"), None):
                with pytest.raises(StoreError, match="busy"):
                    write_as(rival)
        write_as(("acme", "bob"))


def test_one_text_saved_by_many_replicas_at_once_is_kept_once(open_memory):
    handles = [open_memory() for _ in range(6)]
    with ThreadPoolExecutor(6) as threads:
        for text in ("Deploys run on Fridays.", "CI uses Node 22.", "Logs are JSON."):
            replies = list(threads.map(methodcaller("remember", text), handles))
            assert sorted(reply.result for reply in replies) == ["known"] * 5 + ["saved"]


def test_one_replica_at_a_time_does_the_background_work(database):
    with closing(PostgresStore(database)) as one, closing(PostgresStore(database)) as other:
        with one.background_turn() as first, other.background_turn() as second:
            assert (first, second) == (True, False)
        with other.background_turn() as later:
            assert later


def test_a_connection_that_died_while_idle_costs_no_call(memory, cluster, database):
    memory.remember("Deploys run on Fridays.")
    cluster.execute(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        f"WHERE datname = '{database.rpartition('/')[2]}'"
    )
    assert texts(memory.recall("deploys")) == ["Deploys run on Fridays."]


def test_erase_leaves_no_byte_in_a_small_databases_files(memory, cluster, database):
    name = database.rpartition("/")[2]

    def files():
        with psycopg.connect(cluster.url(name), autocommit=True) as connection:
            connection.execute("CHECKPOINT")
            [(path,)] = connection.execute("SELECT pg_relation_filepath('byheart.memories')")
        return every_byte((cluster.folder / "data" / path).parent)

    id = memory.remember("The zebrafirst plan.", tags=["zebratag"]).id
    memory.revise(id, text="The zebrasecond plan.")
    memory.remember("Another plan stays.")
    cluster.execute("ANALYZE", name)
    assert b"zebrafirst" in files()
    with psycopg.connect(database) as reader:  # its snapshot keeps the rows alive
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("byheart.store.postgres.store._OLD_READER_SECONDS", 0.1)
            assert "Traces are still" in memory.forget(id, erase=True).note
    memory.forget(id, erase=True)
    assert b"zebra" not in files()
    assert texts(memory.recall("plan")) == ["Another plan stays."]


def test_the_reply_to_an_erase_warns_of_the_log(memory):
    id = memory.remember("Deploys run on Fridays.").id
    assert "write-ahead log" in memory.forget(id, erase=True).note


def test_the_store_follows_its_model(new_database, monkeypatch):
    monkeypatch.setattr("byheart.open", lambda folder, open=byheart.open: open())

    def machine():
        monkeypatch.setenv("BYHEART_DATABASE", new_database())
        memories = test_model_of_the_store.Memories()
        assert memories.reader.status().store.startswith("postgresql")
        return memories

    run_state_machine_as_test(machine, settings=settings(max_examples=4, stateful_step_count=25))
