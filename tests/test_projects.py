import json
import shutil

import pytest

import byheart
from tests.support import (
    cli,
    cli_json,
    commit,
    git,
    make_repo,
    memory_files,
    posix_only,
    put,
    texts,
)

FACT = "Uses pnpm"


@pytest.fixture
def at(open_memory):
    return lambda folder: open_memory(project=folder)


def test_a_worktree_and_a_subfolder_are_the_same_project(repo, tmp_path, at):
    git(repo, "worktree", "add", "-q", tmp_path / "feature")
    at(tmp_path / "feature").remember(FACT)
    git(repo, "worktree", "remove", tmp_path / "feature")
    (repo / "packages" / "web").mkdir(parents=True)
    assert texts(at(repo / "packages" / "web").recall("pnpm")) == [FACT]
    assert git(repo, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    "origin",
    [
        "https://github.com/acme/shop",
        "https://user:hunter2@GitHub.com/Acme/Shop.git/",
        "ssh://git@github.com:22/acme/shop.git",
    ],
)
def test_clones_of_one_origin_are_the_same_project(tmp_path, at, origin):
    at(make_repo(tmp_path / "one", "git@github.com:acme/shop.git")).remember(FACT)
    assert texts(at(make_repo(tmp_path / "two", origin)).recall()) == [FACT]


@pytest.mark.parametrize("saved_in", [0, 1])
def test_a_local_clone_is_the_same_project(repo, tmp_path, at, saved_in):
    git(tmp_path, "clone", "-q", repo, "copy")
    folders = [repo, tmp_path / "copy"]
    at(folders[saved_in]).remember(FACT)
    assert texts(at(folders[1 - saved_in]).recall()) == [FACT]


def test_unrelated_repositories_of_one_name_stay_apart(tmp_path, at):
    first, second = (at(make_repo(tmp_path / parent / "api")) for parent in "ab")
    assert first.remember(FACT).result == second.remember(FACT).result == "saved"
    assert first.status().memories == 1
    assert first.status().projects == ["api", "api-2"]
    assert [hit.project for hit in first.recall(scope="all").memories] == ["api-2", None]


def test_memories_follow_a_move_and_a_new_remote(tmp_path, at):
    at(make_repo(tmp_path / "old")).remember(FACT)
    moved = (tmp_path / "old").rename(tmp_path / "new")
    git(moved, "remote", "add", "origin", "https://example.com/acme/shop")
    assert texts(at(moved).recall()) == [FACT]
    clone = make_repo(tmp_path / "clone", "git@example.com:acme/shop.git")
    assert texts(at(clone).recall()) == [FACT]
    assert at(make_repo(tmp_path / "old")).recall().memories == []


@posix_only
@pytest.mark.parametrize("origins", [(None, None), ("h:a/one", "h:a/two"), ("h:a/one", None)])
def test_another_repository_at_the_same_path_inherits_nothing(tmp_path, at, origins):
    at(make_repo(tmp_path / "work", origins[0])).remember(FACT)
    shutil.rmtree(tmp_path / "work")
    assert at(make_repo(tmp_path / "work", origins[1])).recall().memories == []


def test_two_projects_that_turn_out_to_be_one_keep_everything(tmp_path, at):
    first = at(make_repo(tmp_path / "one", "h:acme/shop"))
    second = at(make_repo(tmp_path / "two"))
    first.remember("From one")
    second.remember("From two")
    git(tmp_path / "two", "remote", "add", "origin", "h:acme/shop")
    assert texts(second.recall()) == texts(first.recall()) == ["From two", "From one"]
    assert second.remember("From one").result == second.remember("From two").result == "known"


def test_a_copied_folder_with_a_new_origin_is_a_new_project(tmp_path, at):
    original = make_repo(tmp_path / "template", "h:acme/template")
    at(original).remember(FACT)
    copy = shutil.copytree(original, tmp_path / "app")
    assert texts(at(copy).recall()) == [FACT]
    git(copy, "remote", "set-url", "origin", "h:acme/app")
    at(copy).remember("Its own")
    assert (texts(at(copy).recall()), texts(at(original).recall())) == (["Its own"], [FACT])


def test_outside_a_repository_the_default_is_user(tmp_path, open_memory):
    outside = open_memory()
    assert outside.show(outside.remember("Prefers tabs").id).scope == "user"
    with pytest.raises(byheart.InvalidInput, match="git repository"):
        outside.remember(FACT, scope="project")
    inside = open_memory(project=make_repo(tmp_path / "shop"))
    assert texts(inside.recall("tabs")) == ["Prefers tabs"]
    assert inside.recall("tabs", scope="project").memories == []


def test_a_client_with_no_folder_names_the_project(home, open_memory):
    make_repo(home.parent / "code" / "shop")
    memory = open_memory()
    memory.remember(FACT, project="~/code/shop")
    assert memory.recall().memories == []
    assert texts(memory.recall(project="shop")) == [FACT]
    with pytest.raises(byheart.NotFound, match="Known projects: shop"):
        memory.remember("Lost", project="shpo")


def test_the_clients_variable_wins_over_the_working_directory(repo, tmp_path):
    env = {"CLAUDE_PROJECT_DIR": str(make_repo(tmp_path / "other"))}
    assert cli_json("status", env=env)["project"] == "other"
    assert cli_json("status", "--project", repo, env=env)["project"] == "shop"


