"""A change to a memory file and the store: whatever step fails, the reply is true."""

import errno
import itertools
import os
import shutil
import sqlite3
from contextlib import contextmanager

import pytest

import byheart
from tests.browsing import Visitor, local_dashboard
from tests.support import cli, commit, every_byte, git, make_repo, posix_only, put, texts

pytestmark = pytest.mark.sqlite_only

HAND_WRITTEN = "# Decisions\n\n## Okapi freight\n\nShip the okapi by rail.\n\n## Tax\n\nPay it.\n"
CHANGES = {
    "save": lambda m, ids: m.remember("Quokka is the codename", scope="repo"),
    "replace": lambda m, ids: m.remember("Ship by sea", scope="repo", replaces=ids["written"]),
    "edit": lambda m, ids: m.revise(ids["written"], text="Ship by air."),
    "archive": lambda m, ids: m.forget([ids["written"], ids["saved"]]),
    "erase": lambda m, ids: m.forget([ids["written"], ids["saved"]], erase=True),
    "withdraw": lambda m, ids: m.revise(ids["written"], scope="project"),
    "withdraw a save": lambda m, ids: m.revise(ids["saved"], scope="user"),
    "share": lambda m, ids: m.revise(ids["private"], scope="repo"),
}


@pytest.fixture
def ids(repo):
    put(repo / "docs/memory/decisions.md", HAND_WRITTEN)
    with byheart.open() as memory:
        return {
            "written": memory.recall("okapi").memories[0].id,
            "saved": memory.remember("Tapirs are fed at noon", scope="repo").id,
            "private": memory.remember("My own note").id,
        }


@contextmanager
def at_step(number, fail, statements):
    """Calls `fail` at that step, among the commits, the file operations and these statements."""
    steps, hit = itertools.count(), []

    def step(error):
        if next(steps) == number:
            hit.append(error)
            fail(error)

    def full():
        error = sqlite3.OperationalError("database or disk is full")
        error.sqlite_errorcode = sqlite3.SQLITE_FULL
        return error

    class Connection(sqlite3.Connection):
        def execute(self, text, *values):
            if text.lstrip().upper().startswith(statements):
                step(full())
            return super().execute(text, *values)

        def commit(self):
            step(full())
            super().commit()

    def failing(function):
        def call(*args, **options):
            step(OSError(errno.ENOSPC, "No space left on device"))
            return function(*args, **options)

        return call

    connect = sqlite3.connect
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, **k, factory=Connection))
        for name in ("replace", "fsync", "unlink", "rmdir"):
            patch.setattr(os, name, failing(getattr(os, name)))
        yield hit


def state(repo):
    """What the files say, and what a new process finds."""
    with byheart.open() as memory:
        found = [
            (m.text, m.scope, m.state)
            for state in ("active", "superseded", "archived")
            for m in memory.recall(state=state).memories
        ]
    return sorted(found), (repo / "docs/memory/decisions.md").read_bytes()


@contextmanager
def restoring(*folders):
    def restore():
        for folder in folders:
            shutil.rmtree(folder)
            shutil.copytree(f"{folder}-kept", folder)

    for folder in folders:
        shutil.copytree(folder, f"{folder}-kept")
    yield restore


def throw(error):
    raise error


@pytest.mark.parametrize("change", CHANGES)
def test_a_failure_at_any_step_changes_all_or_nothing(change, ids, repo, home):
    before, outcomes = state(repo), []
    with restoring(home, repo / "docs") as restore:
        for number in itertools.count():
            statements = ("INSERT", "UPDATE", "DELETE")
            with at_step(number, throw, statements) as hit, byheart.open() as memory:
                try:
                    CHANGES[change](memory, ids)
                    refusal = None
                except byheart.StoreError as error:
                    refusal = str(error)
            after = state(repo)
            if refusal is None:
                outcomes.append(after[0])
            elif "still in the file" in refusal:
                assert change.startswith("withdraw") and set(after[0]) >= set(before[0])
            else:
                assert after == before, refusal
            if not hit:
                break
            if after != before:
                restore()
    assert number > len(outcomes) and outcomes[-1] != before[0]
    assert outcomes == [outcomes[-1]] * len(outcomes)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("change", ["withdraw", "withdraw a save", "share", "replace"])
