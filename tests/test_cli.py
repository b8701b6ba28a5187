import os
import re
import subprocess

import pytest

from tests.support import (
    BYHEART,
    cli,
    cli_json,
    every_byte,
    make_repo,
    posix_only,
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
    assert "no memory 'nosuchid'" in cli("show", "nosuchid", code=1).stderr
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
    commands = set(re.findall(r"(?m)^  ([a-z-]+) ", cli("--help").stdout))
    assert len(listed) > 7 and {tool["name"].replace("_", "-") for tool in listed} <= commands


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
