"""Which clones are one project: by the spellings of an origin, and as remotes change."""

import shutil
import sqlite3
from contextlib import closing
from functools import partial

import psycopg
import pytest

from byheart.repo import origins
from byheart.store import migrating
from byheart.store.postgres import schema
from tests import teams
from tests.support import git, make_repo, put, texts

SAME = [
    [
        "https://github.com/acme/shop",
        "ssh://git@ssh.github.com:443/acme/shop.git",
        "https://www.github.com/acme/shop",
    ],
    ["https://gitlab.com/acme/web/shop.git", "ssh://git@altssh.gitlab.com:443/acme/web/shop"],
    ["https://pat@bitbucket.org/acme/shop", "ssh://git@altssh.bitbucket.org:443/acme/shop.git"],
    [
        "https://code.example.com/scm/ACME/shop.git",
        "https://pat@code.example.com:8443/bitbucket/scm/acme/shop.git",
        "ssh://git@code.example.com:7999/acme/shop.git",
        "ssh://git@code-ssh.example.com:7999/acme/shop.git",
    ],
    ["https://code.example.com/scm/~pat/shop.git", "ssh://git@code.example.com:7999/~pat/shop"],
    [
        "https://acme@dev.azure.com/acme/Web%20Shop/_git/shop",
        "git@ssh.dev.azure.com:v3/acme/Web%20Shop/shop",
        "git@ssh.dev.azure.com:v3/acme/Web Shop/shop",
        "https://acme.visualstudio.com/DefaultCollection/Web%20Shop/_git/shop",
        "acme@vs-ssh.visualstudio.com:v3/acme/Web%20Shop/shop",
    ],
    ["https://dev.azure.com/acme/_git/shop", "git@ssh.dev.azure.com:v3/acme/shop/shop"],
    ["https://gerrit.example.org/r/a/web/shop", "ssh://pat@gerrit.example.org:29418/web/shop"],
    ["https://review.example.org/a/shop", "ssh://pat@review.example.org:29418/shop"],
    ["https://go.googlesource.com/a/tools", "https://go-review.googlesource.com/tools"],
    ["https://bitbucket.acme.io/code/scm/web/shop.git", "ssh://bitbucket.acme.io:7999/web/shop"],
    ["https://git.savannah.gnu.org/git/shop.git", "pat@git.savannah.gnu.org:/srv/git/shop.git"],
    ["https://git.kernel.org/pub/scm/web/shop", "git@gitolite.kernel.org:pub/scm/web/shop"],
    ["https://git.heroku.com/shop.git", "git@heroku.com:shop.git"],
    ["https://[2001:db8::1]/acme/shop", "ssh://git@[2001:db8::1]:22/acme/shop"],
    ["https://huggingface.co/acme/shop", "git@hf.co:acme/shop"],
    [
        "ssh://KEY@git-codecommit.eu-west-1.amazonaws.com/v1/repos/shop",
        "codecommit::eu-west-1://work@shop",
    ],
    ["https://gitlab.com/scm/acme/shop", "git@gitlab.com:scm/acme/shop.git"],
    ["https://gitlab.com/acme/shop"],
    ["https://github.com/scm/shop"],
    ["https://github.com/a/shop"],
    ["https://ssh.com/acme/shop"],
]
SSH_CONFIG = """\
Include conf.d/*
Host work github.com-* !github.com-other  # two accounts
    IdentityFile ~/.ssh/work
    HostName=github.com
Host github.com
    HostName 192.0.2.7
Match host matched
    Hostname "ssh.github.com"
Host github
    HostName %h.com
"""


@pytest.fixture
def at(open_memory):
    return lambda folder: open_memory(project=folder)


def known(memory):
    return set(texts(memory.recall()))


def test_every_spelling_of_a_repository_gives_its_origin_and_no_other():
    found = [{origins.of_remote(url) for url in urls} for urls in SAME]
    assert [len(group) for group in found] == [1] * len(SAME)
    assert len(set.union(*found)) == len(SAME)
    assert all(origins.canonical(origin) == origin for [origin] in found)


@pytest.mark.parametrize(
    ("host", "real"),
    [
        *((alias, "github.com") for alias in ("work", "github.com-2", "included", "matched")),
        ("github", "github.com"),
        ("github.com", "github.com"),
        ("github.com-other", "github.com-other"),
    ],
)
def test_an_ssh_alias_stands_for_its_host(home, host, real):
    put(home.parent / ".ssh/config", SSH_CONFIG.replace("\n", "\r\n"))
    put(home.parent / ".ssh/conf.d/more", "Host included\n\tHostName github.com\n")
    assert origins.of_remote(f"git@{host}:acme/shop.git") == f"{real}/acme/shop"
    assert origins.of_remote(f"https://{host}/acme/shop") == f"{host}/acme/shop"


@pytest.mark.parametrize(
    ("remote", "asked_first"),
    [("git@work:acme/shop", "long"), ("gh:shop", "new"), ("https://old.example/x/shop", "short")],
)
@pytest.mark.sqlite_only
def test_clones_are_joined_with_what_each_had_saved(tmp_path, home, at, remote, asked_first):
    at(make_repo(tmp_path / "short", remote)).remember("From short")
    at(make_repo(tmp_path / "long", "https://github.com/acme/shop")).remember("From long")
    make_repo(tmp_path / "new", "git@github.com:acme/shop.git")
    put(home.parent / ".ssh/config", SSH_CONFIG)
    git(tmp_path, "config", "--global", "include.path", "urls")
    urls = '[url "git@github.com:acme/"]\ninsteadOf = gh:\ninsteadOf = https://old.example/x/\n'
    put(home.parent / "urls", urls)
    for name in (asked_first, "short", "long", "new"):
        assert known(at(tmp_path / name)) == {"From short", "From long"}
    assert len(at(tmp_path / "new").status().projects) == 1


