"""One process as the memory of an application's many users."""

import asyncio
import gc
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import byheart
from byheart.repo_index import sync
from byheart.search import mirror
from tests.support import cli, every_byte, make_repo, texts

DIET = "The user is vegetarian"


@pytest.fixture
def ann(memory):
    return memory.for_user("ann@example.com")


@pytest.fixture
def bob(memory):
    return memory.for_user("bob@example.com")


def assert_out_of_reach(other, id):
    assert other.recall("vegetarian").memories == other.recall().memories == []
    assert other.status().memories == 0
    for attempt in (
        lambda: other.show(id),
        lambda: other.revise(id, text="The user eats fish"),
        lambda: other.remember("The user eats fish", replaces=id),
    ):
        with pytest.raises(byheart.NotFound):
            attempt()
    assert other.rate(id, False).missing == [id]
    assert other.forget(id).missing == other.forget(id, erase=True).missing == [id]
    assert other.erase_all().forgotten == []
    assert DIET not in str(list(other.export()))


def test_no_method_reaches_another_users_memory(memory, ann, bob):
    id = ann.remember(DIET).id
    before = ann.show(id)
    assert_out_of_reach(bob, id)
    assert_out_of_reach(memory, id)
    assert (ann.show(id).text, ann.show(id).version) == (DIET, before.version)
    assert texts(memory.for_user("ann@example.com").recall("vegetarian")) == [DIET]
    assert DIET not in cli("recall", "vegetarian").stdout + cli("export").stdout


def test_a_user_sees_nothing_of_the_owner_or_the_repository(memory, ann):
    ids = [memory.remember(f"{DIET} ({scope})", scope=scope).id for scope in ("user", "repo")]
    for id in ids:
        assert_out_of_reach(ann, id)
    assert memory.status().memories == 2


def test_the_same_text_of_two_users_is_two_memories(ann, bob):
    hers, his = ann.remember(DIET), bob.remember(DIET)
    assert (hers.result, his.result, his.similar) == ("saved", "saved", [])
    assert hers.id != his.id == bob.remember(DIET).id
    ann.revise(hers.id, text="The user is vegan")
    assert texts(bob.recall()) == [DIET]


def test_a_project_is_a_name_and_never_a_folder(memory, ann, bob, repo):
    memory.remember("The shop is written in Go", scope="repo")
    ann.remember("The trip is in May", project="travel")
    assert texts(ann.recall("trip", project="travel")) == ["The trip is in May"]
    assert ann.recall("trip").memories == []
    assert "travel" not in bob.status().projects + memory.status().projects
    assert ann.recall("shop Go", project=repo).memories == []
    with pytest.raises(byheart.ByheartError):
        ann.remember("The trip is in June", project=repo, scope="repo")


@pytest.mark.parametrize("name", ["", "  ", None, 7])
def test_a_user_needs_a_name(memory, name):
    with pytest.raises(byheart.InvalidInput, match="for_user"):
        memory.for_user(name)


def test_no_name_makes_a_user_someone_else(memory, ann):
    memory.remember(DIET, scope="user")
    assert memory.for_user("me").recall().memories == []
    with pytest.raises(byheart.InvalidInput):
        ann.for_user("bob@example.com")


def test_one_user_is_exported_and_erased(ann, bob, home):
    old = ann.remember("Lives in Zanzibar", tags=["quokka"], metadata={"pet": "axolotl"}).id
    ann.remember("Lives in Timbuktu", replaces=old, reason="xylophone lessons")
    ann.forget(ann.remember("Plays the didgeridoo", project="ouagadougou").id)
    kept = bob.remember(DIET).id
    words = ("zanzibar", "quokka", "axolotl", "timbuktu", "xylophon", "didgeridoo", "ouagadougou")
    exported = str(list(ann.export())).lower()
    assert all(word in exported for word in words) and "vegetarian" not in exported
    assert all(word.encode() in every_byte(home).lower() for word in words)

    assert len(ann.erase_all().forgotten) == 3
    stored = every_byte(home).lower()
    assert [word for word in (*words, "ann@example") if word.encode() in stored] == []
    assert (ann.status().memories, ann.status().projects) == (0, [])
    assert [hit.id for hit in bob.recall("vegetarian").memories] == [kept]
    ann.remember("Lives in Oslo")
    assert texts(ann.recall("lives")) == ["Lives in Oslo"]


def test_a_users_session_memory_expires_at_their_next_call(open_memory, clock):
    user = open_memory(session="chat").for_user("ann")
    id = user.remember("Is in a hurry", scope="session").id
    clock.advance(days=2)
    assert user.show(id).state == "archived"


