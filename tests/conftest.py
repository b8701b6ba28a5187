import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings
from msgspec.structs import replace

import byheart
from byheart.memory import core as core_module
from byheart.search.models.cache import ModelCache
from byheart.search.models.spec import FORMER_DEFAULT
from tests import stand_ins, teams
from tests.support import MODELS, Clock, Server, make_repo

pytest_plugins = ["tests.databases"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"pulled_models", "cluster"}.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, database):
    """Every test has its own HOME and store, starts outside any repository, and needs no model."""
    foreign = (
        "BYHEART_",
        "CLAUDE",
        "CODEX",
        "CURSOR",
        "GEMINI",
        "DEVIN",
        "XDG_",
        "GIT_",
        "OPENAI_",
    )
    for name in list(os.environ):
        if name.startswith(foreign) and name != "GIT_SSL_CAINFO":
            monkeypatch.delenv(name)
    user = tmp_path / "pat example"
    user.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(user))
    for name in ("APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(user / name))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    monkeypatch.setenv("BYHEART_HOME", str(user / ".byheart"))
    monkeypatch.setenv("BYHEART_SEARCH", "keyword")
    if database:
        _use_postgres(database, user / ".byheart", monkeypatch)
    monkeypatch.chdir(user)
    return user / ".byheart"


def _use_postgres(url, home, monkeypatch):
    """Any other home stays on SQLite, so tests that move memories move them between the two."""
    home.mkdir(mode=0o700)
    monkeypatch.setenv("BYHEART_DATABASE", url)
    open_store = core_module._open_store
    monkeypatch.setattr(
        core_module,
        "_open_store",
        lambda given: open_store(given if given.home == home else replace(given, database=None)),
    )


@pytest.fixture(scope="session")
def pulled_models(tmp_path_factory):
    scratch = str(tmp_path_factory.mktemp("pull"))
    env = os.environ | {"HOME": scratch, "BYHEART_HOME": scratch, "BYHEART_MODELS": str(MODELS)}
    subprocess.run([sys.executable, "-m", "byheart", "models", "pull"], env=env, check=True)
    ModelCache(MODELS, "wait").pull(FORMER_DEFAULT)  # the release's stores have its vectors
    return MODELS


@pytest.fixture
def models(pulled_models, home, monkeypatch):
    """Switches the test to the real models and the default search mode."""
    monkeypatch.setenv("BYHEART_MODELS", str(pulled_models))
    monkeypatch.delenv("BYHEART_SEARCH")
    return pulled_models


@pytest.fixture
def api(home, monkeypatch):
    """A stand-in for an embeddings endpoint."""
    monkeypatch.setenv("STAND_IN_KEY", stand_ins.KEY)
    monkeypatch.setenv("BYHEART_SEARCH", "fast")
    with stand_ins.model_api() as server:
        yield server


@pytest.fixture
def repo(tmp_path, home, monkeypatch):
    """A git repository, as the working directory."""
    path = make_repo(tmp_path / "shop")
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def open_memory(home):
    """`byheart.open`, closed at the end of the test."""
    opened = []

    def open_one(*args, **options):
        opened.append(byheart.open(*args, **options))
        return opened[-1]

    yield open_one
    for memory in opened:
        memory.close()


@pytest.fixture
def memory(repo, open_memory):
    """Memory in a repository, searched by keyword."""
    return open_memory(search="keyword")


@pytest.fixture
def smart(repo, models, open_memory):
    """Memory in a repository, searched with the real models."""
    return open_memory()


@pytest.fixture
def core(home, both_databases):
    """A team server's core, for `teams.join`."""
    with teams.open_core() as opened:
        yield opened


@pytest.fixture
def clock(monkeypatch):
    """Sets the time for everything in this process."""
    fake = Clock()
    monkeypatch.setattr("byheart.times.now", fake)
    return fake


@pytest.fixture
def serve(home):
    """Starts `byheart serve` with these arguments, and ends it with the test."""
    servers = []

    def start(*args, **options):
        servers.append(Server(*args, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.end()
