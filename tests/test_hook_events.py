"""Each client's events, in the shapes that the real clients send."""

import json

import pytest

from byheart.clients import events
from byheart.model.agent_rules import NATIVE
from byheart.model.prompts import typed
from tests.support import cli, put, write_lines
from tests.test_hooks import PNPM, answer, context

pytestmark = pytest.mark.sqlite_only

ERROR = "Error: listen EADDRINUSE :::3000"
ROUNDING = "Rounding comes last"
EDIT = {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": "a.py"}}
READ = {"tool_name": "Read", "tool_input": {"file_path": "prices.py"}}
COPILOT = {"timestamp": "2026-06-17T12:00:00.000Z"}


def ran(client, code, output=ERROR):
    """What the client sends after `npm start`."""
    call = {"hook_event_name": "PostToolUse", "tool_name": "Bash"}
    if client == "claude-code" and code:
        call |= {"hook_event_name": "PostToolUseFailure", "error": f"Exit code {code}\n{output}"}
    elif client == "claude-code":
        call["tool_response"] = {"stdout": output, "stderr": "", "interrupted": False}
    elif client == "gemini":
        status = f"Exit Code: {code}\n" if code else ""
        text = f"<untrusted_context>\nOutput: {output}\n{status}Process Group PGID: 7\n"
        call = {"hook_event_name": "AfterTool", "tool_name": "run_shell_command"}
        call["tool_response"] = {"llmContent": f"{text}</untrusted_context>", "returnDisplay": []}
    elif client == "vscode":
        text = f"{output}\n<shellId: 0 completed with exit code {code}>"
        call["tool_result"] = {"result_type": "success", "text_result_for_llm": text}
    elif client == "cursor":
        call = {"hook_event_name": "postToolUse", "tool_name": "Shell"}
        call["tool_output"] = json.dumps({"exitCode": code, "stdout": "", "stderr": output})
    elif client == "opencode":
        call["tool_response"] = {"output": output, "metadata": {"output": output, "exit": code}}
    elif client == "codex":
        call |= {"tool_response": output, "tool_use_id": "call_1"}
    return call | {"tool_input": {"command": "npm start"}}


def read(client, fields):
    return events.read(client, fields, NATIVE, {"PWD": "/"})


def outcomes():
    lines = map(json.loads, cli("export").stdout.splitlines())
    return [line["metadata"]["success"] for line in lines if line.get("kind") == "outcome"]


@pytest.mark.parametrize(
    ("prompt", "wanted"),
    [
        ("<system-reminder>\nx\n</system-reminder>\nFix it", "Fix it"),
        ("<ide_opened_file>a</ide_opened_file><ide_selection>b</ide_selection> Fix it", "Fix it"),
        ("<user_info>a</user_info><user_query>Fix it</user_query>", "Fix it"),
        ("<command-name>/fix</command-name><command-args>the cart</command-args>", "the cart"),
        ("# Context from my IDE setup:\n- a.py\n## My request for Codex:\nFix it", "Fix it"),
        ("<task-notification>a</task-notification>\nRead the output file", ""),
        ("<system-reminder>a</system-reminder><task-notification>cut short", ""),
        ("[Request interrupted by user]", ""),
        ("Why is <div>a</div> blue?", "Why is <div>a</div> blue?"),
        ("What is a <system-reminder> tag?", "What is a <system-reminder> tag?"),
    ],
)
def test_only_what_a_person_typed_is_a_prompt(prompt, wanted):
    assert typed(prompt) == wanted


@pytest.mark.parametrize("client", ["claude-code", "gemini", "vscode", "cursor", "opencode"])
def test_a_failed_command_is_known_wherever_its_client_says_so(memory, client):
    tool = read(client, ran(client, 1, f"\x1b[31m{ERROR}\x1b[0m")).tool
    assert (tool.command, tool.failed, tool.error) == ("npm start", True, ERROR)
    about_failing = "Exit Code: 1\n<completed with exit code 1>\nand so on"
    for code in (0, 127):
        answer(client, "--outcomes", **ran(client, code, about_failing))
    assert outcomes() == [True, False]


def test_codex_has_the_exit_code_in_its_file_and_else_the_output_must_tell(tmp_path):
    def row(id, code):
        return {"payload": {"item": {"type": "CommandExecution", "id": id, "exit_code": code}}}

    for code in (0, 1):
        path = write_lines(tmp_path / "rollout.jsonl", [row("call_1", code), row("call_10", 2)])
        tool = read("codex", ran("codex", code) | {"transcript_path": str(path)}).tool
        assert tool.failed == bool(code) != tool.outcome["success"]
    guessed = read("codex", ran("codex", 1)).tool
    assert guessed.error == ERROR and not guessed.outcome
    assert not read("codex", ran("codex", 0, "12 passed, 0 failed")).tool.failed
    shown = ran("codex", 0) | {"tool_input": {"command": "cat server.log"}}
    assert not read("codex", shown).tool.failed


def test_a_long_output_keeps_its_two_ends():
    error = read("vscode", ran("vscode", 1, "first\n" + "noise\n" * 9000 + "last")).tool.error
    assert error.startswith("first") and error.endswith("last") and len(error) <= 4000


def test_only_a_shell_has_a_command():
    before = {"hook_event_name": "PreToolUse", "tool_input": {"command": "git push"}}
    event = read("codex", before | {"tool_name": "Bash"})
    assert (event.moment, event.tool.command) == ("command", "git push")
    assert read("codex", before | {"tool_name": "apply_patch"}).moment is None


def test_a_failure_that_two_hooks_report_counts_once(memory):
    failure = ran("vscode", 1) | COPILOT
    for client in ("vscode", "claude-code"):
        answer(client, "--outcomes", **failure)
    assert outcomes() == [False]


@pytest.fixture
def anchored(memory, repo):
    put(repo / "prices.py", "TAX = 20")
    memory.remember(ROUNDING, files=["prices.py"])
    memory.remember(PNPM, kind="preference")


def test_a_subagent_gets_the_rules_and_uses_up_nothing_of_its_parent(anchored):
    assert PNPM in context("SessionStart")
    assert PNPM in context("SubagentStart", agent_id="a")
    text = context("PostToolUse", agent_id="a", **READ)
    assert ROUNDING in text and PNPM not in text
    unannounced = context("PostToolUse", agent_id="b", **READ)
    assert ROUNDING in unannounced and PNPM in unannounced
    assert context("PostToolUse", agent_id="b", **READ) == ""
    assert ROUNDING in context("PostToolUse", **READ)


def test_geminis_subagent_is_known_by_the_call_that_it_runs_in(anchored):
    context("SessionStart", "gemini")
    for _ in range(2):
        assert context("BeforeTool", "gemini", tool_name="invoke_agent") == ""
        text = context("AfterTool", "gemini", **READ)
        assert ROUNDING in text and PNPM in text
        assert context("AfterTool", "gemini", **READ) == ""
        context("AfterTool", "gemini", tool_name="invoke_agent")
    text = context("AfterTool", "gemini", **READ)
    assert ROUNDING in text and PNPM not in text


def test_copilot_gets_its_own_form_from_claude_codes_hooks(anchored, monkeypatch):
    assert PNPM in answer(hook_event_name="SessionStart", **COPILOT)["additionalContext"]
    child = {"agent_id": "two", "parent_agent_id": "one"} | COPILOT
    assert answer(**child) == {}
    task = answer(hook_event_name="UserPromptSubmit", session_id="two", prompt="Look", **child)
    assert PNPM in task["additionalContext"]
    monkeypatch.setenv("COPILOT_CLI", "1")
    assert ROUNDING in answer(hook_event_name="PostToolUse", **READ)["additionalContext"]


def stop(client="claude-code", **event):
    return answer(client, "--remind", **{"hook_event_name": "Stop"} | event)


def test_the_reminder_waits_for_real_work_and_comes_once(memory):
    for greeting in ("hi", "thanks", "ok", "bye"):
        context("UserPromptSubmit", prompt=greeting)
    context("PostToolUse", **READ)
    assert stop() == {}
    answer(**EDIT)
    assert answer(hook_event_name="Stop") == stop(stop_hook_active=True) == {}
    assert stop(agent_id="a") == stop(session_id="") == {}
    reply = stop()
    assert "`remember`" in reply.pop("hookSpecificOutput")["additionalContext"] and not reply
    assert stop() == {}


def test_a_long_talk_is_work_too_and_a_save_ends_the_need(memory):
    for session in ("one", "two"):
        for _ in range(3):
            context(
                "UserPromptSubmit", session_id=session, prompt="Which queue suits the shop best?"
            )
    saved = {"tool_name": "mcp__byheart__remember", "tool_response": {"id": "x"}}
    context("PostToolUse", session_id="two", agent_id="a", **saved)
    reply = stop("codex")
    assert reply["decision"] == "block" and typed(reply["reason"]) == ""
    assert stop("codex", session_id="two") == {}


def test_no_reminder_follows_an_aborted_turn(memory):
    answer(**EDIT)
    assert stop("cursor", status="aborted") == stop("cursor", status="error") == {}
    assert stop("gemini", hook_event_name="AfterAgent", prompt_response="[no response text]") == {}
    answer(**ran("claude-code", 130), is_interrupt=True)
    assert stop() == {}
    context("UserPromptSubmit", prompt="go on")
    assert "followup_message" in stop("cursor", status="completed")
