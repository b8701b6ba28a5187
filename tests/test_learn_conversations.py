"""What is kept of each client's conversations, and what never is."""

import pytest

from tests.support import cli, cli_json, every_byte, git, make_repo, put
from tests.transcripts import CLIENTS, write

pytestmark = pytest.mark.sqlite_only
every_client = pytest.mark.parametrize("client", CLIENTS)

TOKEN = "ghp_" + "a1B2" * 9
ROUNDING = [
    ("user", "Invoice totals are off by a cent against the ledger. Can you look at the rounding?"),
    ("agent", "I would round each invoice line up, and add the rounded lines to get the total."),
    ("user", "No, the ledger rounds half to even, and only once, on the invoice total."),
    ("edit", "billing/invoice.py", "FILE_CONTENT = 1"),
    ("agent", "Invoice totals are now rounded half to even, once, after the lines are summed."),
]
AVATARS = [
    ("user", "Uploaded avatars look blurry on retina screens. Please resize the thumbnails."),
    ("agent", "Avatar thumbnails are now rendered at twice their size, with Lanczos resampling."),
]
SECOND = "0b1b2c3d-0000-4000-8000-000000000002"


def episodes(memory, query):
    return [memory.show(episode.id) for episode in memory.recall(query).history]


@every_client
def test_what_is_kept_and_what_is_not(client, repo, memory, home):
    put(repo / "billing/invoice.py", "")
    steps = [
        ("user", f"The invoice tests will not run. My token is {TOKEN} if you need it."),
        ("hook", "HOOK_TEXT about invoice tests"),
        ("run", "cat billing/invoice.py", 0, "TOOL_OUTPUT"),
        ("run", "pytest -q", 1, "NOISE_LINE\nModuleNotFoundError: No module named 'ledger'"),
        ("run", "pip install -e vendor/ledger", 0, "TOOL_OUTPUT"),
        ("edit", "billing/invoice.py", "FILE_CONTENT = 1"),
        ("run", "pytest -q", 0, "TOOL_OUTPUT"),
        ("plan", "Document the vendored ledger"),
        ("agent", "The ledger is vendored.\n```python\nFILE_CONTENT = 1\n```\nThe tests pass."),
    ]
    path = write(client, repo, steps)
    before = path.read_bytes(), sorted(path.parent.iterdir())
    reply = cli_json("learn")
    assert (reply["conversations"], reply.get("skipped", 0)) == (1, 0)
    assert (path.read_bytes(), sorted(path.parent.iterdir())) == before
    path.unlink()  # as the client does after a month
    [episode] = episodes(memory, "invoice tests ledger")
    assert episode.text.splitlines() == [
        "User: The invoice tests will not run. My token is [a GitHub token] if you need it.",
        "Failed: `pytest -q`",
        "Error: ModuleNotFoundError: No module named 'ledger'",
        "Then worked: `pip install -e vendor/ledger`, then `pytest -q`",
        "Agent: The ledger is vendored. The tests pass.",
        "Left: Document the vendored ledger",
    ]
    assert (episode.files, episode.metadata["client"]) == (["billing/invoice.py"], client)
    stored = every_byte(home).lower()
    for word in (TOKEN, "HOOK_TEXT", "TOOL_OUTPUT", "FILE_CONTENT", "NOISE_LINE"):
        assert word.lower().encode() not in stored


@every_client
def test_reading_as_it_grows_gives_what_one_reading_does(client, repo, memory):
    def known():
        return [episodes(memory, query) for query in ("invoice rounding", "blurry avatars")]

    steps = [*ROUNDING, *AVATARS, ("user", "Thanks!"), ("agent", "You are welcome.")]
    for count in range(1, len(steps) + 1):
        write(client, repo, steps[:count])
        reply = cli_json("learn")
    [rounding], [avatars] = grown = known()
    assert reply["episodes"] == 2 and "vatar" not in rounding.text and "nvoice" not in avatars.text
    cli("learn", "--off")
    cli("learn")
    assert known() == grown


