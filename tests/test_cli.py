import os
import re
import subprocess

import click
import pytest

from byheart.cli import help, main
from tests.support import (
    BYHEART,
    cli,
    cli_json,
    commit,
    every_byte,
    make_repo,
    posix_only,
    put,
    texts,
    write_lines,
)


def test_the_operations_from_a_shell(repo):
    id = cli_json("remember", "Uses pnpm", "--tag", "a", "--tag", "b", "--file", "x.json", "--pin")[
        "id"
    ]
    assert f"{id}  fact  project" in cli("recall", "pnpm").stdout
    cli("revise", id, "--text", "Uses pnpm 9", "--no-pin", "--if-version", "1")
    shown = cli_json("show", id)
    assert (shown["tags"], shown["files"], shown["pinned"]) == (["a", "b"], ["x.json"], False)
    assert "text was 'Uses pnpm'" in cli("show", id).stdout
    assert cli_json("rate", id, "--no-helpful") == {"rated": [id], "missing": []}
    assert "1 project" in cli("status").stdout
    assert "Archived 1 memory" in cli("forget", id).stdout
    assert cli("recall", "pnpm").stdout == "No memory matches.\n"


def test_a_failure_exits_non_zero_with_its_cause():
    assert "no memory 'nosuchid'. `byheart list`" in cli("show", "nosuchid", code=1).stderr
    assert "in quotes" in cli("remember", "two", "words", code=2).stderr
    assert "no memory nosuchid" in cli("forget", "nosuchid", code=1).stderr
    assert "whole number" in cli("recall", "--limit", "many", code=1).stderr
    assert "BYHEART_SEARCH" in cli("status", env={"BYHEART_SEARCH": "turbo"}, code=1).stderr


def test_text_from_standard_input_cannot_drive_the_terminal():
    id = cli_json("remember", "-", input="Red \x1b[31m alert\n")["id"]
    assert cli_json("show", id)["text"] == "Red \x1b[31m alert"
    assert "Red \\x1b[31m alert" in cli("recall").stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_standard_input_is_read_as_windows_may_send_it(memory, encoding):
    for words, text in ((["remember"], "A Đường\r\n"), (["remember-many"], '[{"text": "B 完了"}]')):
        subprocess.run([*BYHEART, *words, "-"], input=text.encode(encoding), check=True)
    assert sorted(texts(memory.recall())) == ["A Đường", "B 完了"]


def test_forget_takes_an_id_with_its_project(repo, tmp_path, open_memory):
    other = open_memory(project=(folder := make_repo(tmp_path / "other")))
    private, filed = other.remember("Private").id, other.remember("In a file", scope="repo").id
    assert cli_json("forget", private, "--project", "other")["forgotten"] == [private]
    assert cli_json("forget", filed, "--project", folder, "--erase")["forgotten"] == [filed]
    assert not other.recall().memories and b"In a file" not in every_byte(folder / "docs")
    assert "either ids" in cli("forget", private, "--kind", "fact", code=2).stderr


def test_every_tool_is_a_command(serve):
    listed = serve("--tools", "all").request("tools/list")["result"]["tools"]
    assert len(listed) > 7
    for tool in listed:
        assert "Usage:" in cli(tool["name"].replace("_", "-"), "--help").stdout


def test_help_gives_every_command_a_place_and_cuts_none_off():
    text = cli("--help").stdout
    assert help.UNPLACED not in text, "add the new command to SECTIONS in cli/help.py"
    listed = re.findall(r"(?m)^  ([a-z][a-z-]+)  ", text)
    assert listed[:3] == ["remember", "search", "list"] and "create-room" not in listed
    assert sorted(listed) == sorted(n for n, c in main.cli.commands.items() if not c.hidden)
    groups = [name for name, c in main.cli.commands.items() if hasattr(c, "commands")]
    for page in (text, *(cli(name, "--help").stdout for name in groups)):
        assert "..." not in page.partition("\n")[2]


def test_a_command_without_a_place_is_still_listed(monkeypatch):
    monkeypatch.setitem(main.cli.commands, "new", click.Command("new", help="Does more."))
    assert re.search(rf"{help.UNPLACED}:\n  new +Does more", cli("--help").stdout)


@pytest.mark.sqlite_only
def test_list_gives_a_line_each_and_search_takes_plain_words(memory):
    assert cli("list").stdout == "There are no memories here yet.\n"
    old = memory.remember("Uses pnpm,\nnever npm", title="Tools", at="2020-01-02", pin=True).id
    new = memory.remember("Prefers tabs \x1b[31m", kind="preference", scope="user").id
    first, second = cli("list").stdout.splitlines()
    assert first.startswith(new) and "\x1b" not in first
    assert second == f"{old}  2020-01-02  fact        project  [pinned] Tools: Uses pnpm, never npm"
    assert "--cursor" in cli("list", "-n", "1").stdout
    assert cli("list", "--kind", "log").stdout == "No memory matches.\n"
    assert cli_json("list", "--scope", "user") == cli_json("recall", "--scope", "user")
    assert cli("search", "never", "npm").stdout == cli("recall", "never npm").stdout
    assert "QUERY" in cli("search", code=2).stderr


