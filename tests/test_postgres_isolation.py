"""Row-level security by itself: these queries have none of the application's filters."""

from contextlib import closing

import psycopg
import pytest

from byheart import StoreError, settings
from byheart.access import quota
from byheart.memory.core import Core
from byheart.team import keys
from tests.teams import join

pytestmark = pytest.mark.postgres_only

TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'byheart'"


@pytest.fixture
def core():
    with closing(Core(settings.load())) as core:
        yield core


def everything(connection):
    tables = [name for (name,) in connection.execute(TABLES)]
    return {t: set(connection.execute(f"SELECT r::text FROM byheart.{t} AS r")) for t in tables}


def seen_by(agent):
    with agent.caller.acting(), agent.core.store.read() as tx:
        return everything(tx)


def attempt(agent, statement):
    with agent.caller.acting(), agent.core.store.write() as tx:
        return tx.execute(statement).rowcount


def work(agent, scope):
    first = agent.save("Deploys run on Fridays.", scope, tags=["ops"], project="shop")
    second = agent.save("Deploys need a review.", scope, project="shop")
    agent.revise(id=first, text="Deploys run on Mondays.")
    agent.link(source=first, target=second)
    agent.vault_add(alias="stripe", location="env:STRIPE_KEY")
    keys.create(agent.core, agent.caller.org, agent.caller.member)
    agent.core.activity.flush()
    return first


def changed_by(action, agents):
    """For each agent, the tables in which the action changed anything that it can see."""
    before = [seen_by(agent) for agent in agents]
    action()
    return [
        {table for table, rows in seen_by(agent).items() if rows != earlier[table]}
        for agent, earlier in zip(agents, before, strict=True)
    ]


WRITTEN = {"spaces", "memories", "tags", "changes", "links", "passages", "postings"}


def test_every_table_has_a_forced_policy_and_the_role_cannot_bypass_it(core):
    with core.store.read() as tx:
        tables = tx.execute(
            "SELECT relname, relforcerowsecurity AND row_security_active(oid) "
            "AND EXISTS (SELECT FROM pg_policy WHERE polrelid = t.oid) FROM pg_class AS t "
            "WHERE relnamespace = 'byheart'::regnamespace AND relkind IN ('r', 'p', 'm')"
        ).fetchall()
    assert {name for name, _ in tables} > WRITTEN
    assert [name for name, protected in tables if not protected] == []


@pytest.mark.parametrize("scope", ["user", "project"])
def test_private_rows_are_hidden_from_teammates_admins_and_strangers(core, scope):
    ann, bob, ada = (join(core, f"acme/{n}", admin=n == "ada") for n in ("ann", "bob", "ada"))
    namesake = join(core, "globex/ann", admin=True)
    own, *others = changed_by(lambda: work(ann, scope), [ann, bob, ada, namesake])
    assert own >= WRITTEN | {"vault", "credentials", "activity"}
    assert others == [{"organisations", "audit"}] * 2 + [set()]  # the bytes in use, and the new key
    assert [event.action for event in ada.audit(limit=2)] == ["key.created", "admin.added"]


def test_team_rows_stay_in_their_organisation(core):
    ann, bob, gil = (join(core, name) for name in ("acme/ann", "acme/bob", "globex/gil"))

    def action():
        bob.revise(id=work(ann, "team"), text="Deploys run daily.", reason="It changed.")
        join(core, "acme/cat")

    teammate, stranger = changed_by(action, [bob, gil])
    assert teammate >= WRITTEN | {"proposals", "audit", "members"}
    assert stranger == set()


def test_a_rooms_rows_are_for_those_who_are_in_it_now(core):
    ann, gil, gus = (join(core, name) for name in ("acme/ann", "globex/gil", "globex/gus"))
    ada = join(core, "acme/ada", admin=True)
    ann.create_room(name="launch")
    ann.admit(gil, "launch", "read")
    guest, colleague, admin = changed_by(lambda: work(ann, "room:launch"), [gil, gus, ada])
    assert guest - {"activity"} == WRITTEN  # the count of its own joining
    assert colleague == set()
    assert admin <= {"organisations", "audit"}
    gil.leave_room(room="launch")
    assert not any(seen_by(gil)[table] for table in WRITTEN | {"rooms", "seats", "invites"})


def test_no_one_can_change_or_plant_foreign_rows(core):
    ann, gil = join(core, "acme/ann"), join(core, "globex/gil")
    room = ann.create_room(name="launch").id
    work(ann, "room:launch")
    assert attempt(gil, "UPDATE memories SET text = ''") == 0
    assert attempt(gil, "DELETE FROM postings") == 0
    for statement in (
        f"INSERT INTO seats VALUES ('globex', 'gil', '{room}', 1, 'x', 'owner', 0)",
        "INSERT INTO spaces (org, owner, scope, project, place) VALUES ('acme', '', 'team', '', "
        "'')",
        "INSERT INTO postings VALUES (1, 0, 'planted', '')",
        "INSERT INTO tags VALUES (1, 'planted')",
    ):
        with pytest.raises(StoreError, match="row-level security"):
            attempt(gil, statement)


def test_a_connection_that_names_no_one_sees_nothing(core, database):
    work(join(core, "acme/ann"), "team")
    with psycopg.connect(database, options="-c search_path=byheart") as connection:
        assert not any(everything(connection).values())
    with core.store.connections.take("", 1) as (used_before, _):
        assert not any(everything(used_before).values())


def test_a_guests_write_waits_for_the_organisation_that_has_the_room(core):
    ann, gil, gus = (join(core, name) for name in ("acme/ann", "globex/gil", "globex/gus"))
    ann.create_room(name="launch")
    ann.admit(gil, "launch")
    with ann.caller.acting(), core.store.write():
        with gus.caller.acting(), core.store.write(optional=True):
            pass
        with (
            pytest.raises(StoreError, match="busy"),
            gil.caller.acting(),
            core.store.write(optional=True),
        ):
            pass


def test_a_host_can_give_bytes_back_to_a_guests_organisation_and_sees_no_more_for_it(core):
    ann, gil = join(core, "acme/ann"), join(core, "globex/gil", admin=True)
    gil.save("Launch is on Friday.")
    used = quota.usage(core.store, gil.caller).used
    with ann.caller.acting(), core.store.write() as tx:
        quota.charge(tx, "globex", -10)
        assert not everything(tx)["memories"]
    assert quota.usage(core.store, gil.caller).used == used - 10
