"""`byheart learn` on a repository's commits, and what recall, show and forget make of them."""

import pytest

from byheart.features.history.pace import Pace
from byheart.history_index.history import EpisodeWriter
from tests.support import cli, cli_json, every_byte, git, make_repo, put

pytestmark = pytest.mark.sqlite_only

BUDGET = (
    "Cap the retrier at seven attempts\n\n"
    "An eighth attempt falls outside the upstream's rate-limit window, so do not round it up."
)
QUESTION = "retrier attempts"


def change(repo, message, path="retry.py", *options):
    file = repo / path
    put(file, (file.read_text() if file.exists() else "") + "x = 1\n")
    git(repo, "add", "-A")
    git(repo, "commit", "-q", "-m", message, *options)


def found(memory, query=QUESTION):
    return [episode.text for episode in memory.recall(query).history]


def test_nothing_is_read_before_learn_and_an_episode_is_no_memory(repo, memory, home):
    change(repo, BUDGET)
    assert not found(memory) and memory.status().history is None
    assert not (home / "history").exists()
    assert "An eighth attempt" in cli("learn").stdout
    [episode] = cli_json("recall", QUESTION)["history"]
    assert episode.keys() == {"id", "source", "at", "text", "files"}
    assert (episode["source"], episode["text"], episode["files"]) == (
        "commit",
        BUDGET,
        ["retry.py"],
    )
    assert memory.show(episode["id"]).text == BUDGET
    assert git(repo, "rev-parse", "HEAD").strip() in cli("show", episode["id"]).stdout
    status = memory.status()
    assert (status.memories, status.history.commits) == (0, 1)
    assert not memory.recall(QUESTION, kind="decision").history
    assert not memory.for_user("pat").recall(QUESTION).history
    assert "eighth" not in cli("export").stdout
    cli("backup", home / "copy/backup.db")
    assert b"eighth" not in every_byte(home / "copy")
    assert cli("learn").stdout.startswith("Nothing new in shop: 1 commit and")


def test_merges_bots_and_empty_messages_are_passed_over(repo, memory):
    for message in ("wip", "Fix typo", "Bump version to 1.2.3", "fixup! Cap the retrier"):
        change(repo, message)
    author = "dependabot[bot] <1+dependabot[bot]@users.noreply.github.com>"
    change(repo, "Bump the retrier library for more attempts", "retry.py", "--author", author)
    git(repo, "switch", "-qc", "side")
    change(repo, f"{BUDGET}\n\nSigned-off-by: Pat <pat@example.com>")
    git(repo, "switch", "-q", "main")
    git(repo, "merge", "-q", "--no-ff", "side", "-m", "Bring in the retrier with its attempts")
    assert cli_json("learn")["commits"] == 1
    assert found(memory) == [BUDGET]


def test_an_explanation_counts_for_more_and_a_revert_is_told(repo, memory):
    change(repo, BUDGET)
    change(repo, "Log the attempts of the retrier", "log.py")
    cli("learn")
    assert found(memory) == [BUDGET, "Log the attempts of the retrier"]
    git(repo, "revert", "--no-edit", "HEAD~")
    assert any(text.startswith("Reverted on") and BUDGET in text for text in found(memory))
    git(repo, "revert", "--no-edit", "HEAD")
    assert BUDGET in found(memory)


def test_it_keeps_up_with_commits_rebases_and_branches(repo, memory):
    cli("learn")
    git(repo, "switch", "-qc", "side")
    change(repo, BUDGET)
    [before] = memory.recall(QUESTION).history
    git(repo, "switch", "-q", "main")
    assert not found(memory) and memory.status().history.commits == 0
    change(repo, "Store prices in cents", "prices.py")
    git(repo, "rebase", "-q", "main", "side")
    assert memory.recall(QUESTION).history == [before]
    git(repo, "commit", "-q", "--amend", "-m", "Give the retrier nine attempts")
    git(repo, "reflog", "expire", "--expire=now", "--all")
    git(repo, "gc", "-q", "--prune=now")
    assert found(memory) == ["Give the retrier nine attempts"]
    assert memory.status().history.commits == 2


def test_each_worktree_sees_its_own_branch(repo, open_memory, tmp_path):
    change(repo, "Store prices in cents", "prices.py")
    git(repo, "worktree", "add", "-qb", "side", other := tmp_path / "side")
    change(other, BUDGET)
    cli("learn")
    here, there = open_memory(), open_memory(project=str(other))
    assert found(there) == [BUDGET] and not found(here) and found(there, "prices in cents")
    git(repo, "worktree", "remove", other)
    change(repo, "Round the tax once", "prices.py")
    assert cli_json("learn")["commits"] == 2


