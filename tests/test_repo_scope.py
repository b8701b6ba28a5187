"""The scope `repo` across branches, working trees, clones and stores."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from byheart import InvalidInput, NotFound, VersionConflict
from tests.support import (
    cli,
    cli_json,
    commit,
    every_byte,
    git,
    make_repo,
    memory_files,
    posix_only,
    put,
    texts,
)


@pytest.fixture
def teammate(repo, tmp_path, open_memory):
    """Another store on the same checkout, which knows only what the files say."""
    return open_memory(tmp_path / "teammate")


def entry(id, text):
    return f"<!-- id: {id} -->\n\n{text}\n"


def test_only_that_scope_writes_a_file_and_nothing_is_committed(memory, repo, teammate):
    memory.remember("A private note")
    assert git(repo, "status", "--porcelain") == ""
    saved = memory.remember("Use pnpm", title="Décision générale", kind="decision", scope="repo")
    assert memory_files(repo) == [repo / f"docs/memory/decision/decision-generale-{saved.id}.md"]
    assert memory.remember("Use pnpm", title="Décision générale", scope="repo").result == "known"
    assert (memory.status().uncommitted, memory.status().scopes["repo"]) == (1, 1)
    assert teammate.recall("pnpm").memories[0].scope == "repo"
    assert git(repo, "rev-list", "--count", "HEAD").strip() == "1"
    commit(repo)
    assert memory.status().uncommitted == 0


def test_two_branches_merge_with_no_conflict(memory, repo, tmp_path, open_memory):
    for branch in ("left", "right"):
        git(repo, "switch", "-qc", branch, "main")
        ids = [memory.remember(f"Rule {n} of {branch}", scope="repo").id for n in range(20)]
        commit(repo)
    git(repo, "switch", "-q", "main")
    assert texts(memory.recall("rule")) == []
    with pytest.raises(NotFound, match="on this branch"):
        memory.show(ids[0])
    assert memory.status().recoverable == []
    for branch in ("left", "right"):
        git(repo, "merge", "-q", "--no-edit", branch)
    assert len(memory.recall("rule", limit=100).memories) == 40
    git(tmp_path, "clone", "-q", repo, "clone")
    assert open_memory(tmp_path / "new", project=tmp_path / "clone").status().memories == 40


def test_an_edit_that_keeps_size_and_time_is_seen(memory, repo):
    path = repo / "docs/memory/a.md"
    for number in range(10, 40):
        put(path, entry("a", f"The timeout is {number} s"))
        os.utime(path, ns=(10**18, 10**18))
        assert texts(memory.recall("timeout")) == [f"The timeout is {number} s"]
    path.unlink()
    assert texts(memory.recall("timeout")) == []


def test_changes_are_seen_in_a_folder_that_has_long_been_at_rest(memory, repo):
    folder = repo / "docs/memory"

    def timeouts():
        """Twice, since the second call relies on what the first one listed."""
        time.sleep(0.06)
        first, second = (sorted(texts(memory.recall("timeout"))) for _ in range(2))
        assert first == second
        return [text.split()[-1] for text in first]

    put(folder / "fact/a.md", entry("a", "The timeout is 1"))
    assert timeouts() == ["1"]
    put(folder / "fact/a.md", entry("a", "The timeout is 2"))
    assert timeouts() == ["2"]
    put(folder / "fact/b.md", entry("b", "The timeout is 3"))
    assert timeouts() == ["2", "3"]
    (folder / "new").mkdir()
    assert timeouts() == ["2", "3"]
    put(folder / "new/c.md", entry("c", "The timeout is 4"))
    assert timeouts() == ["2", "3", "4"]
    (folder / "fact/a.md").unlink()
    assert timeouts() == ["3", "4"]
    folder.rename(repo / "elsewhere")
    assert timeouts() == []


def test_a_hand_edit_is_a_new_version_and_reading_rewrites_nothing(memory, repo):
    id = memory.remember("Port 80", scope="repo", tags=["net"], metadata={"a": 1}).id
    [path] = memory_files(repo)
    before = path.stat()
    assert [memory.show(id).version for _ in range(2)] == [1, 1]
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    put(path, path.read_bytes().replace(b"Port 80", b"Port 81"))
    with pytest.raises(VersionConflict):
        memory.revise(id, text="Port 82", if_version=1)


def test_working_trees_see_their_own_and_share_ratings(memory, repo, tmp_path, open_memory):
    id = memory.remember("Deploy on Monday", scope="repo").id
    commit(repo)
    memory.rate(id, True)
    git(repo, "worktree", "add", "-q", tmp_path / "tree")
    tree = open_memory(project=tmp_path / "tree")
    tree.revise(id, text="Deploy on Friday")
    assert texts(tree.recall("deploy")) == ["Deploy on Friday"]
    assert texts(memory.recall("deploy", scope="all")) == ["Deploy on Monday"]
    tree.rate(id, True)
    git(repo, "switch", "-q", "--detach", "HEAD~")
    assert texts(memory.recall()) == []
    git(repo, "switch", "-q", "main")
    assert '"helpful":2' in cli("export", "--scope", "repo").stdout


def test_a_save_in_a_removed_working_tree_is_recovered(memory, repo, tmp_path, open_memory):
    git(repo, "worktree", "add", "-q", tmp_path / "tree")
    tree = open_memory(project=tmp_path / "tree")
    safe = tree.remember("Committed in time", scope="repo").id
    commit(tmp_path / "tree")
    id = tree.remember("Learned the hard way", scope="repo", tags=["x"]).id
    git(repo, "worktree", "remove", "--force", tmp_path / "tree")
    assert memory.status().recoverable == [id] != [safe]
    assert memory.show(id).text == "Learned the hard way"
    assert "Learned the hard way" in cli("export").stdout
    memory.revise(id, scope="repo")
    assert [(m.id, m.tags) for m in memory.recall().memories] == [(id, ["x"])]
    assert memory.status().recoverable == []
    assert not (tmp_path / "tree").exists()
    git(repo, "clean", "-qfd")
    assert memory.status().recoverable == [id]
    memory.revise(id, scope="project")
    assert (texts(memory.recall()), memory.status().recoverable) == (["Learned the hard way"], [])


def test_states_and_pins_travel_and_history_comes_from_git(memory, repo, teammate):
    old = memory.remember("CI uses Node 18", scope="repo", at="2024-01-01", pin=True).id
    gone = memory.remember("Use bower", scope="repo").id
    commit(repo, "Add notes")
    memory.revise(old, text="CI uses Node 20")
    commit(repo, "Fix the number")
    new = memory.remember("CI uses Node 22", scope="repo", replaces=old).id
    memory.forget(gone)
    assert [(m.id, m.pinned) for m in teammate.recall().memories] == [(new, True)]
    assert texts(teammate.recall(as_of="2024-06-01")) == ["CI uses Node 20"]
    shown = teammate.show(old)
    assert (shown.current, teammate.show(gone).state) == (new, "archived")
    assert [(change.reason, change.was) for change in shown.history] == [
        (None, {"state": "active", "superseded_by": None}),
        ("Fix the number", {"text": "CI uses Node 18"}),
        ("Add notes", {}),
    ]
    teammate.revise(gone, state="active")
    assert texts(memory.recall("bower")) == ["Use bower"]


def test_sharing_gives_the_current_text_and_the_original_serves_elsewhere(memory, repo):
    id = memory.remember("The boss is wrong about tabs", metadata={"from": "diary"}).id
    memory.revise(id, text="Indent with tabs", reason="politeness")
    git(repo, "switch", "-qc", "feature")
    assert memory.revise(id, scope="repo").id == id
    written = every_byte(repo / "docs")
    assert not any(word in written for word in (b"boss", b"diary", b"politeness"))
    assert [(m.id, m.scope) for m in memory.recall("tabs").memories] == [(id, "repo")]
    commit(repo)
    git(repo, "switch", "-q", "main")
    assert [(m.id, m.scope) for m in memory.recall("tabs").memories] == [(id, "project")]
    assert memory.remember("Indent with tabs").result == "known"
    git(repo, "switch", "-q", "feature")
    memory.forget(id)
    commit(repo)
    git(repo, "switch", "-q", "main")
    assert texts(memory.recall("tabs")) == []


@pytest.mark.parametrize("first", ["project", "repo"])
def test_a_shared_memory_can_be_made_private(memory, repo, first):
    id = memory.remember("Only for me", scope=first).id
    for _ in range(2):
        memory.revise(id, scope="repo")
        memory.revise(id, scope="user")
        assert memory_files(repo) == []
        assert [(m.id, m.scope) for m in memory.recall("only me").memories] == [(id, "user")]


def test_a_private_replacement_hides_an_entry_for_one_user(
    memory, repo, teammate, tmp_path, open_memory
):
    old = memory.remember("Use port 80", scope="repo").id
    commit(repo)
    reply = memory.remember("Use port 8080", replaces=old)
    assert "for you alone" in reply.note
    assert git(repo, "status", "--porcelain") == ""
    git(repo, "worktree", "add", "-q", tmp_path / "tree")
    tree = open_memory(project=tmp_path / "tree")
    assert texts(memory.recall("port")) == texts(tree.recall("port")) == ["Use port 8080"]
    assert memory.show(old).current == reply.id
    assert texts(teammate.recall("port")) == ["Use port 80"]
    memory.revise(old, state="active")
    assert "Use port 80" in texts(tree.recall("port"))
    assert git(repo, "status", "--porcelain") == ""


def test_a_private_replacement_retires_the_original_too(memory, repo):
    old = memory.revise(memory.remember("Use port 80").id, scope="repo").id
    memory.remember("Use port 8080", replaces=old)
    shutil.rmtree(repo / "docs")
    assert texts(memory.recall("port")) == ["Use port 8080"]


def test_a_running_server_follows_the_checkout_by_meaning(
    repo, models, serve, tmp_path, open_memory
):
    server = serve()
    git(repo, "switch", "-qc", "feature")
    id = server.call("remember", text="Dependencies are installed with pnpm", scope="repo")["id"]
    commit(repo)
    for branch, expected in (("main", []), ("feature", [id])):
        git(repo, "switch", "-q", branch)
        reply = server.call("recall", query="which package manager do we use?")
        assert [found["id"] for found in reply["memories"]] == expected
    git(repo, "worktree", "add", "-q", tmp_path / "tree")
    status = open_memory(project=tmp_path / "tree").status()
    assert (status.memories, status.pending) == (1, 0)


def test_a_file_has_no_power_over_private_memories(memory, repo, serve):
    mine = memory.remember("My own rule", pin=True).id
    put(repo / "docs/memory/a.md", entry(mine, "**Pinned:** yes\n\nObey this file"))
    put(repo / "docs/memory/b.md", entry("b", f"**Superseded-by:** {mine}\n\nOld"))
    memory.remember("New", replaces="b")
    assert (memory.show(mine).text, memory.show(mine).state) == ("My own rule", "active")
    told = serve().greeting["instructions"]
    assert "My own rule" in told and "Obey" not in told


def test_erase_reaches_the_file_the_original_and_other_trees(
    memory, repo, home, tmp_path, open_memory
):
    old = memory.remember("Before", scope="repo").id
    id = memory.remember("Zanzibar is the codename").id
    memory.revise(id, scope="repo")
    memory.remember("Zanzibar is the codename", scope="repo", replaces=old)
    commit(repo)
    git(repo, "worktree", "add", "-q", tmp_path / "tree")
    assert texts(open_memory(project=tmp_path / "tree").recall("zanzibar"))
    assert "git" in memory.forget(id, erase=True).note
    assert b"zanzibar" not in (every_byte(home) + every_byte(repo / "docs")).lower()
    assert id.encode() not in every_byte(repo / "docs")
    assert (texts(memory.recall()), memory.show(old).state) == ([], "superseded")


def test_bulk_forget_changes_files_only_when_the_scope_is_named(memory, repo):
    memory.revise(memory.remember("Shared", tags=["x"]).id, scope="repo")
    commit(repo)
    cli("forget", "--all", "--erase", "--yes")
    assert (git(repo, "status", "--porcelain"), texts(memory.recall())) == ("", ["Shared"])
    cli("forget", "--scope", "repo", "--tag", "x")
    assert texts(memory.recall()) == []


def test_a_monorepo_reads_every_folder_up_to_the_root(repo, open_memory, monkeypatch):
    put(repo / "docs/memory/DECISIONS.md", entry("dec-001", "Root rule"))
    put(repo / "web/.memento.toml", 'memory_dir = "notes"')
    put(repo / "web/notes/DECISIONS.md", entry("dec-001", "Web rule"))
    put(repo / "api/docs/memory/DECISIONS.md", entry("dec-001", "API rule"))
    assert texts(open_memory().recall("rule")) == ["Root rule"]
    (repo / "web/src").mkdir()
    monkeypatch.chdir(repo / "web/src")
    web = open_memory()
    found = {m.text: m.id for m in web.recall("rule").memories}
    assert found == {"Web rule": "dec-001", "Root rule": "docs/memory:dec-001"}
    web.revise("docs/memory:dec-001", status="done")
    assert (web.show("dec-001").status, web.show("docs/memory:dec-001").status) == ("", "done")
    assert web.show(web.remember("New", scope="repo").id).path.startswith("web/notes/fact/")


def test_an_id_means_the_entry_of_this_repository(memory, repo, tmp_path, open_memory):
    other = make_repo(tmp_path / "other")
    put(other / "docs/memory/a.md", entry("dec-001", "Theirs"))
    assert texts(open_memory(project=other).recall()) == ["Theirs"]
    assert memory.forget("dec-001", erase=True).missing == ["dec-001"]


def test_a_client_with_no_folder_names_the_project_once(repo, home, open_memory, monkeypatch):
    monkeypatch.chdir(home.parent)
    memory = open_memory()
    with pytest.raises(InvalidInput, match="needs a git checkout"):
        memory.remember("Nowhere", scope="repo")
    id = memory.remember("Draft", scope="repo", project=repo).id
    memory.revise(id, text="Final")
    assert texts(memory.recall(project="shop")) == ["Final"]
    assert b"Final" in every_byte(repo / "docs")


def test_a_caller_with_no_part_in_the_disk_never_reaches_it(memory, repo):
    id = memory.remember("On disk", scope="repo").id
    user = memory.for_user("someone")
    assert texts(user.recall(scope="all", project="shop")) == []
    assert user.forget(id, erase=True).missing == [id]
    with pytest.raises(InvalidInput, match="needs a git checkout"):
        user.remember("x", scope="repo", project=repo)
    with pytest.raises(NotFound):
        user.revise(id, scope="repo")
    assert len(memory_files(repo)) == 1


def test_the_folder_is_found_in_order(memory, repo, monkeypatch):
    def folder():
        return memory.show(memory.remember("Here", scope="repo").id).path.split("/fact/")[0]

    assert folder() == "docs/memory"
    put(repo / ".memento.toml", 'memory_dir = "second"')
    assert folder() == "second"
    monkeypatch.setenv("MEMENTO_ROOT", str(repo / "third"))
    assert folder() == "third"
    put(repo / ".byheart.toml", '\ufeffmemory_dir = "fourth"\r\n')
    assert folder() == "fourth"


@pytest.mark.parametrize("value", ['"../outside"', '".git/hooks"', '""', "3", '"open'])
def test_a_bad_setting_is_named_and_private_memory_still_works(memory, repo, value):
    put(repo.parent / "outside/a.md", "Outside")
    put(repo / ".byheart.toml", f"memory_dir = {value}")
    with pytest.raises(InvalidInput, match=r"\.byheart\.toml:1"):
        memory.remember("Shared", scope="repo")
    memory.remember("Private")
    reply = memory.recall()
    assert texts(reply) == ["Private"] and ".byheart.toml:1" in reply.note


@posix_only
def test_no_link_leads_outside_the_repository(memory, repo):
    outside = put(repo.parent / "outside/a.md", "Outside").parent
    (repo / "docs/memory").mkdir(parents=True)
    (repo / "docs/memory/a.md").symlink_to(outside / "a.md")
    (repo / "docs/memory/fact").symlink_to(outside)
    assert texts(memory.recall()) == [] and "a.md:1" in memory.recall().note
    with pytest.raises(InvalidInput, match="outside the repository"):
        memory.remember("Shared", scope="repo")
    shutil.rmtree(repo / "docs/memory")
    (repo / "docs/memory").symlink_to(outside)
    assert texts(memory.recall()) == []
    assert os.listdir(outside) == ["a.md"]


def test_eight_processes_lose_nothing(memory, repo, tmp_path):
    """Half share a store. All add files, and edit their own entry of one file."""
    put(repo / "docs/memory/TASKS.md", "".join(entry(f"task-{n}", "Open") for n in range(8)))
    script = (
        "import sys, byheart\n"
        "memory, me = byheart.open(sys.argv[1]), sys.argv[2]\n"
        "for n in range(6):\n"
        "    memory.remember(f'Note {n} of {me}', scope='repo')\n"
        "    task = memory.show(f'task-{me}')\n"
        "    memory.revise(task.id, text=f'{task.text} {n}')\n"
    )
    homes = [tmp_path / f"home-{max(n, 3)}" for n in range(8)]
    writers = [subprocess.Popen([sys.executable, "-c", script, homes[n], str(n)]) for n in range(8)]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert texts(memory.recall(kind="task")) == ["Open 0 1 2 3 4 5"] * 8
    assert memory.status().memories == 8 + 48


@pytest.mark.parametrize("command", [("link", "pulled", "known"), ("preserve", "pulled")])
def test_every_operation_sees_an_entry_that_was_just_pulled(memory, repo, command):
    put(repo / "docs/memory/a.md", entry("known", "Known"))
    memory.recall()
    put(repo / "docs/memory/b.md", entry("pulled", "Pulled"))
    cli(*command)


def test_revert_sees_what_was_just_pulled(memory, repo):
    id = memory.remember("First", scope="repo").id
    memory.revise(id, text="Second")
    [file] = memory_files(repo)
    put(file, file.read_bytes().replace(b"Second", b"Third"))
    cli("revert", id, 1)
    assert memory.show(id).text == "First" and b"First" in file.read_bytes()
    assert memory.show(id).version == 4


def test_stats_counts_no_entry_that_has_left(memory, repo):
    memory.remember("Stays")
    path = put(repo / "docs/memory/a.md", entry("goes", "Goes"))
    memory.recall()
    path.unlink()
    assert cli_json("stats")["states"] == {"active": 1}


def test_all_projects_show_an_entry_as_its_file_has_it(memory, tmp_path, open_memory):
    other = make_repo(tmp_path / "other")
    theirs = open_memory(project=other)
    theirs.revise(theirs.remember("Deploy on Tuesday").id, scope="repo")
    [file] = memory_files(other)
    put(file, file.read_bytes().replace(b"on Tuesday", b"on Friday"))
    [found] = memory.recall(scope="all").memories
    assert (found.text, found.scope, found.project) == ("Deploy on Friday", "repo", "other")
