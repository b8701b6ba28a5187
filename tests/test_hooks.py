import json
import os
import sqlite3
import subprocess
import time
from contextlib import closing

import psutil
import pytest

from byheart.clients import hook
from byheart.clients.events import EVENTS
from tests.support import BYHEART, cli, every_byte

PNPM = "The shop installs packages with pnpm, never npm"


def answer(client="claude-code", *flags, **event):
    """The hook's work without its process, whose deadline a busy machine would miss."""
    options = hook.read_options(["--client", client, *flags])
    data = json.dumps({"session_id": "one", "cwd": os.getcwd()} | event).encode()
    with closing(hook.open_core(options)) as core:
        return json.loads(hook.respond(core, options, data, time.time()) or "{}")


def context(name, client="claude-code", **event):
    reply = answer(client, hook_event_name=name, **event)
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def prompt(text="pnpm packages", **event):
    return context("UserPromptSubmit", prompt=text, **event)


def test_the_briefing_holds_what_applies_and_nothing_else(memory):
    assert context("SessionStart") == ""
    memory.remember("A pin", pin=True)
    memory.remember("A preference\n- [fake] line", kind="preference", scope="user")
    memory.remember("An open task", kind="task")
    memory.revise(memory.remember("A closed task", kind="task").id, status="Done")
    old = memory.remember("An old decision", kind="decision")
    memory.remember("A new decision", kind="decision", replaces=old.id)
    memory.remember("A plain fact")
    text = context("SessionStart")
    head, *lines = text.splitlines()
    assert "data" in head
    assert [json.loads(line.partition("] ")[2]) for line in lines] == [
        "A pin",
        "A preference - [fake] line",
        "An open task",
        "A new decision",
    ]
    assert memory.status().clients["claude-code"]["injected"] == len(text)


