"""What travels, and what comes of changes that were made apart."""

import json

import pytest

from byheart import NotFound
from byheart.model import fields
from byheart.model.rows import Stored
from tests.browsing import Visitor, local_dashboard
from tests.support import every_byte, git, make_repo, put, write_lines
from tests.sync.machines import files, settle


def test_every_field_travels_or_is_known_not_to():
    by_the_table = set(fields.names(fields.VERSIONED | fields.SYNCED))
    by_their_own_rules = {"id", "space", "version", "anchors", "helpful", "unhelpful"}
    local = {"seq", "digest", "expires_at"}
    assert by_the_table | by_their_own_rules | local == set(Stored.__struct_fields__)


@pytest.mark.both_databases
def test_a_memory_travels_whole_and_meets_its_project_by_the_origin(pair, tmp_path):
    desk, laptop = pair
    here = make_repo(tmp_path / "shop", "git@example.com:acme/shop.git")
    put(here / "cart.py", "LIMIT = 5\n")
    desk.work_in(here)
    first = desk.save("The cart holds five items.", files=["cart.py"], tags=["cart"], pin=True)
    second = desk.save("Mind the cart's limit of five.", scope="user", files=["cart.py"])
    desk.revise(id=first, text="The cart's LIMIT is 5.", reason="exact")
    desk.link(source=first, target=second, type="causes", weight=0.5)
    desk.rate(ids=[first], helpful=True)
    desk.load(write_lines(tmp_path / "in.jsonl", [{"text": "Red.", "partition": "paint"}]))
    assert (desk.sync().sent, laptop.sync().received) == (3, 3)
    assert laptop.content() == desk.content()

    there = make_repo(tmp_path / "code" / "store", "https://example.com/acme/shop")
    put(there / "cart.py", "LIMIT = 6\n")
    found = laptop.work_in(there).recall(query="cart").memories
    assert [memory.stale for memory in found] == [["cart.py"], ["cart.py"]]
    laptop.unlink(source=first, target=second)
    settle(laptop, desk)
    assert desk.show(id=first).links == []


def test_sessions_repositories_and_other_users_stay_out(pair, repo, home, open_memory, database):
    desk, laptop = pair
    desk.work_in(repo).save("Only for this talk.", scope="session")
    desk.save("Only for the repository.", scope="repo")
    desk.record_outcome(tool="grep", task="Only for this machine.", success=True)
    open_memory().for_user("kim").remember("Only for Kim.")
    assert (desk.sync().sent, laptop.sync().received) == (0, 0)
    assert b"Only for" not in every_byte(laptop.home)
    assert laptop.status().projects == []


def test_a_memory_that_moves_to_a_session_is_archived_elsewhere_until_it_returns(pair):
    desk, laptop = pair
    id = desk.save("Use tabs.")
    settle(desk, laptop)
    desk.revise(id=id, scope="session", text="Use tabs, for now.")
    desk.sync(), laptop.sync()
    assert (laptop.show(id=id).text, laptop.show(id=id).state) == ("Use tabs.", "archived")
    desk.revise(id=id, scope="user")
    settle(desk, laptop)
    assert laptop.texts() == ["Use tabs, for now."]


def test_projects_that_both_machines_had_become_one_and_others_stay_apart(pair, tmp_path):
    desk, laptop = pair
    for machine, owner in ((desk, "acme"), (laptop, "acme"), (laptop, "globex")):
        place = tmp_path / f"{machine.home.name}-{owner}" / "shop"
        machine.work_in(make_repo(place, f"https://example.com/{owner}/shop"))
        machine.save(f"From {machine.home.name} at {owner}.")
    settle(desk, laptop)
    assert [m.text.split()[-1] for m in desk.recall().memories] == ["acme.", "acme."]
    assert [m.text for m in laptop.recall().memories] == ["From laptop at globex."]


