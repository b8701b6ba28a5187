"""The rules of a team server: scopes, proposals, rooms, leaving, quota, audit and retries."""

import json

import pytest

from byheart import InvalidInput, NotAllowed, NotFound, SecretRefused, VersionConflict
from tests.support import cli, cli_json, every_byte, write_lines
from tests.teams import as_json, join, signs_in

pytestmark = pytest.mark.both_databases

WHY = {"reason": "It moved."}


@pytest.fixture
def ann(core):
    return join(core, "acme/ann")


@pytest.fixture
def bob(core):
    return join(core, "acme/bob")


@pytest.fixture
def ada(core):
    return join(core, "acme/ada", admin=True)


@pytest.fixture
def gil(core):
    return join(core, "globex/gil")


def command(*words, code=0):
    done = cli(*words, code=code)
    return done.stdout + done.stderr


def merge(agent, proposal):
    agent.in_browser.decide(id=proposal, merge=True)


def test_team_memory_is_asked_for_and_stays_in_its_project(ann, bob):
    shop = ann.where(project="git@GitHub.com:acme/Shop.git")
    shop.save("mine")
    shop.save("the shop's", "team")
    shop.save("everyone's", "team", project="*")
    assert bob.texts(project="https://github.com/acme/shop") == {"the shop's", "everyone's"}
    assert bob.texts(project="blog") == bob.texts() == {"everyone's"}
    assert bob.texts(scope="all") == {"the shop's", "everyone's"}
    assert bob.status().projects == ["github.com/acme/shop"]
    assert [(m.scope, m.author) for m in bob.recall().memories] == [("team", "ann")]
    assert bob.remember(text="everyone's", scope="team").result == "saved"
    assert ann.remember(text="everyone's", scope="team").result == "known"


def test_no_argument_reaches_the_servers_disk(ann, repo):
    (repo / "app.py").write_text("x = 1", encoding="utf-8")
    before = sorted(repo.rglob("*"))
    id = ann.save("About the app", project=str(repo), files=[str(repo / "app.py")])
    (repo / "app.py").write_text("x = 2", encoding="utf-8")
    shown = ann.where(project=str(repo)).show(id=id)
    assert (shown.files, shown.stale) == ([str(repo / "app.py")], [])
    with pytest.raises(InvalidInput, match="a team server has none"):
        ann.save("A file", "repo", project=str(repo))
    assert sorted(repo.rglob("*")) == before


@pytest.mark.parametrize(
    "words",
    [
        ("remember", "x", "--scope", "team", "--project", "*"),
        ("recall", "--scope", "room:launch"),
        ("export", "--scope", "team"),
        ("create-room", "launch"),
    ],
)
def test_a_laptop_says_what_sharing_needs(words):
    assert "byheart login URL" in command(*words, code=1)


def test_sharing_gives_the_current_text_alone(ann, bob, home):
    id, note, public = ann.save("Bob is slow"), ann.save("A note"), ann.save("Public", "team")
    ann.revise(id=id, text="Reviews take two days", reason="too rude")
    ann.link(source=id, target=note, type="grumble")
    ann.link(source=id, target=public, type="grumble")
    assert ann.revise(id=id, scope="team").id == id
    seen = as_json([bob.show(id=id), bob.show(id=public), bob.walk(id=id), bob.stats()])
    assert "two days" in seen
    assert not any(word in seen for word in ("slow", "rude", "grumble", note))
    assert [link.target for link in ann.show(id=id).links] == [note]
    [original] = ann.recall(state="superseded").memories
    assert "Bob is slow" in as_json(ann.show(id=original.id))
    ann.forget(ids=[id], erase=True)
    assert not ann.recall(state="superseded").memories
    assert b"two days" not in every_byte(home)


def test_an_author_takes_a_memory_back_or_replaces_it_in_private(ann, bob):
    taken, replaced = ann.save("One", "team"), ann.save("Two", "team")
    ann.revise(id=taken, scope="user")
    reply = ann.remember(text="Three", replaces=[replaced])
    assert "do not see its replacement" in reply.note
    assert (ann.texts(), bob.texts()) == ({"One", "Three"}, set())
    assert reply.id not in as_json(bob.show(id=replaced))