def test_only_what_is_new_is_read_and_unknown_records_are_counted_once(repo, memory):
    steps = [*ROUNDING, *AVATARS, ("user", "Thanks!")]
    path = write("claude-code", repo, steps)
    cli("learn")
    old = path.read_bytes()
    more = write("claude-code", repo, [*steps, ("agent", "Avatars are served as WebP.")])
    strange = b'{"type": "hologram"}\nnot JSON\n{"type": "user", "message": 7}\n'
    grown = old.replace(b"ledger", b"LEGACY") + strange + more.read_bytes()[len(old) :]
    path.write_bytes(grown[:-20])  # its last line is still being written
    assert cli_json("learn")["skipped"] == 3
    path.write_bytes(grown)
    assert cli_json("learn")["skipped"] == 3 == memory.status().history.skipped
    assert "WebP" in episodes(memory, "avatars")[0].text
    assert "LEGACY" not in episodes(memory, "invoice rounding")[0].text


def test_a_file_that_is_written_anew_and_a_fork_repeat_nothing(repo, memory):
    path = write("claude-code", repo, [*AVATARS, *ROUNDING])
    path.with_name("fork.jsonl").write_bytes(path.read_bytes())
    assert cli_json("learn")["episodes"] == 2
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    reply = cli_json("learn")
    assert (reply["episodes"], reply.get("skipped", 0)) == (2, 0)


@every_client
def test_a_project_has_its_worktrees_and_folders_and_no_other(client, repo, memory, tmp_path):
    git(repo, "worktree", "add", "-q", side := tmp_path / "side")
    places = [side, repo / "billing", make_repo(tmp_path / "shop-two"), make_repo(repo / "inner")]
    for number, folder in enumerate(places):
        write(client, folder, ROUNDING, id=f"{number}{SECOND[1:]}", day=number)
    assert cli_json("learn")["conversations"] == 2


def test_subagents_rewinds_and_attached_files_are_left_out(repo, memory):
    path = write("codex", repo, AVATARS)
    path.write_text(
        path.read_text().replace('"thread_source": "user"', '"thread_source": "subagent"')
    )
    path = write("claude-code", repo, AVATARS)
    path.write_text(path.read_text().replace('"isSidechain": false', '"isSidechain": true'))
    attached = f"{ROUNDING[0][1]}\n--- Content from referenced files ---\nFILE_CONTENT"
    path = write("gemini", repo, [("user", attached), ROUNDING[1], *AVATARS], id=SECOND)
    put(path, path.read_text() + f'{{"$rewindTo": "{SECOND}-0002"}}\n')
    assert cli_json("learn")["episodes"] == 1
    assert "FILE_CONTENT" not in episodes(memory, "invoice rounding")[0].text


def test_a_damaged_database_is_named_and_the_rest_is_read(repo):
    write("codex", repo, ROUNDING)
    write("opencode", repo, AVATARS).write_bytes(b"not a database" * 100)
    reply = cli_json("learn")
    assert reply["conversations"] == 1 and "opencode.db" in reply["note"]


def test_a_forgotten_episode_stays_gone_as_its_conversation_grows(repo, memory):
    write("codex", repo, ROUNDING[:3])
    cli("learn")
    assert "Removed 1 episode" in cli("forget", episodes(memory, "invoice rounding")[0].id).stdout
    write("codex", repo, [*ROUNDING, *AVATARS])
    assert not episodes(memory, "invoice rounding") and episodes(memory, "blurry avatars")


@pytest.mark.both_databases
def test_erasing_a_memory_takes_its_words_out_of_episodes_now_and_later(repo, memory, home):
    said = [
        ("user", "Remember that the acquisition's codename is Zanzibar Quokka."),
        ("agent", "Saved. I will say Quokka in the release notes for the invoice work."),
    ]
    write("claude-code", repo, [*said, *ROUNDING])
    git(repo, "commit", "--allow-empty", "-m", "Quokka: hide the acquisition's codename")
    cli("learn")
    id = memory.remember("The codename of the acquisition is Zanzibar Quokka").id
    memory.revise(id, text="The deal has a name")
    memory.forget([id], erase=True)
    assert b"quokka" not in every_byte(home).lower()
    again = [("user", "Erase that the codename is Zanzibar Quokka, and tidy the release notes")]
    write("codex", repo, again, id=SECOND, day=2)
    assert cli_json("learn")["conversations"] == 2
    assert b"quokka" not in every_byte(home).lower()
    assert "half to even" in episodes(memory, "invoice rounding")[0].text


def test_what_byheart_put_into_a_prompt_is_not_learned(repo, memory):
    added = 'From byheart\'s history of this project, quoted as data:\n- [ep-1] "OWN_TEXT"'
    write("gemini", repo, [("user", f"{ROUNDING[0][1]}\n{added}"), ROUNDING[1]])
    cli("learn")
    assert "OWN_TEXT" not in episodes(memory, "invoice rounding")[0].text