def test_a_kill_at_any_step_loses_no_text_and_leaves_git_nothing(change, ids, repo, home):
    before = {text for text, _, _ in state(repo)[0]}
    with restoring(home, repo / "docs") as restore:
        for number in itertools.count():
            if not (child := os.fork()):
                try:
                    with at_step(number, lambda _: os._exit(9), ()):
                        CHANGES[change](byheart.open(), ids)
                finally:
                    os._exit(0)
            killed = os.waitpid(child, 0)[1]
            assert {text for text, _, _ in state(repo)[0]} >= before
            taken = git(repo, "add", "-A", "--dry-run").splitlines()
            assert all(line.endswith(".md'") for line in taken), taken
            if not killed:
                break
            restore()
    assert number > 3


def test_an_erase_sweeps_the_drafts_of_a_killed_writer(memory, repo):
    memory.remember("Shared", scope="repo")
    put(repo / "docs/memory/fact/.byheart-0a1b2c3d4e5f.tmp", "Zanzibar is the codename")
    put(repo / "docs/memory/.byheart-tmp/1.old", "Zanzibar is the codename")
    memory.forget(memory.remember("Zanzibar is the codename").id, erase=True)
    assert b"Zanzibar" not in every_byte(repo / "docs")


@pytest.mark.parametrize("entry", ["written", "saved"])
def test_erasing_what_was_made_private_leaves_no_word(entry, ids, memory, repo, home):
    memory.forget(memory.revise(ids[entry], scope="project").id, erase=True)
    word = b"okapi" if entry == "written" else b"tapir"
    assert word not in (every_byte(home) + every_byte(repo / "docs")).lower()


def test_the_dashboard_erases_the_file_of_another_project(memory, tmp_path, open_memory):
    other = make_repo(tmp_path / "other")
    theirs = open_memory(project=other)
    id = theirs.revise(theirs.remember("Zanzibar is the codename").id, scope="repo").id
    with local_dashboard() as url, Visitor(url) as ui:
        ui.read(url)
        assert "Erased 1" in ui.submit("/change", action="erase", id=id, sure="yes")
    assert b"Zanzibar" not in every_byte(other / "docs") and texts(theirs.recall()) == []


def test_an_erase_names_the_files_that_keep_the_text(memory, repo, tmp_path, open_memory):
    id = memory.revise(memory.remember("Zanzibar is the codename").id, scope="repo").id
    commit(repo)
    git(repo, "worktree", "add", "-q", tmp_path / "tree")
    open_memory(project=tmp_path / "tree").recall()
    said = cli("forget", "--all", "--erase", "--yes")
    assert "still hold the text" in said.stdout + said.stderr
    memory.recall()
    open_memory(project=tmp_path / "tree").recall()
    note = memory.forget(id, erase=True).note
    assert "tree/docs/memory/fact/zanzibar" in note and "shop" not in note


@posix_only
@pytest.mark.parametrize("target", [".env", "CLAUDE.local.md", "untracked.md", "tracked.txt"])
def test_a_link_is_followed_only_to_tracked_markdown(target, memory, repo):
    put(repo / ".gitignore", ".env\nCLAUDE.local.md\n")
    put(repo / "tracked.txt", "")
    (repo / "docs/memory").mkdir(parents=True)
    for link in ("docs/memory/decisions.md", "AGENTS.md"):
        (repo / link).symlink_to(repo / target)
    commit(repo)
    put(repo / target, "The okapi is ours alone")
    reply = memory.recall()
    assert texts(reply) == [] and "markdown that git tracks" in reply.note
    cli("init", code=1)
    cli("import", "docs/memory", code=1)
    cli("import", ".", "--format", "instructions", code=1)
    assert texts(memory.recall()) == []
    assert (repo / target).read_bytes() == b"The okapi is ours alone"


@posix_only
def test_an_erase_removes_a_link_and_never_its_target(memory, repo):
    target = put(repo / "NOTES.md", "Ship the okapi by rail")
    (repo / "docs/memory").mkdir(parents=True)
    (link := repo / "docs/memory/notes.md").symlink_to("../../NOTES.md")
    assert texts(memory.recall()) == []
    git(repo, "add", "NOTES.md")
    [found] = memory.recall().memories
    assert "NOTES.md" in memory.forget(found.id, erase=True).note
    assert not link.is_symlink() and target.read_bytes() == b"Ship the okapi by rail"
    assert texts(memory.recall()) == []


@posix_only
def test_a_linked_folder_does_not_reach_ignored_markdown(memory, repo):
    put(repo / "notes/a.md", "Shared")
    (repo / "docs").mkdir()
    (repo / "docs/memory").symlink_to("../notes")
    assert texts(memory.recall()) == ["Shared"]
    put(repo / ".gitignore", "*.local.md\n")
    put(repo / "notes/mine.local.md", "Private")
    assert texts(memory.recall()) == [] and "git ignores" in memory.recall().note