def test_a_project_with_no_origin_is_paired_by_hand_on_one_machine(pair, tmp_path):
    desk, laptop = pair
    for machine, text in ((desk, "From the desk."), (laptop, "From the laptop.")):
        machine.work_in(make_repo(tmp_path / text / "notes"))
        machine.save(text), machine.save("On both.")
    settle(desk, laptop)
    assert len(laptop.recall().memories) == 2
    with pytest.raises(NotFound, match="notes-2"):
        laptop.sync(pair="nothing")
    assert "called notes here" in laptop.sync(pair="notes-2").note
    settle(desk, laptop)
    for machine in pair:
        assert (len(machine.recall().memories), machine.status().projects) == (3, ["notes"])


def test_projects_meet_when_an_origin_is_added_later(pair, tmp_path):
    places = [make_repo(tmp_path / name) for name in ("one", "two")]
    for machine, place in zip(pair, places, strict=True):
        machine.work_in(place).save(f"From {place.name}.")
    settle(*pair)
    for place in places:
        git(place, "remote", "add", "origin", "https://example.com/acme/shop")
    settle(*pair)
    assert [len(machine.recall().memories) for machine in pair] == [2, 2]


def test_edits_to_different_fields_and_items_merge(pair):
    desk, laptop = pair
    id = desk.save("Deploy on Mondays.", tags=["ops", "old"])
    settle(desk, laptop)
    desk.revise(id=id, text="Deploy on Tuesdays.", tags=["ops", "desk"])
    laptop.revise(id=id, title="Deploys", pin=True, tags=["ops", "old", "laptop"])
    for machine in pair:
        machine.rate(ids=[id], helpful=True)
    settle(desk, laptop)
    shown = desk.show(id=id)
    assert (shown.text, shown.title, shown.pinned) == ("Deploy on Tuesdays.", "Deploys", True)
    assert (sorted(shown.tags), shown.helpful, shown.version) == (["desk", "laptop", "ops"], 2, 3)
    assert desk.status().note is None


def test_a_later_edit_wins_though_its_clock_is_years_behind(pair, clock):
    desk, laptop = pair
    id = desk.save("Deploy on Mondays.", pin=True)
    settle(desk, laptop)
    clock.advance(days=-3000)
    laptop.revise(id=id, text="Deploy on Tuesdays.", pin=False)
    settle(laptop, desk)
    assert (desk.texts(), desk.show(id=id).pinned) == (["Deploy on Tuesdays."], False)
    assert desk.status().note is None


def edited_apart(desk, laptop):
    id = desk.save("Deploy on Mondays.")
    settle(desk, laptop)
    desk.revise(id=id, text="Deploy on Tuesdays.")
    laptop.revise(id=id, text="Deploy on Saturdays.")
    laptop.revise(id=id, text="Deploy on <b>Fridays</b>.")
    settle(desk, laptop)
    return id


@pytest.mark.parametrize(
    ("keep", "kept"), [("0", ["Fridays"]), ("1", ["Tuesdays"]), ("", ["Fridays", "Tuesdays"])]
)
def test_two_texts_are_both_kept_and_review_asks(pair, keep, kept):
    desk, laptop = pair
    id = edited_apart(desk, laptop)
    for machine in pair:
        shown = machine.show(id=id)
        assert "Tuesdays" in json.dumps([change.was for change in shown.history])
        assert "two machines" in shown.note
        assert "two machines" in machine.status().note
        assert [one.text for one in machine.tidy().conflicts[0].memories] == [
            "Deploy on Tuesdays.",
            shown.text,
        ]
    with local_dashboard() as url, Visitor(url) as ui:
        ui.read(url)
        page = ui.read("/review")
        assert all(words in page for words in ("Edited on two machines", "Tuesdays", "Fridays"))
        assert "<b>" not in page
        assert page.count('data-key="2"') == 1  # or pressing Review's key twice would choose
        ui.submit("/review/choose", id=id, keep=keep, version="1", expect=409)
        ui.submit("/review/choose", id=id, keep=keep, version=shown.version)
        assert "Edited on two machines" not in ui.read("/review")
    settle(desk, laptop)
    assert [day for text in laptop.texts() for day in kept if day in text] == kept
    assert (len(laptop.texts()), laptop.status().note) == (len(kept), None)