def test_an_import_shares_only_when_asked_and_as_the_importer(core, ann, bob, tmp_path):
    ann.revise(id=ann.save("A rude draft", "team"), text="Polite")
    lines = ann.export()
    file, gil = write_lines(tmp_path / "ann.jsonl", lines), join(core, "globex/gil")
    gil.import_file(file)
    assert [m.scope for m in gil.recall().memories] == ["user"]
    ivy = join(core, "initech/ivy")
    for imported in (1, 0):
        assert ivy.import_file(file, scope="team").imported == imported
    [shared] = ivy.recall().memories
    assert (shared.scope, shared.author) == ("team", "ivy")
    assert "rude" not in as_json(ivy.show(id=shared.id))


def test_a_revision_waits_for_a_person(core, ann, bob, ada):
    id = ann.save("Deploy on Tuesdays", "team")
    with pytest.raises(InvalidInput, match="`reason`"):
        bob.revise(id=id, text="Deploy on Fridays")
    reply = bob.revise(id=id, text="Deploy on Fridays", **WHY)
    assert (reply.result, bob.texts()) == ("proposed", {"Deploy on Tuesdays"})
    assert bob.revise(id=id, text="Deploy on Fridays", **WHY) == reply
    waiting = [[p.may_decide for p in agent.status().proposals] for agent in (ann, ada, bob)]
    assert waiting == [[True], [True], [False]]
    assert "a proposal by bob" in ann.briefing()[0]
    for agent in (ann, ada, bob.in_browser):
        for merging in (True, False):
            with pytest.raises(NotAllowed):
                agent.decide(id=reply.proposal, merge=merging)
    with pytest.raises(NotFound):
        merge(join(core, "globex/ann", admin=True), reply.proposal)
    merge(ada, reply.proposal)
    shown = bob.show(id=id)
    assert (shown.text, shown.author) == ("Deploy on Fridays", "ann")
    assert shown.history[0].reason == "proposed by bob: It moved."
    assert not ann.status().proposals


def test_a_proposal_is_rejected_outdated_withdrawn_or_lapses(ann, bob, clock):
    ids = [ann.save(f"Fact {n}", "team") for n in range(4)]
    made = [bob.revise(id=id, text="Other", **WHY).proposal for id in ids]
    ann.in_browser.decide(id=made[0], merge=False)
    ann.revise(id=ids[1], text="A newer fact")
    bob.withdraw_proposal(id=made[2])
    clock.advance(days=29)
    assert [p.id for p in ann.status().proposals] == [made[3]]
    clock.advance(days=1)
    states = {p.id: p.state for p in bob.list_proposals(closed=True).proposals}
    assert states == {made[0]: "rejected", made[1]: "outdated", made[3]: "lapsed"}
    assert {p.id: p.state for p in bob.status().closed_proposals} == states
    assert ann.status().closed_proposals == []
    for id, state in states.items():
        with pytest.raises(VersionConflict, match=state):
            merge(ann, id)
    assert "Other" not in ann.texts()


def test_a_replacement_is_saved_once_by_its_merges(ann, bob, home):
    old = [ann.save("Node 18", "team"), ann.save("Node 16", "team")]
    with pytest.raises(NotAllowed, match="scope: team"):
        bob.save("Node 22", "user", replaces=old, **WHY)
    with pytest.raises(InvalidInput, match="call of its own"):
        bob.save("Node 22", "team", replaces=[*old, bob.save("Mine")], **WHY)
    assert bob.remember(text="Node 22", replaces=old, **WHY).result == "proposed"
    assert ann.texts() == {"Node 18", "Node 16"}
    for proposal in ann.status().proposals:
        merge(ann, proposal.id)
    [new] = ann.recall().memories
    assert (new.text, new.author) == ("Node 22", "bob")
    assert {ann.show(id=id).current for id in old} == {new.id}
    bob.forget(ids=[new.id], erase=True)
    assert b"Node 22" not in every_byte(home)


def test_a_merged_replacement_leaves_the_pin_with_its_author(ann, bob):
    old = ann.save("Node 18", "team", pin=True)
    merge(ann, bob.remember(text="Node 22", replaces=[old], pin=True, **WHY).proposal)
    [new] = ann.recall().memories
    assert (new.text, new.author, new.pinned) == ("Node 22", "ann", True)


def test_not_even_an_admins_agent_erases_a_teammates_memory(ann, ada, home):
    theirs, own = ann.save("Axolotl", "team"), ada.save("Own", "team")
    reply = ada.forget(ids=[theirs, own], erase=True, **WHY)
    assert (reply.forgotten, reply.proposed, ann.texts()) == ([own], [theirs], {"Axolotl"})
    merge(ada, ada.status().proposals[0].id)
    assert b"Axolotl" not in every_byte(home)