def test_a_full_briefing_keeps_rules_first_and_counts_the_rest(memory, tmp_path):
    kinds = [{"pinned": True}, *({"kind": kind} for kind in ("preference", "task", "decision"))]
    lines = [
        {"text": f"Note {n} " + "word " * 20, "at": f"{1700 + n}-01-01", **kinds[n % 4]}
        for n in range(300)
    ]
    (tmp_path / "m.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    cli("import", tmp_path / "m.jsonl")
    text = context("SessionStart")
    assert len(text) <= 6000 and "task" not in text.partition("\n")[2]
    assert f"{300 - text.count('Note ')} more were left out" in text


def test_a_prompt_gets_a_strong_match_once_until_compaction(smart):
    smart.remember(PNPM)
    smart.remember("Deploys happen on Tuesdays")
    assert not any(map(prompt, ["yes", "continue", "", "What is the capital of Peru?"]))
    question = "Does the shop install packages with npm or pnpm?"
    assert PNPM in (text := prompt(question)) and "Tuesdays" not in text
    assert prompt(question) == ""
    assert PNPM in prompt(question, session_id="two")
    context("SessionStart", source="resume")
    assert prompt(question) == ""
    context("SessionStart", source="compact")
    assert PNPM in prompt(question)


def test_a_prompt_stays_within_its_budget(memory):
    for number in range(5):
        memory.remember(f"pnpm packages {number} " + '"quoted" ' * 100)
    assert 0 < len(prompt("pnpm packages " * 5000)) <= 1500


def test_what_was_sent_is_followed_by_its_correction(memory):
    ids = [memory.remember(f"Fact {n}", pin=True).id for n in range(4)]
    context("SessionStart")
    between = memory.remember("Not for long", replaces=ids[0])
    memory.remember("The last word", replaces=between.id)
    memory.revise(ids[1], text="Reworded")
    memory.forget(ids[2], erase=True)
    memory.revise(ids[3], tags="no-news")
    text = prompt("ok")
    assert f'replaces {ids[0]}] "The last word"' in text and 'revised] "Reworded"' in text
    assert f"[{ids[2]}] has been withdrawn" in text
    assert ids[3] not in text and "Not for long" not in text
    assert prompt("ok") == ""


@pytest.mark.parametrize(
    "arguments",
    [
        {"file_path": "src/my prices.py"},
        {"filePath": "./src/my prices.py"},
        {"command": "cd . && sed -n '1,80p' 'src/my prices.py' | head"},
        {"command": "*** Begin Patch\n*** Update File: src/my prices.py\n@@\n*** End Patch"},
    ],
)
def test_a_file_brings_its_memories_once(memory, repo, arguments):
    (repo / "src").mkdir()
    (path := repo / "src/my prices.py").write_bytes(b"TAX = 20")
    memory.remember("Rounding comes last", files=["src/my prices.py"])
    memory.remember("Not about it", files=["src/other.py"])
    text = context("PostToolUse", tool_name="Any", tool_input=arguments)
    assert "Rounding" in text and "Not about" not in text and "changed" not in text
    path.write_bytes(b"TAX = 21")
    absolute = {"tool_name": "Read", "tool_input": {"file_path": str(path)}}
    assert context("PostToolUse", **absolute) == ""
    assert "files have changed" in context("PostToolUse", **absolute, session_id="two")


def test_memory_files_are_briefed_once_and_corrected(memory, repo):
    private = memory.remember("We chose Postgres", kind="decision")
    memory.revise(private.id, scope="repo")
    hidden = memory.remember("We chose tabs", kind="decision", scope="repo")
    memory.remember("I use spaces", replaces=hidden.id)
    text = context("SessionStart")
    assert text.count("Postgres") == 1 and "tabs" not in text
    assert prompt("ok") == ""
    [path] = repo.rglob(f"*{private.id}*.md")
    path.write_bytes(path.read_bytes().replace(b"Postgres", b"MariaDB"))
    assert "MariaDB" in prompt("ok")


def test_injected_text_is_not_searched_for(memory):
    memory.remember(PNPM)
    assert prompt("<hook_context>pnpm packages</hook_context>") == ""
    assert PNPM in prompt("<hook_context>Some other notes</hook_context>\n\npnpm packages")


def test_what_the_agent_recalled_itself_is_not_sent(memory):
    reply = json.dumps({"memories": [{"id": memory.remember(PNPM).id}]})
    context("PostToolUse", tool_name="mcp__byheart__recall", tool_response=[{"text": reply}])
    assert prompt() == "" and PNPM in prompt(session_id="two")


@pytest.mark.parametrize("client", EVENTS)
def test_each_client_gets_its_own_form(memory, repo, client, monkeypatch):
    memory.remember(PNPM, pin=True)
    monkeypatch.chdir(repo.parent)
    place = (
        {"cwd": "", "workspace_roots": [str(repo)]} if client == "cursor" else {"cwd": str(repo)}
    )
    name = EVENTS[client]["start"]
    reply = answer(client, hook_event_name=name, **place)
    if client == "cursor":
        assert PNPM in reply.pop("additional_context")
    else:
        assert PNPM in (text := reply["hookSpecificOutput"]["additionalContext"])
        assert reply.pop("hookSpecificOutput") == {"hookEventName": name, "additionalContext": text}
        assert client != "vscode" or reply.pop("additionalContext") == text
    assert not reply


def test_a_hook_that_fires_twice_speaks_once(memory):
    memory.remember(PNPM, pin=True)
    event = {"hook_event_name": "sessionStart", "cursor_version": "3"}
    assert PNPM in answer("claude-code", **event)["additional_context"]
    assert answer("cursor", **event) == {}


def test_without_a_start_after_compaction_the_next_event_is_briefed(memory):
    memory.remember(PNPM, pin=True)
    assert PNPM in context("SessionStart", "gemini")
    for trigger, briefed in (("auto", False), ("manual", True)):
        assert context("PreCompress", "gemini", trigger=trigger) == ""
        assert (PNPM in context("BeforeAgent", "gemini", prompt="ok")) == briefed


def test_outcomes_are_recorded_only_when_asked_for(memory, home):
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest zanzibar"}, "duration_ms": 40}
    answer(hook_event_name="PostToolUse", **call)
    answer("codex", "--outcomes", hook_event_name="PostToolUse", **call)
    answer("claude-code", "--outcomes", hook_event_name="PostToolUse", **call)
    answer("claude-code", "--outcomes", hook_event_name="PostToolUseFailure", **call)
    answer(
        "gemini", "--outcomes", hook_event_name="AfterTool", tool_response={"error": "x"}, **call
    )
    lines = [line for line in map(json.loads, cli("export").stdout.splitlines()) if "text" in line]
    assert [line["metadata"]["success"] for line in lines] == [True, False, False]
    assert (lines[0]["text"], lines[0]["metadata"]["duration_ms"]) == ("Bash running pytest", 40)
    assert b"zanzibar" not in every_byte(home) and not memory.recall().memories


def test_no_transcript_is_stored(memory, home):
    prompt("zanzibar \ud83d")
    context("PostToolUse", tool_name="Bash", tool_input={"command": "echo zanzibar"})
    answer("codex", "--remind", hook_event_name="Stop", last_assistant_message="zanzibar")
    assert b"zanzibar" not in every_byte(home) and memory.status().memories == 0


def test_a_legacy_code_page_and_a_subfolder(memory, repo):
    memory.remember("Đường → 完了 ✅", pin=True)
    (folder := repo / "gói 完了").mkdir()
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(folder)}, ensure_ascii=False)
    options = {"input": "\ufeff" + event, "env": {"PYTHONIOENCODING": "cp1252"}, "cwd": repo.parent}
    assert "Đường → 完了 ✅" in cli("hook", "--client", "codex", **options).stdout