def test_a_shallow_clone_is_read_and_so_is_what_it_fetches_later(repo, tmp_path, open_memory):
    change(repo, BUDGET)
    change(repo, "Store prices in cents", "prices.py")
    git(tmp_path, "clone", "-q", "--depth=1", repo.as_uri(), clone := tmp_path / "clone")
    memory = open_memory(project=str(clone))
    cli("learn", cwd=clone)
    assert not found(memory) and memory.recall("prices in cents").history[0].files == []
    git(clone, "fetch", "-q", "--unshallow")
    assert found(memory) == [BUDGET]


def test_a_forgotten_episode_does_not_come_back(repo, memory, home):
    change(repo, BUDGET)
    cli("learn")
    [episode] = memory.recall(QUESTION).history
    kept = memory.remember("Prices are in cents").id
    assert memory.show(episode.id[:7]).id == episode.id
    reply = memory.forget([episode.id[:7], kept, "ep-unknown"])
    assert (reply.forgotten, reply.missing) == ([episode.id, kept], ["ep-unknown"])
    assert b"eighth" not in every_byte(home)
    git(repo, "commit", "-q", "--amend", "--no-edit", "--author", "Pat <pat@example.com>")
    cli("learn", "--off")
    assert cli_json("learn")["commits"] == 0


def test_off_deletes_what_was_derived_in_this_project_alone(repo, memory, home, tmp_path):
    change(repo, BUDGET)
    change(other := make_repo(tmp_path / "other"), "Store prices in cents")
    cli("learn", "--project", other)
    cli("learn")
    assert not found(memory, "prices in cents")
    cli("learn", "--off")
    change(repo, "Give the retrier nine attempts")
    assert not found(memory) and b"eighth" not in every_byte(home)
    assert memory.recall("prices in cents", project=str(other)).history


def test_a_reading_that_is_cut_short_loses_and_repeats_nothing(repo, monkeypatch):
    for number in range(5):
        change(repo, f"Teach the parser the dialect number {number}")
    monkeypatch.setattr(Pace, "batch", 2)
    checkpoint, calls = EpisodeWriter.checkpoint, iter(range(99))

    def failing(*args):
        if next(calls) == 1:
            raise KeyboardInterrupt
        checkpoint(*args)

    monkeypatch.setattr(EpisodeWriter, "checkpoint", failing)
    cli("learn", code=1)
    assert cli_json("status")["history"]["commits"] == 1  # the first batch also had "Start"
    assert cli_json("learn")["commits"] == 5


def test_a_memory_that_says_the_same_wins(repo, memory):
    change(repo, BUDGET)
    cli("learn")
    memory.remember("The retrier logs its attempts")
    assert found(memory, "retrier attempts and the rate-limit window") == [BUDGET]
    memory.remember("The retrier makes seven attempts, to stay in the rate-limit window")
    assert not found(memory, "retrier attempts and the rate-limit window")


def test_commits_stay_while_git_is_missing(repo, memory, monkeypatch):
    change(repo, BUDGET)
    cli("learn")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert cli_json("learn")["commits"] == 1
    assert found(memory) == [BUDGET]


def test_outside_a_repository_it_says_so():
    assert "no git repository" in cli("learn", code=1).stderr


@pytest.mark.parametrize(
    ("flags", "answers", "learns"),
    [
        (["--yes"], "", True),
        (["--yes", "--no-learn"], "", False),
        ([], "y\n", True),
        ([], "n\n", False),
    ],
)
def test_setup_says_what_it_would_read_and_asks(repo, memory, monkeypatch, flags, answers, learns):
    monkeypatch.setattr("byheart.clients.launch.save_and_recall", lambda *args: None)
    monkeypatch.setattr("byheart.clients.known.Client.installed", lambda client: False)
    change(repo, BUDGET)
    assert "2 commits" in cli("setup", "--dry-run").stdout and not found(memory)
    output = cli("setup", *flags, input=answers).stdout
    assert ("An eighth attempt" in output) == learns == bool(found(memory))
    cli("setup", "--yes")  # as after an upgrade
    assert bool(found(memory)) == learns


def test_what_was_learned_serves_while_git_distrusts_the_repository(repo, memory, monkeypatch):
    change(repo, BUDGET)
    cli("learn")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert "safe.directory" in cli("learn", code=1).stderr
    [episode] = memory.recall(QUESTION).history
    assert memory.show(episode.id).text == BUDGET