@pytest.mark.sqlite_only
def test_a_mirror_does_not_part_a_clone_from_its_like(tmp_path, at):
    git(
        tmp_path,
        "config",
        "--global",
        "url.https://mirror.example/.insteadOf",
        "https://github.com/",
    )
    at(make_repo(tmp_path / "one", "https://github.com/acme/shop")).remember("Uses pnpm")
    assert known(at(make_repo(tmp_path / "two", "git@github.com:acme/shop"))) == {"Uses pnpm"}


@pytest.mark.sqlite_only
def test_origins_that_an_earlier_release_kept_apart_are_joined(tmp_path, home, at, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(origins, "_SPELLINGS", ())
        at(make_repo(tmp_path / "ssh", SAME[3][2])).remember("Over SSH")
        at(make_repo(tmp_path / "https", SAME[3][0])).remember("Over HTTPS")
    shutil.rmtree(tmp_path / "https")
    assert known(at(tmp_path / "ssh")) == {"Over SSH", "Over HTTPS"}


def test_a_team_server_joins_them_when_it_upgrades(core, database, monkeypatch):
    ada = teams.join(core, "acme/ada")
    ada.create_room(name="launch")
    ada.save("In the room", "room:launch")
    with monkeypatch.context() as earlier:
        earlier.setattr(origins, "_SPELLINGS", ())
        for url in SAME[3][:2]:
            ada.attach_room(room="launch", project=url)
        ada.save("Over HTTPS", "team", project=SAME[3][0])
        ada.save("Over SSH", "team", project=SAME[3][2])
    [step] = [path for path in migrating.migrations() if (path / "join_origins.py").exists()]
    if database:
        options = "-c byheart.server=on -c search_path=byheart"
        with psycopg.connect(database, options=options) as db:
            migrating.run_python(step, partial(schema._execute, db))
    else:
        with closing(sqlite3.connect(core.store.location)) as db, db:
            migrating.run_python(step, lambda sql, **given: db.execute(sql, given).fetchall())
    for url in (*SAME[3], "code.example.com/scm/acme/shop"):
        assert ada.texts(project=url) == {"Over HTTPS", "Over SSH", "In the room"}


@pytest.mark.parametrize(
    ("order", "at_once", "local"), [("ab", True, False), ("ba", False, False), ("ab", False, True)]
)
def test_clones_of_a_template_part_when_each_has_its_own_remote(
    tmp_path, at, order, at_once, local
):
    template = make_repo(tmp_path / "template")
    for name in "ab":
        git(tmp_path, "clone", "-q", template, name)
        if not local:
            git(tmp_path / name, "remote", "set-url", "origin", "https://example.com/acme/template")
        at(tmp_path / name).remember("Early")
    entry = at(tmp_path / "b").remember("In the files", scope="repo").id
    for name in order:
        git(tmp_path / name, "remote", "set-url", "origin", f"https://example.com/{name}/service")
        if not at_once:
            at(tmp_path / name).status()
    for name in order:
        at(tmp_path / name).remember(f"Only {name}")
    assert known(at(tmp_path / "a")) == {"Early", "Only a"}
    assert known(at(tmp_path / "b")) == {"Only b", "In the files"}
    assert at(tmp_path / "b").show(entry).project is None
    assert (at(tmp_path / "a").status().project, at(tmp_path / "b").status().project) == ("a", "b")


@pytest.mark.sqlite_only
def test_a_new_clone_of_a_template_inherits_nothing_from_one_that_has_moved_on(tmp_path, at):
    at(make_repo(tmp_path / "a", "h:acme/template")).remember("Only a")
    git(tmp_path / "a", "remote", "set-url", "origin", "h:acme/a")
    assert known(at(make_repo(tmp_path / "b", "h:acme/template"))) == set()


@pytest.mark.parametrize("new", ["h:pat/shop", "other:acme/shop", "h:acme/store"])
@pytest.mark.sqlite_only
def test_clones_of_a_forked_or_renamed_repository_end_as_one(tmp_path, at, new):
    clones = [make_repo(tmp_path / name, "h:acme/shop") for name in ("one", "two", "three")]
    for clone in clones:
        at(clone).remember(f"Before, in {clone.name}")
    for clone in clones:
        git(clone, "remote", "set-url", "origin", new)
        at(clone).remember(f"After, in {clone.name}")
        assert "Before, in one" in known(at(clone))
    assert [len(known(at(clone))) for clone in clones] == [6] * 3


@pytest.mark.parametrize("bare", ["store/.bare", "store.git", "store/repo"])
@pytest.mark.sqlite_only
def test_a_bare_clone_with_worktrees_has_the_repositorys_name(tmp_path, at, bare):
    git(tmp_path, "clone", "-q", "--bare", make_repo(tmp_path / "source"), bare)
    git(tmp_path / bare, "remote", "set-url", "origin", "h:acme/store.git")
    for branch in ("one", "two"):
        git(tmp_path / bare, "worktree", "add", "-q", tmp_path / "store" / branch)
    at(tmp_path / "store/one").remember("Uses pnpm")
    assert known(at(tmp_path / "store/two")) == {"Uses pnpm"}
    assert at(tmp_path / "store/two").status().projects == ["store"]
