"""Every operation, by every kind of caller, aimed at one member's memories."""

import pytest

from byheart import ByheartError, NotAllowed
from tests.support import cli, write_lines
from tests.teams import TOOLS, as_json, join

READS = {
    "author": {"private", "team", "room"},
    "teammate": {"team"},
    "admin": {"team"},
    "stranger": set(),
    "reader": {"room"},
    "removed": set(),
}
SCOPES = {"private": "project", "team": "team", "room": "room:launch"}
WORDS = {"private": "Quetzal", "team": "Tapir", "room": "Wombat"}
UNKNOWN = "zzzzzzzzzz"
TEXT = "We always deploy the billing service on Tuesdays"


def attempts(id, other, scope, proposal):
    """Arguments for every operation. `id` and `other` are the author's memories in `scope`."""
    room, why = {"room": "launch"}, {"reason": "It moved."}
    searches = [{"scope": scope}, {"scope": "all"}, {}]
    return {
        "remember": [{"text": TEXT}, {"text": "Fridays now", "replaces": [id], **why}],
        "recall": [*searches, *({"query": "deploy billing"} | where for where in searches)],
        "show": [{"id": id}],
        "revise": [{"id": id, "text": "Mondays", **why}, {"id": id, "scope": "user", **why}],
        "forget": [{"ids": [id], **why}, {"ids": [id], "erase": True, **why}],
        "rate": [{"ids": [id], "helpful": False}],
        "status": [{}],
        "remember_many": [{"items": [{"text": "Sundays", "replaces": [id], **why}]}],
        "revert": [{"id": id, "version": 1, **why}, {"id": id, "version": 9}],
        "preserve": [{"id": id}],
        "link": [{"source": other, "target": id}],
        "unlink": [{"source": id, "target": other}],
        "walk": [{"id": id}],
        "entities": searches,
        "alias": [{"name": "bs", "means": "billing service"}],
        "tidy": [{"scope": scope}, {"scope": scope, "apply": True}],
        "preferences": [{}],
        "prefer": [{"key": "style", "value": "terse", "scope": scope}],
        "record_outcome": [{"tool": "make", "task": TEXT, "success": True}],
        "recommend_tools": [{"task": TEXT}],
        "stats": searches,
        "create_room": [{"name": "another"}],
        "invite_to_room": [room],
        "join_room": [{"code": "bhr_0"}],
        "list_rooms": [{}],
        "attach_room": [room],
        "leave_room": [room],
        "remove_from_room": [room | {"member": "globex/rita"}],
        "archive_room": [room],
        "list_proposals": [{"closed": True}],
        "withdraw_proposal": [{"id": proposal}],
        "vault_list": [{}],
    }


class World:
    def __init__(self, core):
        names = ("acme/ann", "acme/bob", "acme/ada", "globex/ann", "globex/rita", "acme/rex")
        self.who = {
            role: join(core, name, admin=role in ("admin", "stranger")).where(project="shop")
            for role, name in zip(READS, names, strict=True)
        }
        ann = self.author = self.who["author"]
        ann.create_room(name="launch")
        ann.admit(self.who["reader"], "launch", "read")
        ann.admit(self.who["removed"], "launch")
        self.ids = {}
        for kind, word in WORDS.items():
            text, given = f"{TEXT} with {word}", {"scope": SCOPES[kind], "tags": [word]}
            first, second = ann.save(f"Draft {word}", pin=True, **given), ann.save(text, **given)
            ann.revise(id=first, text=f"{text}.")  # now a repeat, for tidy to find
            ann.link(source=first, target=second, type=word)
            ann.prefer(key="style", value=word, scope=SCOPES[kind])
            self.ids[kind] = first, second
        for kind in ("team", "room"):
            ann.link(source=self.ids[kind][0], target=self.ids["private"][0], type="Quetzal")
        ann.save("Elsewhere", project="quetzal-project")
        ann.record_outcome(tool="Quetzal", task=TEXT, success=True)
        ann.vault_add(alias="Quetzal", location="env:KEY")
        proposer = join(core, "acme/pam")
        self.proposal = proposer.revise(id=self.ids["team"][0], text="x", reason="Tapir").proposal
        cli("team", "remove", "acme/rex")

    def state(self):
        """All that the author has, but for ratings and counts of use."""
        lines = self.author.export()
        soft = ("valence", "helpful", "unhelpful", "access_count", "accessed_at")
        kept = [{name: line[name] for name in line if name not in soft} for line in lines]
        return kept, self.author.list_rooms().rooms[0].archived, self.author.vault_list()

    def require_hidden(self, role, text, asked=()):
        for kind in WORDS.keys() - READS[role]:
            for secret in (WORDS[kind], *set(self.ids[kind]) - set(asked)):
                assert secret.lower() not in text.lower(), (kind, text)


@pytest.fixture
def world(core):
    return World(core)


