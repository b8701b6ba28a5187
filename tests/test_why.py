"""`byheart why`, and its page."""

import os
import subprocess

import pytest

from tests.browsing import MARKUP, Visitor, listed, local_dashboard
from tests.support import (
    BYHEART,
    cli,
    cli_json,
    commit,
    eventually,
    every_byte,
    make_repo,
    posix_only,
    put,
)
from tests.test_hooks import PNPM, context

READ = {"tool_name": "Read", "tool_input": {"file_path": "prices.py"}}


@pytest.fixture
def sent(memory, repo):
    """A pin at the start, and then a file's memory to a subagent."""
    put(repo / "prices.py", "TAX = 20")
    ids = memory.remember(PNPM, pin=True).id, memory.remember(MARKUP, files=["prices.py"]).id
    context("SessionStart", "gemini")
    context("UserPromptSubmit", "gemini", prompt="zanzibar")
    context("SubagentStart", agent_id="a")
    context("PostToolUse", agent_id="a", **READ)
    return ids


def test_it_says_what_was_sent_when_to_whom_and_why(sent, memory, home):
    found = cli_json("why")["sent"]
    assert [(d["client"], d["event"], d["subagent"]) for d in found] == [
        ("claude-code", "file", True),
        ("claude-code", "start", True),
        ("gemini", "start", False),
    ]
    [line] = found[0]["memories"]
    assert (line["id"], line["text"]) == (sent[1], MARKUP) and "file" in line["reason"]
    assert cli_json("why", "--limit", 1) == {"sent": found[:1], "more": True}
    text = cli("why").stdout
    assert PNPM in text and line["reason"] in text and "--no-helpful" in text
    memory.forget(sent[0], erase=True)
    assert sent[0] in (text := cli("why").stdout) and PNPM not in text
    assert b"zanzibar" not in every_byte(home) and b"pnpm" not in every_byte(home / "sent")


@pytest.mark.sqlite_only
def test_it_keeps_to_the_project_even_before_its_first_save(memory, repo, tmp_path):
    memory.remember(PNPM, kind="preference", scope="user")
    context("SessionStart")
    memory.remember("The project's first")
    other = make_repo(tmp_path / "other")
    assert "sent nothing" in cli("why", cwd=other).stdout
    assert PNPM in cli("why", "--project", repo, cwd=other).stdout


@pytest.mark.sqlite_only
def test_it_keeps_two_weeks_and_reads_past_a_cut_line(clock, sent, home):
    [path] = (home / "sent").iterdir()
    path.write_bytes(path.read_bytes()[:-9])
    context("SessionStart", session_id="two")
    clock.advance(days=13)
    assert len(cli_json("why")["sent"]) == 3
    clock.advance(days=2)
    context("SessionStart", session_id="three")
    assert not path.exists() and len(cli_json("why")["sent"]) == 1


@posix_only
@pytest.mark.sqlite_only
def test_one_key_in_a_terminal_says_that_it_did_not_help(sent, memory):
    import termios

    ours, its = os.openpty()
    with subprocess.Popen([*BYHEART, "why"], stdin=its, stdout=its, start_new_session=True) as why:
        eventually(lambda: not termios.tcgetattr(its)[3] & termios.ICANON)
        assert "[1]" in os.read(ours, 9999).decode()
        os.write(ours, b"1")
        assert why.wait(60) == 0
    os.close(ours)
    os.close(its)
    assert [memory.show(id).unhelpful for id in sent] == [0, 1]


@pytest.mark.sqlite_only
def test_the_dashboard_has_the_same(sent, memory):
    with local_dashboard() as url, Visitor(url) as ui:
        ui.read(url)
        page = ui.read("/why")
        assert listed(page) == [sent[1], sent[0], sent[0]] and MARKUP not in page
        ui.submit("/why/unhelpful", id=sent[1])
        ui.submit("/why/unhelpful", 404, id="nothing")
        assert "rated unhelpful 1" in ui.read("/why")
    assert memory.show(sent[1]).unhelpful == 1


@pytest.mark.sqlite_only
def test_an_episode_is_shown_and_cannot_be_rated(memory, repo):
    put(repo / "prices.py", "TAX = 20")
    error = "ValueError: ledger lock is held by a stale worker"
    reason = f"We release it on exit instead of by a timer, because deploys failed with `{error}`."
    commit(repo, f"Fix the stale ledger lock\n\n{reason}")
    cli("learn")
    context("PostToolUseFailure", tool_name="Bash", tool_input={"command": "make"}, error=error)
    [line] = cli_json("why")["sent"][0]["memories"]
    assert line["kind"] == "episode" and "ledger lock" in line["text"]
    assert "--no-helpful" not in (text := cli("why").stdout) and "byheart forget ID" in text