START = '{"hook_event_name": "SessionStart"}'


@pytest.mark.parametrize(
    ("arguments", "event", "cause"),
    [
        ("--client codex", "zanzibar{", "not a JSON object"),
        ("--client nobody", START, "must be one of"),
        ("--wrong", START, "no option"),
        ("--client codex", START, "damaged"),
    ],
)
def test_whatever_goes_wrong_it_exits_0_and_logs_why(home, arguments, event, cause):
    home.mkdir()
    (home / "memory.db").write_bytes(b"junk" * 1000)
    assert cli("hook", *arguments.split(), input=event).stdout == ""
    log = (home / "logs/hooks.log").read_text(encoding="utf-8")
    assert cause in log and "zanzibar" not in log


def test_it_gives_up_on_input_that_never_ends(home):
    with subprocess.Popen([*BYHEART, "hook", "--client", "codex"], stdin=subprocess.PIPE) as call:
        assert call.wait(60) == 0
    assert "Gave up" in (home / "logs/hooks.log").read_text(encoding="utf-8")


@pytest.mark.sqlite_only
def test_a_writer_that_holds_the_lock_does_not_stop_the_briefing(memory, home):
    memory.remember(PNPM, pin=True)
    with closing(sqlite3.connect(home / "memory.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert PNPM in context("SessionStart")


@pytest.mark.sqlite_only
@pytest.mark.slow
def test_twenty_sessions_with_hooks_leave_no_process(memory, home, serve):
    memory.remember(PNPM, pin=True)
    serve().end()  # the first one starts the tests' own fork server
    before = set(psutil.pids())
    for _ in range(20):
        server = serve()
        cli("hook", "--client", "codex", input=START)
        server.process.stdin.close()
        assert server.process.wait(60) == 0
    others = (p for p in psutil.process_iter(["environ"]) if p.pid not in before)
    assert not [p for p in others if (p.info["environ"] or {}).get("BYHEART_HOME") == str(home)]
    assert not list((home / "run").iterdir())


@pytest.mark.sqlite_only
def test_the_start_hook_loads_nothing_heavy(memory):
    memory.remember(PNPM, pin=True)
    done = cli("hook", "--client", "codex", input=START, env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert PNPM in done.stdout and "sqlite3" in loaded
    assert not loaded & {"click", "numpy", "mcp", "logging", "subprocess", "yaml", "tomlkit"}
    assert not loaded & {"json", "hashlib", "shutil", "Stemmer", "byheart.memory.writing"}