@pytest.mark.parametrize("text", ["Deploy on Tuesdays and Fridays.", "Deploy on <b>Fridays</b>."])
def test_giving_a_text_settles_a_conflict_and_another_change_does_not(pair, text):
    desk, laptop = pair
    id = edited_apart(desk, laptop)
    laptop.revise(id=id, pin=True)
    settle(desk, laptop)
    assert "two machines" in desk.status().note
    laptop.revise(id=id, text=text)
    settle(desk, laptop)
    assert desk.status().note is None


@pytest.mark.both_databases
def test_one_memory_saved_on_two_machines_becomes_one_under_both_ids(pair):
    desk, laptop = pair
    ids = [desk.save("Use pnpm.", tags=["js"]), laptop.save("Use pnpm.", pin=True)]
    other = laptop.save("Node is at 22.")
    laptop.link(source=other, target=ids[1])
    desk.sync(), laptop.sync()
    desk.revise(id=ids[0], text="Use pnpm 9.")
    settle(desk, laptop)
    assert len(desk.content()[0]) == 2
    for machine in pair:
        for id in ids:
            shown = machine.show(id=id)
            assert (shown.text, shown.tags, shown.pinned) == ("Use pnpm 9.", ["js"], True)
            assert [link.source for link in shown.links] == [other]
    desk.erase(max(ids))
    settle(desk, laptop)
    assert laptop.texts() == ["Node is at 22."]


def test_the_same_import_on_two_machines_counts_and_stays_once(pair, tmp_path):
    source = write_lines(tmp_path / "in.jsonl", [{"text": f"Fact {n}"} for n in range(20)])
    for machine in pair:
        machine.load(source)
    assert (pair[0].sync().sent, pair[1].sync().received) == (20, 20)
    settle(*pair)
    assert len(pair[0].content()[0]) == 20


def test_repeats_that_one_machine_kept_apart_stay_apart(pair, tmp_path):
    lines = [{"id": id, "text": "Twice."} for id in ("aaaaaaaaaa", "bbbbbbbbbb")]
    pair[0].load(write_lines(tmp_path / "in.jsonl", lines))
    settle(*pair)
    assert pair[1].texts() == ["Twice.", "Twice."]


def test_a_text_that_is_erased_and_saved_again_survives_whichever_file_comes_first(
    pair, fleet, tmp_path
):
    desk, laptop = pair
    id = laptop.save("Use pnpm.")
    settle(desk, laptop)
    desk.load(write_lines(tmp_path / "in.jsonl", [{"text": f"Fact {n}"} for n in range(500)]))
    desk.erase(id)
    again = desk.save("Use pnpm.")
    before = files(fleet.folder)
    desk.sync()
    [late] = [path for path in files(fleet.folder).keys() - before if path.stem.endswith("-0")]
    late.rename(tmp_path / "late")
    laptop.sync()
    (tmp_path / "late").rename(late)
    settle(laptop, desk)
    assert [memory.id for memory in desk.recall(query="pnpm").memories] == [again]


def test_two_machines_that_each_retired_the_other_memory_keep_one(pair):
    desk, laptop = pair
    one, two = desk.save("Use npm."), desk.save("Use yarn.")
    settle(desk, laptop)
    desk.revise(id=one, superseded_by=two)
    laptop.revise(id=two, superseded_by=one)
    settle(desk, laptop)
    assert len(desk.texts()) == 1


def test_stores_that_shared_an_export_join_with_one_history(fleet, tmp_path):
    desk, laptop = fleet.add("desk"), fleet.add("laptop")
    id = desk.save("Deploy on Mondays.", pin=True)
    desk.rate(ids=[id], helpful=True)
    laptop.load(write_lines(tmp_path / "export.jsonl", desk.export()))
    laptop.revise(id=id, text="Deploy on Tuesdays.", pin=False)
    desk.join(), laptop.join()
    settle(desk, laptop)
    shown = desk.show(id=id)
    assert (shown.text, shown.pinned, shown.helpful) == ("Deploy on Tuesdays.", False, 1)
    assert (len(shown.history), shown.note) == (2, None)