def outcome(agent, name, given):
    try:
        return True, as_json(getattr(agent, name)(**given))
    except ByheartError as error:
        return False, f"{type(error).__name__}: {error}"


def every_operation():
    """The room's members change last, so that the others run with them in place."""
    return sorted(TOOLS, key=lambda name: name in ("forget", "leave_room", "archive_room"))


def test_every_operation_is_in_the_matrix():
    assert attempts(*"abcd").keys() == set(every_operation())


@pytest.mark.parametrize("role", list(READS)[1:])
def test_no_one_else_reads_or_changes_what_they_may_not(world, role):
    agent, before = world.who[role], world.state()
    for name in every_operation():
        for kind, scope in SCOPES.items():
            pair = world.ids[kind]
            real = attempts(*pair, scope, world.proposal)[name]
            blind = attempts(UNKNOWN, UNKNOWN, scope, world.proposal)[name]
            for given, guess in zip(real, blind, strict=True):
                done, said = outcome(agent, name, given)
                world.require_hidden(role, said, pair if given != guess else ())
                if role == "removed":
                    assert not done, name
                    assert "no longer a member" in said
                elif kind not in READS[role] and given != guess:
                    masked = said.replace(pair[0], UNKNOWN).replace(pair[1], UNKNOWN)
                    assert (done, masked) == outcome(agent, name, guess)
        assert world.state() == before, name
    assert world.proposal in as_json(world.author.status())


def test_the_author_can_do_all_of_it(world):
    """So the others' attempts are well-formed, and fail for their rights alone."""
    succeeded, said = set(), ""
    for name in every_operation():
        for kind, scope in SCOPES.items():
            id = world.author.save(f"{name} {kind}", scope) if name != "leave_room" else ""
            for given in attempts(id, world.ids[kind][0], scope, world.proposal)[name]:
                done, reply = outcome(world.author, name, given)
                succeeded |= {name} if done else set()
                said += reply
            if name == "archive_room":
                world.author.archive_room(room="launch", restore=True)
    assert set(every_operation()) - succeeded == {"join_room", "leave_room", "withdraw_proposal"}
    assert all(word in said for word in WORDS.values())


@pytest.mark.parametrize("role", list(READS)[:-1])
def test_each_sees_exactly_their_share(world, role):
    agent = world.who[role]
    seen = {kind for kind, ids in world.ids.items() if outcome(agent, "show", {"id": ids[0]})[0]}
    assert seen == READS[role]
    here = 3 * len(READS[role] - {"room"})
    assert agent.status().memories == agent.stats().memories == here
    assert agent.status().store == "team server"
    told, guide = agent.briefing(), agent.instructions()
    assert ("Tapir" in guide) == (role == "author")  # only one's own pins
    exports = [agent.export(scope=scope) for scope in (None, "team")]
    world.require_hidden(role, as_json([told, guide, exports]))
    assert ("Tapir" in as_json(exports[1])) == ("team" in READS[role])


@pytest.mark.parametrize("role", list(READS)[1:-1])
def test_imports_and_bulk_erases_reach_only_ones_own(world, role, tmp_path):
    agent, before = world.who[role], world.state()
    (private, _), (team, other) = world.ids["private"], world.ids["team"]
    later = {"version": 9, "updated_at": "2999-01-01", "state": "archived", "author": "ann"}
    forged = [
        {"id": line["id"], "text": "Forged", "created_at": line["created_at"], **later}
        for line in before[0]
        if "text" in line
    ]
    forged += [{"type": "link", "source": other, "target": team}]
    for scope in (None, "team"):
        agent.import_file(write_lines(tmp_path / "f.jsonl", forged), scope=scope)
        assert world.state() == before
        assert "Quetzal" in world.author.show(id=private).text
        assert agent.forget_matching(scope=scope, everything=True, erase=True).forgotten
        assert world.state() == before


@pytest.mark.parametrize("how", ["removed", "off"])
def test_the_other_ways_in_close_too(world, how, tmp_path):
    agent = world.who["removed" if how == "removed" else "author"]
    if how == "off":
        before = world.state()
        world.who["admin"].turn_memory(False)
        for name, (given, *_) in attempts(*world.ids["team"], "team", "x").items():
            assert "turned off" in outcome(agent, name, given)[1], name
        assert world.who["stranger"].status().memories == 0
    file = write_lines(tmp_path / "one.jsonl", [{"text": "One"}])
    for attempt in (
        agent.export,
        lambda: agent.import_file(file),
        lambda: agent.forget_matching(everything=True, erase=True),
        agent.briefing,
        lambda: agent.in_browser.decide(id=world.proposal, merge=True),
        agent.vault_list,
    ):
        with pytest.raises(NotAllowed):
            attempt()
    if how == "off":
        world.who["admin"].turn_memory(True)
        assert world.state() == before
