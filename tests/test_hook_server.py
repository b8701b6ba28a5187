"""A hook that asks a running `byheart serve`."""

import json
import os
import signal
import socket
import stat
import time

import pytest

from byheart.clients import hook_socket
from tests.support import cli, eventually, posix_only
from tests.test_hooks import PNPM, answer, context

pytestmark = [posix_only, pytest.mark.sqlite_only]

START = {"hook_event_name": "SessionStart", "session_id": "one"}


def ask(event=START, **options):
    """The server's reply, or None if the hook would work alone."""
    options = {"--client": "claude-code"} | {f"--{name}": value for name, value in options.items()}
    replies = []
    answered = hook_socket.ask(options, json.dumps(event).encode(), time.time(), replies.append)
    return json.loads(replies[0] or "{}") if answered else None


@pytest.fixture
def server(memory, serve, tmp_path, monkeypatch):
    """It runs in another folder than the hooks, and has answered one."""
    monkeypatch.setattr(hook_socket, "_PATIENCE_SECONDS", 60)
    memory.remember(PNPM, pin=True)
    started = serve(cwd=tmp_path)
    assert ask({"hook_event_name": "Stop"}) == {}
    return started


def test_a_server_answers_and_the_hook_loads_next_to_nothing(server, memory):
    def run():
        event = json.dumps(START | {"session_id": str(time.time())})
        done = cli("hook", "--client", "codex", input=event, env={"PYTHONPROFILEIMPORTTIME": "1"})
        loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        return PNPM in done.stdout and not loaded & {"msgspec", "sqlite3", "socket", "typing", "re"}

    eventually(run, 20)  # on a busy machine, a hook goes on without the server
    assert memory.status().clients["codex"]["injected"]


def test_both_ways_give_one_answer_and_share_the_conversation(smart, serve, monkeypatch):
    monkeypatch.setattr(hook_socket, "_PATIENCE_SECONDS", 60)
    for text in (PNPM, "The shop's packages are mirrored", "Deploys happen on Tuesdays"):
        smart.remember(text)
    serve()
    question = "Does the shop install packages with npm or pnpm?"
    event = {"hook_event_name": "UserPromptSubmit", "prompt": question, "session_id": "one"}
    served = ask(event)
    assert PNPM in json.dumps(served) and served == answer(**event | {"session_id": "two"})
    assert answer(**event) == {}


def test_only_this_user_can_open_it(server, home):
    [path] = (home / "run").iterdir()
    assert [stat.S_IMODE(p.stat().st_mode) for p in (path.parent, path)] == [0o700, 0o600]
    path.parent.chmod(0o755)
    assert ask() is None


def test_another_version_or_other_settings_work_alone(server, home, monkeypatch):
    assert ask(search="fast") is None and ask(models="elsewhere") is None
    with monkeypatch.context() as patch:
        patch.setattr(hook_socket, "BUILD", "0.0.1 0")
        assert ask() is None
    assert PNPM in json.dumps(ask())


def test_a_suspended_server_is_passed_over_and_uses_up_nothing(server, serve, monkeypatch):
    server.process.send_signal(signal.SIGSTOP)
    monkeypatch.setattr(hook_socket, "_PATIENCE_SECONDS", 0.05)
    assert ask() is None
    other = serve()
    assert eventually(lambda: ask(START | {"session_id": "two"}))
    other.end()
    server.process.send_signal(signal.SIGCONT)
    assert PNPM in json.dumps(eventually(ask))


def test_the_socket_goes_with_its_server(server, serve, home):
    server.end()
    assert len(os.listdir(home / "run")) == 1
    assert ask() is None and not os.listdir(home / "run")
    ended = serve()
    ended.process.terminate()
    ended.process.wait(60)
    assert not os.listdir(home / "run")


def test_a_reply_that_nobody_waits_for_does_not_count_as_sent(server, home):
    with socket.socket(socket.AF_UNIX) as hook:
        with hook_socket.Inside(home / "run"):
            hook.connect(*os.listdir())
        hook.sendall(hook_socket.greeting({"--client": "codex"}, time.time()))
        assert hook.recv(1) == hook_socket.ACCEPTED
        hook.sendall(json.dumps(START).encode())
    eventually((home / "conversations").exists, 20)
    assert PNPM in eventually(lambda: context("SessionStart"), 10)


def test_bad_input_is_left_to_the_hook_and_the_server_goes_on(server, home):
    assert cli("hook", "--client", "codex", input="zanzibar{").stdout == ""
    assert "not a JSON object" in (home / "logs/hooks.log").read_text(encoding="utf-8")
    assert ask() and server.call("status")
