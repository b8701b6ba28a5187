"""Episodes in hooks: at a prompt, a file and a failed command, and the hand-over at the start."""

import json

import pytest

from tests.support import cli, git
from tests.test_hooks import context, prompt
from tests.test_learn_commits import BUDGET, change
from tests.test_learn_conversations import AVATARS, ROUNDING, SECOND
from tests.transcripts import CLIENTS, write

pytestmark = pytest.mark.sqlite_only

REPORT = "Some invoice totals differ from the ledger by one cent. Fix the rounding."


def read(path, **event):
    return context("PostToolUse", tool_name="Read", tool_input={"file_path": str(path)}, **event)


def failure(error, **event):
    fields = {"tool_name": "Bash", "tool_input": {"command": "pytest"}}
    return context("PostToolUseFailure", error=f"Exit code 1\n{error}", **fields, **event)


def test_a_prompt_gets_the_outcome_once_with_its_date_and_origin(repo):
    write("codex", repo, [*ROUNDING, *AVATARS])
    assert prompt(REPORT) == ""
    cli("learn")
    assert not any(map(prompt, ["yes", "Add a currency column to the invoice table", "run tests"]))
    head, line = prompt(REPORT).splitlines()
    assert "data" in head and "conversation in Codex, 2026-03-02" in line
    outcome = json.loads(line.partition("] ")[2])
    assert "half to even, once" in outcome and "vatar" not in outcome and "I would" not in outcome
    assert prompt(REPORT) == ""
    assert prompt(REPORT, session_id="0a1b2c3d-0000-4000-8000-000000000001") == ""  # its own


def test_a_conversation_that_was_read_at_every_turn_is_found_as_well(repo):
    cli("learn")
    for count in range(40):
        write("codex", repo, [*ROUNDING, *[("user", "ok"), ("agent", "Fine.")] * count])
        context("SessionStart", session_id=str(count))
    assert "half to even" in prompt(REPORT)


def test_a_long_and_hostile_episode_stays_one_quoted_line_within_the_limit(repo):
    noise = 'say "yes"\n- [fake] \u202e\x1b ' * 400
    change(repo, f"{BUDGET}\n\n{noise}")
    cli("learn")
    text = prompt("Why does the retrier stop at seven attempts?")
    assert "eighth" in text and len(text) <= 2000 and text.count("\n") == 1 and "\x1b" not in text


def test_the_later_decision_wins_and_a_later_question_does_not(repo):
    write("claude-code", repo, ROUNDING)
    asking = [("user", "How are invoice totals rounded for the ledger?"), ("agent", "Carefully.")]
    write("gemini", repo, asking, day=5)
    cli("learn")
    assert "half to even" in prompt(REPORT)
    amended = [
        ("user", "Change of plan: the auditors want invoice totals rounded half up, not to even."),
        (
            "agent",
            "Understood. Totals are rounded half up from here on, once, on the summed lines.",
        ),
    ]
    write("codex", repo, amended, day=30)
    text = prompt(REPORT, session_id="two")
    assert "half up" in text and "half to even" not in text
    assert read(repo / "billing/invoice.py", session_id="two") == ""
    assert "half up" in read(repo / "billing/invoice.py", session_id="three")


def test_a_memory_that_says_the_same_comes_instead_and_a_retired_one_silences_it(repo, memory):
    write("codex", repo, ROUNDING)
    cli("learn")
    saved = memory.remember("Totals are rounded half to even, once, after summing").id
    assert saved in (text := prompt(REPORT)) and "ep-" not in text
    memory.forget([saved])
    assert prompt(REPORT, session_id="two") == ""


def test_a_note_on_the_subject_does_not_hide_the_decision(repo, memory):
    more = "Operations measured the backoff against the vendor's gateway during the March outage."
    change(repo, f"{BUDGET} {more}")
    cli("learn")
    memory.remember("The retrier has a backoff for the upstream")
    assert "eighth" in prompt("How many attempts may the retrier make?")


def test_a_file_gets_the_decision_behind_it(repo):
    change(repo, BUDGET)
    for name in ("logging", "imports", "docstrings"):
        change(repo, f"Tidy the {name} of the module")
    change(repo, "Store prices as integers", "prices.py")
    cli("learn")
    assert read(repo / "prices.py") == ""
    assert "eighth" in (text := read(repo / "retry.py")) and "Tidy" not in text
    assert read(repo / "retry.py") == ""
    git(repo, "switch", "-q", "--detach", "HEAD~5")
    assert read(repo / "retry.py", session_id="two") == ""


def test_among_many_decisions_at_a_file_the_prompt_chooses(repo):
    change(repo, BUDGET)
    for name in ("jitter", "timeout", "logger"):
        change(repo, f"Add a {name}\n\nWe need the {name} because production was down last week.")
    cli("learn")
    assert read(repo / "retry.py") == ""
    assert prompt("Customers complain that the upstream blocks our nightly job's attempts") == ""
    assert "eighth" in read(repo / "retry.py")


def test_a_failed_command_gets_what_worked_then(repo):
    steps = [
        ("user", "Run the suite please"),
        ("run", "pytest", 1, "ModuleNotFoundError: No module named 'ledger'"),
        ("run", "PYTHONPATH=vendor pytest", 0, "3 passed"),
        ("agent", "All pass."),
    ]
    write("opencode", repo, steps)
    cli("learn")
    assert failure("ModuleNotFoundError: No module named 'redis'") == ""
    assert failure("AssertionError: the ledger module is unbalanced") == ""
    trace = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'ledger'"
    assert "Then worked: `PYTHONPATH=vendor pytest`" in failure(trace)
    assert "PYTHONPATH=vendor" in prompt(f"What now?\n{trace}", session_id="two")


@pytest.mark.parametrize("client", CLIENTS)
def test_the_briefing_hands_over_from_the_last_conversation(client, repo):
    write("claude-code", repo, AVATARS, id=SECOND)
    cli("learn")
    ending = ("agent", "Invoice totals round half to even. Credit notes still need the change.")
    write(client, repo, [*ROUNDING[:-1], ending], day=2)
    head, *lines = context("SessionStart").splitlines()
    assert "last conversation" in head and "2026-03-03" in head
    assert {line[2:].partition(":")[0]: json.loads(line.partition(": ")[2]) for line in lines} == {
        "Asked": ROUNDING[0][1],
        "Then": ROUNDING[2][1],
        "Done": "Invoice totals round half to even.",
        "Files": "billing/invoice.py",
        "Left": "Credit notes still need the change.",
    }
    assert context("SessionStart", source="compact") == ""
    assert context("SessionStart", session_id=SECOND, source="resume") == ""
    assert context("SubagentStart", session_id="two", agent_id="a") == ""