def test_closing_a_user_leaves_the_others_open(ann, bob):
    with ann:
        ann.remember(DIET)
    assert bob.remember(DIET).result == "saved"


def test_async_calls_of_many_users_run_together(both_databases):
    async def visit(user, number):
        id = (await user.remember(f"The locker is number{number}")).id
        await user.revise(id, tags=["gym"])
        await user.rate(id, True)
        assert (await user.show(id)).tags == ["gym"]
        assert texts(await user.recall("locker")) == [f"The locker is number{number}"]
        assert f"number{number}" in str(await user.export())
        await user.forget(id)
        return (await user.status()).memories

    async def main():
        async with byheart.open_async() as memory:
            counts = await asyncio.gather(*(visit(memory.for_user(str(n)), n) for n in range(12)))
            return counts, len((await memory.for_user("3").erase_all()).forgotten)

    assert asyncio.run(main()) == ([0] * 12, 1)


@pytest.mark.parametrize(("owner", "name"), [(sync, "locate"), (mirror.Mirror, "passing")])
def test_a_search_waits_for_no_other(both_databases, monkeypatch, owner, name):
    together, step = threading.Barrier(3, timeout=10), getattr(owner, name)

    def meet(*args):
        together.wait()  # which breaks unless all three are at this step at once
        return step(*args)

    async def main():
        async with byheart.open_async() as memory:
            users = [memory.for_user(name) for name in ("ann", "ann", "bob")]
            for user in users:
                await user.remember(DIET)
            monkeypatch.setattr(owner, name, meet)
            return await asyncio.gather(*(user.recall("vegetarian") for user in users))

    assert [texts(reply) for reply in asyncio.run(main())] == [[DIET]] * 3


def test_a_scan_keeps_its_view_while_another_thread_updates_the_mirror(ann, monkeypatch):
    gone = ann.remember(DIET).id
    passing = mirror.Mirror.passing

    def change():
        ann.revise(gone, text="The user is a vegetarian who eats eggs")
        return texts(ann.recall("vegetarian"))

    def interrupted(self, allowed):
        monkeypatch.setattr(mirror.Mirror, "passing", passing)
        with ThreadPoolExecutor(1) as other:
            assert other.submit(change).result(30) == ["The user is a vegetarian who eats eggs"]
        return passing(self, allowed)

    monkeypatch.setattr(mirror.Mirror, "passing", interrupted)
    assert texts(ann.recall("vegetarian")) == [DIET]


def mirrors():
    gc.collect()
    return sum(isinstance(thing, mirror.Mirror) for thing in gc.get_objects())


@pytest.mark.parametrize(("limit", "value"), [("_KEPT_SPACES", 4), ("_MIRRORED_BYTES", 1000)])
def test_only_the_latest_users_stay_in_memory(memory, monkeypatch, limit, value):
    monkeypatch.setattr(mirror, limit, value)
    before, users = mirrors(), [memory.for_user(str(n)) for n in range(12)]
    for number, user in enumerate(users):
        user.remember(f"The locker is number{number}")
    for number, user in [*enumerate(users)] * 2:
        assert texts(user.recall("locker")) == [f"The locker is number{number}"]
    assert 0 < mirrors() - before <= 4


@pytest.mark.sqlite_only
def test_the_owners_store_stays_whole_beyond_the_budget(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(mirror, "_MIRRORED_BYTES", 100)
    before = mirrors()
    for number in range(3):
        project = make_repo(tmp_path / f"service{number}")
        memory.remember("Uses Rust", project=project)
        assert memory.recall("Rust", project=project).memories
    assert mirrors() - before == 3


@pytest.mark.sqlite_only
def test_a_call_does_no_more_work_among_more_users(open_memory, monkeypatch, clock):
    steps, connect = [], sqlite3.connect

    def counting(*args, **options):
        connection = connect(*args, **options)
        connection.set_progress_handler(lambda: steps.append(1), 1)
        return connection

    monkeypatch.setattr(sqlite3, "connect", counting)
    memory, costs = open_memory(session="chat"), []
    for crowd in (range(2), range(2, 60)):
        for number in crowd:
            memory.for_user(str(number)).remember(DIET, tags=["diet"], pin=True)
            memory.for_user(str(number)).remember("Is in a hurry", scope="session")
        clock.advance(days=2)  # those who do not come back leave their expired memories
        steps.clear()
        user = memory.for_user(f"after {crowd}")
        id = user.remember(DIET, tags=["diet"]).id
        user.recall("vegetarian", tags=["diet"]), user.recall(), user.status()
        user.show(id), user.rate(id, True), user.revise(id, pin=True), user.forget(id)
        list(user.export())
        costs.append(len(steps))
    assert 0 < costs[1] <= costs[0] * 1.02