def test_the_start_of_an_id_stands_for_it_while_it_is_unique(memory, tmp_path):
    ids = ["abcd111111", "abcd222222", "abcd2", "adr-12", "wxyz111111"]
    cli("import", write_lines(tmp_path / "in.jsonl", [{"id": id, "text": id} for id in ids]))
    assert cli_json("show", "abcd1")["id"] == memory.show("abcd1").id == "abcd111111"
    assert memory.show("abcd2").text == "abcd2"
    error = cli("forget", "wxyz", "abcd", "--erase", code=1).stderr
    assert "abcd111111, abcd222222" in error and memory.status().memories == 5
    assert memory.forget(["wxy", "adr-1", "zzzz"]).missing == ["wxy", "adr-1", "zzzz"]
    assert memory.for_user("ada").rate("wxyz", True).missing == ["wxyz"]
    cli("link", "wxyz", "abcd1")
    assert memory.revise("wxyz", superseded_by="abcd22").id == "wxyz111111"
    new = memory.remember("Newer", replaces=["abcd1"]).id
    assert memory.show("abcd1").superseded_by == new
    assert memory.forget("wxyz", erase=True).forgotten == ["wxyz111111"]


def test_the_shell_completes_commands_and_options():
    def completed(*words):
        env = {"_BYHEART_COMPLETE": "bash_complete", "COMP_WORDS": " ".join(["byheart", *words])}
        lines = cli(env=env | {"COMP_CWORD": len(words)}).stdout.split()
        return [line.removeprefix("plain,") for line in lines]

    assert completed("li") == ["link", "list"]
    assert completed("rooms", "j") == ["join"]
    assert completed("remember", "--sc") == ["--scope"]


def test_a_bulk_erase_shows_its_count_and_asks(memory, tmp_path, open_memory):
    memory.forget(memory.remember("Archived log", kind="log").id)
    memory.remember("Active log", kind="log")
    memory.remember("A preference", scope="user")
    open_memory(project=make_repo(tmp_path / "other")).remember("Another project's log", kind="log")
    cli("forget", code=2)
    cli("forget", "--kind", "", "--erase", "--yes", code=1)
    assert (
        "Erase 2 memories" in cli("forget", "--kind", "log", "--erase", input="n\n", code=1).stderr
    )
    assert memory.status().memories == 2
    assert "Erased 2 memories" in cli("forget", "--kind", "log", "--erase", input="y\n").stdout
    assert "Archived 1 memory" in cli("forget", "--project", "other").stdout
    assert len(cli_json("forget", "--all", "--erase", "--yes")["forgotten"]) == 2


def test_settings_come_from_the_config_file_and_the_environment(home, monkeypatch):
    monkeypatch.delenv("BYHEART_SEARCH")
    monkeypatch.delenv("BYHEART_HOME")
    home.mkdir()
    (home / "config.toml").write_text('search = "keyword"\r\n', encoding="utf-8-sig", newline="")
    assert "note" not in cli_json("status")
    assert "models pull" in cli_json("status", env={"BYHEART_SEARCH": "fast"})["note"]
    moved = cli_json("status", env={"BYHEART_HOME": "~/elsewhere"})["store"]
    assert moved == str(home.parent / "elsewhere" / "memory.db")
    (home / "config.toml").write_text("[unclosed", encoding="utf-8")
    assert "config.toml is not valid TOML" in cli("status", code=1).stderr


@posix_only
def test_import_and_export_show_progress_on_a_terminal(tmp_path):
    path = write_lines(tmp_path / "in.jsonl", [{"text": "One"}])
    for args, step in ((["import", path], b"Importing"), (["export"], b"Exporting")):
        screen, terminal = os.openpty()
        env = os.environ | {"TERM": "xterm"}
        subprocess.run(
            [*BYHEART, *args], stdout=subprocess.DEVNULL, stderr=terminal, env=env, check=True
        )
        shown = os.read(screen, 10_000)
        os.close(screen)
        os.close(terminal)
        assert step in shown and b"100%" in shown


@pytest.mark.sqlite_only
def test_the_next_step_is_a_command_that_works(memory):
    old = memory.remember("The request timeout is 30 s").id
    advice = cli("remember", "The request timeout is 90 s").stderr
    cli(*re.search(r"`byheart (.*?)`", advice)[1].split())
    new = memory.show(old).superseded_by
    cli(*cli("forget", new).stdout.partition("byheart ")[2].split())
    assert texts(memory.recall()) == ["The request timeout is 90 s"]
    assert "`rooms list` needs a team server" in cli("rooms", "list", code=1).stderr


@posix_only
@pytest.mark.sqlite_only
@pytest.mark.parametrize("command", ["list", "recall", "learn", "list --since Prompts"])
def test_output_fits_the_terminal(memory, repo, command):
    text = "Prompts are resolved late, because the environment has to be consulted first. " * 3
    put(repo / "src/prompts/resolving_them_late.py", "LATE = True")
    commit(repo, f"Resolve prompts late instead of early\n\n{text}")
    memory.remember(text, tags=["prompts", "environment", "resolving"])
    screen, terminal = os.openpty()
    env = os.environ | {"COLUMNS": "60"}
    subprocess.run([*BYHEART, *command.split()], stdout=terminal, stderr=terminal, env=env)
    shown = click.unstyle(os.read(screen, 10_000).decode())
    os.close(screen)
    os.close(terminal)
    assert "Prompts" in shown and max(map(len, shown.splitlines())) <= 60