def test_a_room_joins_organisations(ann, gil):
    gil.create_room(name="Launch")
    room = ann.create_room(name="Launch")
    assert ann.admit(gil, room.id).scope == "room:Launch-2"
    id = gil.save("We launch in May", "room:launch-2")
    [found] = ann.recall(query="launch", scope="room:Launch").memories
    assert (found.scope, found.author) == ("room:Launch", "globex/gil")
    assert not ann.texts(project="shop") | ann.texts(scope="all")
    ann.attach_room(room="launch", project="shop")
    assert (ann.texts(project="shop"), ann.texts(project="blog")) == ({found.text}, set())
    merge(gil, ann.revise(id=id, text="In June", **WHY).proposal)
    ann.archive_room(room="launch")
    with pytest.raises(NotAllowed, match="archived"):
        gil.recall(scope="room:launch-2")
    assert not ann.texts(project="shop")
    ann.archive_room(room="launch", restore=True)
    gil.leave_room(room=room.id)
    with pytest.raises(NotFound):
        gil.show(id=id)
    assert ann.texts(project="shop") == {"In June"}


def test_invites_have_a_role_an_expiry_and_a_number_of_uses(ann, bob, ada, gil, clock, home):
    ann.create_room(name="launch")
    id = ann.save("May", "room:launch")
    code = ann.invite_to_room(room="launch", role="read", uses=2, days=1).code
    assert code[4:].encode() not in every_byte(home)
    assert [a.join_room(code=code).already_member for a in (gil, gil, bob)] == [False, True, False]
    with pytest.raises(NotFound, match="used up"):
        ada.join_room(code=code)
    for write in (lambda: gil.save("x", "room:launch"), lambda: gil.rate(ids=[id], helpful=True)):
        with pytest.raises(NotAllowed, match="only read"):
            write()
    assert ann.admit(gil, "launch").role == "write"
    late = ann.invite_to_room(room="launch", days=1).code
    clock.advance(days=1)
    with pytest.raises(NotFound):
        ada.join_room(code=late)
    spare = ann.invite_to_room(room="launch").code
    assert ann.remove_from_room(room="launch", member="globex/gil").members.keys() == {
        "acme/ann",
        "acme/bob",
    }
    with pytest.raises(NotFound):
        gil.join_room(code=spare)


def test_a_member_leaves(core, ann, bob, ada, gil, home):
    key = json.loads(command("team", "add", "acme/ann", "--json"))["key"]
    assert signs_in(core, key) == "ann"
    ann.save("Axolotl", project="okapi")
    ann.save("Shared", "team")
    ann.forget(ids=[bob.save("Bob's", "team")], **WHY)
    ann.create_room(name="launch")
    ann.save("In May", "room:launch")
    code = ann.invite_to_room(room="launch").code
    assert "pass to acme/ada" in command("team", "remove", "acme/ann")
    assert signs_in(core, key) is None
    with pytest.raises(NotAllowed, match="no longer a member"):
        ann.status()
    with pytest.raises(NotFound):
        gil.join_room(code=code)
    assert {(m.text, m.author) for m in bob.recall().memories} >= {("Shared", "ann")}
    assert not bob.status().proposals
    assert ada.list_rooms().rooms[0].members == {"acme/ada": "owner"}
    assert ada.texts(scope="room:launch") == {"In May"}
    assert "--returning" in command("team", "add", "acme/ann", code=1)
    command("team", "remove", "acme/ann", "--erase-private", "--yes")
    assert not any(word in every_byte(home) for word in (b"Axolotl", b"okapi"))
    assert join(core, "acme/ann").texts(scope="all") == {"Shared", "Bob's"}


def test_rooms_wait_for_an_admin(core, ann):
    ann.create_room(name="launch")
    assert cli_json("team", "remove", "acme/ann")["heir"] is None
    [room] = join(core, "acme/ada", admin=True).list_rooms().rooms
    assert (room.role, room.archived) == ("owner", True)


def test_a_full_organisation_reads_and_deletes(ann, bob, ada, gil):
    id, shared = ann.save("word " * 200), ann.save("Short", "team")
    ann.revise(id=id, text="word " * 201)
    ann.revise(id=id, scope="team")
    command("team", "quota", "acme", "1kB")
    for write in (
        lambda: bob.save("More"),
        lambda: ann.revise(id=shared, text="Longer than it was"),
        lambda: bob.revise(id=shared, text="Longer than it was", **WHY),
        lambda: bob.record_outcome(tool="make", task="Build", success=True),
    ):
        with pytest.raises(NotAllowed, match="quota of 1,000 bytes"):
            write()
    with pytest.raises(NotAllowed):
        ada.in_browser.set_quota(None)
    gil.save("Another organisation has room")
    assert len(bob.texts()) == 2
    assert bob.forget(ids=[shared], **WHY).proposed
    assert ann.forget(ids=[id]).forgotten
    ann.forget(ids=[id, shared], erase=True)
    assert ada.storage_used() == 0
    bob.save("More")


