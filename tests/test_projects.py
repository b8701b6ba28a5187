import shutil

import pytest

import byheart
from tests.support import cli_json, git, make_repo, posix_only, texts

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
