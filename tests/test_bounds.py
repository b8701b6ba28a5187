"""What a member can make the server store is limited, and so is the size of every overview."""

import tracemalloc

import pytest

from byheart import NotAllowed
from tests.support import cli, write_lines
from tests.teams import as_json, join

QUOTA = 20_000
REPLY = 16_000
LONG = "why " * 499


@pytest.fixture
def ann(core):
    return join(core, "acme/ann", admin=True)


@pytest.fixture
def bob(core):
    return join(core, "acme/bob")


def limit(ann, size=QUOTA):
    cli("team", "quota", ann.caller.org, size)


def until_full(step, most):
    with pytest.raises(NotAllowed, match="storage quota"):
        for n in range(most):
            step(n)


@pytest.mark.parametrize(
    "edit",
    [
        lambda n: {"pin": n % 2 == 0},
        lambda n: {"tags": [f"tag{n}"]},
        lambda n: {"status": f"step{n}"},
        lambda n: {"state": ("archived", "active")[n % 2]},
    ],
)
def test_every_edit_counts_and_a_full_member_still_archives_and_erases(ann, edit):
    id, other = ann.save("Edited"), ann.save("Archived")
    limit(ann)
    until_full(lambda n: ann.revise(id=id, reason=LONG, **edit(n)), 15)
    assert ann.forget(ids=[other], reason=LONG).forgotten
    assert ann.show(id=other).history[0].reason.endswith("the quota was full)")
    ann.revise(id=other, state="active")
    assert ann.storage_used() < QUOTA + 1000
    ann.forget(ids=[id, other], erase=True)
    assert ann.storage_used() == 0


def test_long_labels_count(ann):
    id = ann.save("Short")
    before = ann.storage_used()
    ann.revise(id=id, kind="k" * 200, status="s" * 200)
    assert ann.storage_used() > before + 300


def test_proposals_must_fit_together_until_they_are_withdrawn(ann, bob):
    id, made = ann.save("Shared", "team"), []
    limit(ann)

    def propose(n):
        made.append(bob.revise(id=id, text=f"{n} {LONG}", reason=LONG).proposal)

    until_full(propose, 6)
    bob.withdraw_proposal(id=made[0])
    propose(9)
    assert bob.forget(ids=[id], reason=LONG, erase=True).proposed


def test_only_the_newest_closed_proposals_are_kept(ann, bob, monkeypatch):
    monkeypatch.setattr("byheart.memory.proposing._CLOSED_KEPT", 2)
    id, other = ann.save("Shared", "team"), ann.save("Other", "team")
    waiting, made = bob.forget(ids=[other], reason="Old").proposed, []
    for n in range(5):
        made.append(bob.revise(id=id, text=f"Version {n}", reason="Newer").proposal)
        ann.revise(id=id, text=f"Shared {n}")
    kept = bob.list_proposals(closed=True).proposals
    assert [proposal.id for proposal in kept[:-1]] == made[:1:-1]
    assert [kept[-1].memory] == waiting


def test_links_must_fit(ann, tmp_path):
    source, target = ann.save("One"), ann.save("Two")
    limit(ann, 3000)
    until_full(lambda n: ann.link(source=source, target=target, type=f"{n}" + "x" * 60), 25)
    ann.unlink(source=source, target=target)
    ann.link(source=source, target=target, type="again")
    link = {"type": "link", "source": source, "target": target}
    path = write_lines(tmp_path / "links.jsonl", (link | {"relation": f"r{n}"} for n in range(40)))
    with pytest.raises(NotAllowed, match="storage quota"):
        ann.import_file(path)


@pytest.mark.parametrize(
    "step",
    [
        lambda ann, n: ann.archive_room(room=ann.create_room(name=f"r{n}", description=LONG).id),
        lambda ann, n: ann.invite_to_room(room="first"),
        lambda ann, n: ann.attach_room(room="first", project=f"{n} {LONG[:400]}"),
        lambda ann, n: ann.forget(ids=[ann.save("Gone", project=f"{n} {LONG[:400]}")], erase=True),
    ],
)
def test_rooms_and_the_names_of_projects_must_fit(ann, step):
    ann.create_room(name="first")
    limit(ann, 1500)
    until_full(lambda n: step(ann, n), 20)


def test_a_member_pushes_only_their_own_entries_out_of_the_audit_log(ann, bob, monkeypatch):
    monkeypatch.setattr("byheart.access.audit._KEPT", 3)
    monkeypatch.setattr("byheart.access.audit._PRUNED_EVERY", 1)
    first, saved = ann.save("Shared", "team"), [bob.save(f"Note {n}", "team") for n in range(6)]
    events = ann.audit()
    assert [event.subject for event in events if event.actor] == [*saved[:2:-1], first]


def test_old_outcomes_are_pruned_and_free_their_room(ann, monkeypatch):
    monkeypatch.setattr("byheart.features.outcomes._KEPT", 4)
    monkeypatch.setattr("byheart.features.outcomes._PRUNED_AT_LEAST", 2)
    sizes, kept = [], ann.save("Build with make")
    for n in range(10, 22):
        ann.record_outcome(tool=f"tool{n}", task="Build it", success=True)
        sizes.append(ann.storage_used())
    tools = {found.tool for found in ann.recommend_tools(task="Build it", limit=20).tools}
    assert tools == {f"tool{n}" for n in range(16, 22)}
    assert sizes[-1] == sizes[5]
    assert ann.show(id=kept).state == "active"


def test_status_and_stats_fit_a_reply_and_say_what_they_left_out(ann):
    for n in range(60):
        labels = [f"{n}-{tag}-" + "x" * 150 for tag in range(3)]
        ann.where(client=f"client{n}").save(f"Note {n}", "user", tags=labels, kind=labels[0])
        ann.save("Here", project=f"{n:02} {LONG[:400]}")
    here = ann.where(project=f"59 {LONG[:400]}")
    status, stats = here.status(), here.stats()
    assert max(len(as_json(status)), len(as_json(stats))) <= REPLY
    assert status.project in status.projects and status.clients["other"]["saves"] >= 10
    assert f"{60 - len(status.projects)} more projects" in status.note
    assert f"{180 - len(stats.tags)} more tags" in stats.note


@pytest.mark.sqlite_only
def test_a_dialects_lists_of_names_fit_a_reply(memory, serve, tmp_path):
    names = [f"{n}-" + "x" * 150 for n in range(200)]
    lines = [{"text": f"Note {n}", "tags": [name], "kind": name} for n, name in enumerate(names)]
    cli("import", write_lines(tmp_path / "notes.jsonl", lines))
    server = serve("--dialect", "ai-memory")
    for name in ("stats", "types", "tags"):
        [read] = server.request("resources/read", {"uri": f"memory://{name}"})["result"]["contents"]
        assert len(read["text"]) <= REPLY and "Not listed: 1" in read["text"]


@pytest.mark.sqlite_only
def test_a_process_keeps_nothing_of_long_words_in_queries(memory):
    def ask(first, last):
        for n in range(first, last):
            memory.recall("".join(map(chr, range(0x4E00 + n, 0x4F00 + n))))
        return tracemalloc.get_traced_memory()[0]

    memory.remember("部署前必须先备份数据库")
    ask(0, 2)
    tracemalloc.start()
    try:
        before = ask(2, 5)
        assert ask(5, 30) - before < 300_000  # their terms take a megabyte
    finally:
        tracemalloc.stop()