def test_a_save_says_when_it_falls_back_to_user(repo, tmp_path, at):
    outside = at(tmp_path)
    assert "scope `user`" in outside.remember(FACT).note
    assert "scope `user`" in cli_json("remember-many", '[{"text": "One"}]', cwd=tmp_path)["note"]
    assert outside.remember("Prefers tabs", scope="user").note is None
    assert outside.for_user("ada").remember("Likes tea").note is None
    assert at(repo).remember("In a project").note is None


@pytest.mark.sqlite_only
def test_cursor_passes_its_workspace_to_a_server_that_it_starts_at_home(repo, home):
    cli("setup", "cursor", "--yes", cwd=home.parent)
    entry = json.loads((home.parent / ".cursor/mcp.json").read_bytes())["mcpServers"]["byheart"]
    for workspace, project in ((str(repo), "shop"), ("${workspaceFolder}", None)):
        env = {k: v.replace("${workspaceFolder}", workspace) for k, v in entry["env"].items()}
        assert cli_json("status", env=env, cwd=home.parent)["project"] == project


def offering_roots(server):
    client = {"name": "cursor", "version": "1"}
    greeting = {
        "protocolVersion": "2025-11-25",
        "capabilities": {"roots": {}},
        "clientInfo": client,
    }
    server.request("initialize", greeting)
    return server


def answer_roots(server, after, **answer):
    server.write(json.dumps({"jsonrpc": "2.0", "method": f"notifications/{after}"}).encode())
    asked = server.receive()
    assert asked["method"] == "roots/list"
    server.write(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}).encode())


def roots(*uris):
    return {"roots": [{"uri": uri} for uri in uris]}


@pytest.mark.sqlite_only
def test_a_server_follows_the_clients_roots(tmp_path, serve, at):
    first, second = make_repo(tmp_path / "café 1"), make_repo(tmp_path / "second")
    server = offering_roots(serve(handshake=False))
    useless = ("https://example.com", "file:///gone", "file:///\0", 7, tmp_path.as_uri())
    answer_roots(server, "initialized", result=roots(*useless, first.as_uri(), second.as_uri()))
    assert "note" not in server.call("remember", text=FACT)
    assert texts(at(first).recall(scope="project")) == [FACT]
    answer_roots(server, "roots/list_changed", result=roots(str(second)))
    assert server.call("status")["project"] == "second"
    answer_roots(server, "roots/list_changed", error={"code": -32601, "message": "No"})
    assert server.call("status")["project"] == "second"


@pytest.mark.sqlite_only
def test_a_server_that_was_started_in_a_root_stays_there(repo, tmp_path, serve):
    server = offering_roots(serve(handshake=False))
    other = make_repo(tmp_path / "other")
    answer_roots(server, "initialized", result=roots(other.as_uri(), repo.as_uri()))
    assert server.call("status")["project"] == "shop"


def test_a_parents_memories_apply_in_its_submodule(repo, tmp_path, at):
    library = make_repo(tmp_path / "library")
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/lib")
    for path in ("README.md", "vendor/lib/README.md"):
        put(repo / path, "Read me\n")
    put(repo / "docs/memory/rules.md", "# Rules\n\n## Tabs\nIndent with tabs\n")
    at(repo).remember("Never push", pin=True, files=["README.md"])
    at(repo).remember("We patch this", files=["vendor/lib/README.md"])
    inside = at(repo / "vendor/lib")
    inside.remember("Its own")
    found = inside.recall().memories
    assert {(m.text, m.project) for m in found if not m.stale} == {
        ("Its own", None),
        *((text, "shop") for text in ("Never push", "We patch this", "Indent with tabs")),
    }
    assert all(inside.show(memory.id).text == memory.text for memory in found)
    assert texts(inside.recall("README.md"))[0] == "We patch this"
    assert "Its own" not in texts(at(repo).recall())
    assert "Its own" in texts(at(repo).recall(project="lib"))
    assert at(make_repo(repo / "unrelated")).recall().memories == []


@pytest.mark.sqlite_only
def test_gits_distrust_is_told_and_never_taken_for_an_answer(repo, memory, monkeypatch):
    put(repo / "cart.py", "LIMIT = 5\n")
    kept = memory.remember("The cart's LIMIT is 5", files=["cart.py"], scope="repo").id
    memory.remember("Deleted on purpose", title="Other", kind="decision", scope="repo")
    commit(repo)
    git(repo, "mv", "cart.py", "basket.py")
    next(path for path in memory_files(repo) if "purpose" in path.read_text("utf-8")).unlink()
    with monkeypatch.context() as container:
        container.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        container.setenv("GIT_CONFIG_NOSYSTEM", "1")
        fix = f"git config --global --add safe.directory {repo.as_posix()}"
        status = memory.status()
        assert fix in status.problems[0] and status.recoverable == []
        assert fix in memory.recall("LIMIT cart.py").memories[0].evidence
        assert fix in memory.show(kept).note
        assert fix in cli("check", code=1).stderr
        assert fix in cli("doctor", code=1).stdout
        git(repo.parent, *fix.split()[1:])
        assert memory.status().problems == []
        assert memory.show(kept).files == ["basket.py"]
