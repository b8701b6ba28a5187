"""History in Review, the dashboard, `learn_project` and `doctor`, and with the models."""

import json

import pytest

from tests.browsing import MARKUP, Visitor, listed, local_dashboard
from tests.stand_ins import KEY, model_api
from tests.support import cli, cli_json, eventually, git, make_repo, put, texts
from tests.test_hooks import PNPM, prompt
from tests.test_learn_commits import BUDGET, QUESTION, change, found
from tests.test_learn_conversations import AVATARS, ROUNDING, SECOND
from tests.transcripts import CLIENTS, write

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def ui(memory):
    with local_dashboard() as url, Visitor(url) as visitor:
        visitor.read(url)
        yield visitor


def say(folder, *prompts):
    for number, (client, text) in enumerate(zip(CLIENTS, prompts, strict=False)):
        steps = [("user", f"Look into the flaky upload. {text}"), ("agent", "Understood.")]
        write(client, folder, steps, id=f"{number}{folder.name[0]}{SECOND[2:]}", day=number)


def test_review_offers_what_was_said_in_several_conversations(repo, memory, ui):
    once = "Never mock the clock. Never mock the clock."
    say(repo, f"Use pnpm, not npm. {once}", "Always use pnpm and never npm!", "Use pnpm over npm.")
    cli("learn")
    page = ui.read("/review")
    assert "Use pnpm over npm." in page and "3 conversations" in page and "clock" not in page
    outcome = ui.submit("/review/rule", action="save", text="Use pnpm over npm.", said_in="shop")
    [rule] = memory.recall().memories
    assert (rule.text, rule.kind, rule.scope) == ("Use pnpm over npm.", "preference", "project")
    assert "pnpm" not in ui.read("/review")
    ui.undo(outcome)
    assert not memory.recall().memories


def test_a_rule_of_several_projects_is_the_users_and_can_be_dismissed(repo, tmp_path, ui):
    for folder in (repo, make_repo(tmp_path / "blog")):
        say(folder, "Don't add emoji to commit messages.")
        cli("learn", cwd=folder)
    page = ui.read("/review")
    assert "several projects" in page and "emoji" not in ui.read("/review", project="shop")
    ui.submit("/review/rule", action="dismiss", id=listed(page)[0])
    assert "Nothing needs you" in ui.read("/review")


def test_the_dashboard_searches_and_forgets(repo, memory, ui):
    change(repo, f"{BUDGET} {MARKUP}")
    write("codex", repo, ROUNDING)
    assert "No history is learned" in ui.read("/history")
    cli("learn")
    assert len(listed(ui.read("/history"))) == 2
    page = ui.read("/history", q=QUESTION, project="shop")
    assert "eighth" in page and "half to even" not in page and "<img src=x" not in page
    ui.submit("/history/forget", 404, id=memory.remember(PNPM).id)
    ui.submit("/history/forget", id=listed(page)[0])
    assert not found(memory) and texts(memory.recall()) == [PNPM]


def test_learn_project_gives_the_agent_what_no_memory_holds(repo, memory, serve):
    def asked(**arguments):
        reply = server.request("prompts/get", {"name": "learn_project", "arguments": arguments})
        return reply["result"]["messages"][0]["content"]["text"]

    change(repo, BUDGET)
    write("codex", repo, ROUNDING)
    server = serve()
    assert "byheart learn" in asked()
    cli("learn")
    text = asked()
    assert "`remember`" in text and "eighth" in text and "half to even" in text
    assert "eighth" not in asked(topic="invoice rounding")
    memory.remember("Invoice totals are rounded half to even, once")
    assert "half to even" not in asked()
    # Neither that prompt nor the answer to it is learned in turn.
    write("gemini", repo, [*AVATARS, ("user", text), ("agent", "I saved the eighth attempt.")])
    [avatars] = memory.recall("blurry avatars").history
    assert "eighth" not in memory.show(avatars.id).text


def test_doctor_reports_and_a_damaged_history_costs_no_memory(repo, memory, home):
    def checks():
        reply = json.loads(cli("doctor", "--json", code=1).stdout)
        return reply, [f["check"] for f in reply["findings"] if f["subject"] == "history"]

    change(repo, BUDGET)
    path = write("claude-code", repo, ROUNDING)
    path.write_text(path.read_text().replace('"type": "user"', '"type": "person"'))
    cli("learn")
    reply, names = checks()
    assert (reply["history"]["commits"], names) == (1, ["unknown-format"])
    memory.remember(PNPM)
    memory.close()
    put(home / "history/history.db", b"damaged" * 1000)
    assert checks()[1] == ["damaged-history"]
    reply = cli_json("recall", "pnpm packages")
    assert reply["memories"][0]["text"] == PNPM and "Delete the folder" in reply["note"]
    assert PNPM in prompt()


def test_history_follows_two_projects_that_turn_out_to_be_one(repo, tmp_path, open_memory):
    origin = "git@example.com:acme/shop.git"
    open_memory(project=str(make_repo(tmp_path / "first", origin))).remember(PNPM)
    change(repo, BUDGET)
    cli("learn")
    git(repo, "remote", "add", "origin", origin)
    assert found(open_memory()) == [BUDGET] == found(open_memory(project=str(tmp_path / "shop")))


def test_a_server_reads_and_embeds_in_the_background(repo, smart, serve, tmp_path):
    change(repo, BUDGET)
    assert cli_json("learn")["pending"] == 1
    write("codex", repo, AVATARS)
    serve(cwd=tmp_path)
    eventually(lambda: (known := smart.status().history).episodes == 2 and not known.pending)
    [episode] = smart.recall("profile pictures are fuzzy on high-resolution displays").history
    assert "Lanczos" in episode.text
    assert not smart.recall("What is the capital of Peru?").history


def test_no_episode_reaches_an_embeddings_endpoint(repo, open_memory, monkeypatch):
    monkeypatch.setenv("BYHEART_SEARCH", "fast")
    monkeypatch.setenv("STAND_IN_KEY", KEY)
    change(repo, BUDGET)
    with model_api() as api:
        cli("models", "use", "m", "--url", api.url, "--key-variable", "STAND_IN_KEY")
        cli("learn")
        open_memory().remember(PNPM)
        cli("reindex")
        assert found(open_memory()) == [BUDGET] and "eighth" in prompt("retrier attempts upstream")
    assert PNPM in str(api.requests) and "eighth" not in str(api.requests)