def test_a_proposal_outlasts_a_change_to_another_field(ann, bob):
    id = ann.save("We deploy on Tuesdays", "team", tags=["ops"])
    retag = bob.revise(id=id, tags=["ci"], reason="Tidy").proposal
    new = bob.remember(text="We deploy daily", scope="team", replaces=[id], reason="Moved").proposal
    ann.revise(id=id, pin=True, tags=["release"])
    states = {p.id: p.state for p in bob.list_proposals(closed=True).proposals}
    assert states == {retag: "outdated", new: "waiting"}
    merge(ann, new)
    assert [(m.text, m.pinned) for m in bob.recall().memories] == [("We deploy daily", True)]


def test_a_read_only_member_chooses_rooms_and_a_writers_read_only_key_does_not(core, ann, bob):
    rex, room = join(core, "acme/rex", read_only=True), ann.create_room(name="den").id
    assert ann.admit(rex, room).role == "read"
    assert rex.attach_room(room=room).projects and rex.leave_room(room=room).left
    with pytest.raises(NotAllowed):
        ann.admit(bob.where(read_only=True), room, "read")


def test_the_audit_log_has_no_text_and_nothing_private(ann, bob, ada, gil):
    ann.forget(ids=[private := ann.save("Axolotl")])
    id = ann.save("Axolotl", "team", title="Axolotl", reason="Axolotl")
    merge(ann, bob.revise(id=id, text="Okapi", reason="Okapi").proposal)
    ann.forget(ids=[id], erase=True)
    assert [(e.actor, e.action) for e in ada.audit(limit=5)] == [
        ("ann", "memory.erased"),
        ("ann", "memory.revised"),
        ("ann", "proposal.merged"),
        ("bob", "proposal.made"),
        ("ann", "memory.saved"),
    ]
    printed = command("team", "audit", "acme")
    assert id in printed
    assert not any(word in printed for word in ("Axolotl", "Okapi", private, "gil"))
    with pytest.raises(NotAllowed):
        bob.in_browser.audit()


def test_a_retried_save_happens_once(ann, bob, clock):
    def save(agent, text="Ran the migration"):
        return agent.remember(text=text, kind="log", retry_key="k1")

    first = save(ann)
    clock.advance(hours=1)
    assert (save(ann).id, save(ann).result, ann.status().memories) == (first.id, "saved", 1)
    assert save(bob).id != first.id
    with pytest.raises(InvalidInput, match="another save"):
        save(ann, "Something else")
    clock.advance(days=1)
    assert save(ann).id != first.id


def test_the_vault_keeps_places_and_refuses_values(ann):
    command("vault", "add", "stripe", "env:STRIPE_KEY", "--context", "Payments", "--concept", "pay")
    listed = json.loads(command("vault-list", "--json"))["secrets"]
    assert listed == [
        {
            "alias": "stripe",
            "location": "env:STRIPE_KEY",
            "context": "Payments",
            "concepts": ["pay"],
        }
    ]
    assert not ann.vault_list().secrets
    for alias, value in (("gh", "ghp_" + "aB3dE6gH9j" * 4), ("db-password", "Tr0ub4dor&3x")):
        with pytest.raises(SecretRefused):
            ann.vault_add(alias=alias, location=value)
    command("vault", "remove", "stripe")
    assert "empty" in command("vault", "list")


@pytest.mark.parametrize("name", ["ann", "acme/", "local/me", "a/b/c", "acme/a b"])
def test_bad_names_are_refused(name):
    assert "rgani" in (said := command("team", "add", name, code=1)) or "ORG/MEMBER" in said


def test_tidying_and_preferences_keep_to_ones_own(ann, bob):
    for agent in (ann, bob):
        agent.save("The cache is warm", "team")
        agent.save("The cache is warm.", "team")
    tidied = bob.tidy(scope="team", apply=True)
    assert (tidied.merged, bob.status().memories) == (1, 3)
    assert bob.tidy(scope="team", undo=tidied.run).restored == 1
    ann.save("I prefer tabs", "team", kind="preference")
    assert ann.preferences().preferences
    assert not bob.preferences().preferences
