"""Other systems and other Pythons, as far as one machine can tell."""

import os
import subprocess
import sys
import sysconfig

import pytest

from byheart.clients import launch
from byheart.search.models import cache
from tests.support import ROOT, cli, memory_files, posix_only, put, texts
from tests.test_installed import CACHE, UV

PYTHONS = ["3.11", "3.12", "3.13", "3.14", "3.15"]
# Each with the macOS that it stands for, the Pythons that install, and the last to run models.
PLATFORMS = [
    ("x86_64-manylinux_2_28", "", PYTHONS, "3.14"),
    ("aarch64-manylinux_2_28", "", PYTHONS, "3.14"),
    ("x86_64-pc-windows-msvc", "", PYTHONS, "3.14"),
    ("aarch64-pc-windows-msvc", "", PYTHONS[1:], "3.14"),
    ("x86_64-apple-darwin", "13.0", PYTHONS, "3.13"),
    ("aarch64-apple-darwin", "13.0", ["3.11", "3.12", "3.13", "3.15"], "3.13"),
    ("aarch64-apple-darwin", "14.0", PYTHONS, "3.14"),
]


def uv(*args, **options):
    command = [UV, "--quiet", "--cache-dir", CACHE, *args]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.skipif(not UV, reason="needs uv, which scripts/test provides")
@pytest.mark.parametrize(("platform", "macos", "pythons", "last_with_models"), PLATFORMS)
def test_every_locked_package_has_a_wheel(platform, macos, pythons, last_with_models):
    team = ["--extra", "team"] * (platform != "aarch64-pc-windows-msvc")  # psycopg has none there
    locked = uv("export", "--frozen", "--no-dev", "--no-hashes", "--no-emit-project", *team)
    for python in pythons:
        resolved = uv(
            *("pip", "compile", "-", "--no-deps", "--no-config", "--only-binary", ":all:"),
            *("--python", sys.executable, "--python-platform", platform),
            *("--python-version", python),
            input=locked,
            env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos or "13.0"},
        )
        assert ("onnxruntime==" in resolved) == (python <= last_with_models), python


@pytest.mark.sqlite_only
def test_without_onnxruntime_search_goes_by_keywords_and_says_why(repo, open_memory, monkeypatch):
    monkeypatch.setattr(cache, "_can_run", lambda: False)
    monkeypatch.delenv("BYHEART_SEARCH")
    memory = open_memory()
    memory.remember("Uses pnpm")
    assert texts(reply := memory.recall("pnpm")) == ["Uses pnpm"]
    assert "Python 3.13" in reply.note
    assert memory.status().search == "keyword"
    assert "Python 3.13" in cli("models", "pull", code=1).stderr


@pytest.mark.sqlite_only
def test_a_file_that_is_briefly_held_open_is_still_replaced(repo, memory, tmp_path, monkeypatch):
    replace, refused = os.replace, []

    def as_on_windows(source, target):
        refused.append(target)
        if refused.count(target) % 3:
            raise PermissionError(13, "The process cannot access the file")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    memory.remember("Uses pnpm", scope="repo")
    cli("backup", tmp_path / "copy.db")
    [file] = memory_files(repo)
    assert "Uses pnpm" in file.read_text(encoding="utf-8")
    assert {file, tmp_path / "copy.db"} <= set(refused)


@pytest.mark.parametrize(
    ("line", "program"),
    [
        (r"C:\Users\pat\.local\bin\byheart.exe hook", r"C:\Users\pat\.local\bin\byheart.exe"),
        (r'"C:\Pat Example\byheart.exe" hook', r"C:\Pat Example\byheart.exe"),
        (r"\\host\tools\byheart.exe hook", r"\\host\tools\byheart.exe"),
        (r"%USERPROFILE%\.venv\byheart hook", r"%USERPROFILE%\.venv\byheart"),
        (r"C:\Users\O'Brien\C#\byheart.exe hook", r"C:\Users\O'Brien\C#\byheart.exe"),
        (r"/home/pat\ example/byheart hook", "/home/pat example/byheart"),
    ],
)
def test_a_command_line_keeps_its_path(line, program):
    assert launch.split(line) == [program, "hook"]


@posix_only
@pytest.mark.parametrize("found_by", ["PATH", "argv", "layout"])
def test_clients_get_the_link_that_an_upgrade_keeps(tmp_path, monkeypatch, found_by):
    versioned = tmp_path / "Cellar/byheart/0.1.0"
    script = put(versioned / "bin/byheart", "#!/bin/sh\n")
    script.chmod(0o755)
    stranger = put(tmp_path / "other/byheart", "#!/bin/sh\n")
    folder = tmp_path / ("opt/byheart" if found_by == "layout" else "current")
    folder.parent.mkdir(exist_ok=True)
    folder.symlink_to(versioned)
    link = folder / "bin/byheart"
    on_path = [stranger.parent, script.parent, *[link.parent] * (found_by == "PATH")]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, on_path)))
    monkeypatch.setattr(sys, "argv", [str(link if found_by == "argv" else script)])
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(script.parent))
    assert launch.running() == (str(link),)
