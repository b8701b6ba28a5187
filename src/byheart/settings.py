"""Settings: an argument wins over the environment, which wins over `config.toml`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from byheart.errors import InvalidInput

SEARCH_MODES = ("keyword", "fast", "best")


class Settings(Struct, frozen=True):
    home: Path
    models: Path
    search: str
    database: str | None
    config: dict[str, Any]

    @property
    def config_path(self) -> Path:
        return self.home / "config.toml"

    @property
    def login_path(self) -> Path:
        return self.home / "login.json"

    @property
    def sync_path(self) -> Path:
        return self.home / "sync.json"

    def without_reranker(self) -> "Settings":
        """For hooks, since it would hold up every prompt."""
        return replace(self, search="fast") if self.search == "best" else self


def expand(path: str | os.PathLike[str]) -> Path:
    """An absolute path. Clients pass `~` as typed, since no shell runs in between."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def load(
    home: str | os.PathLike[str] | None = None,
    search: str | None = None,
    variables: Mapping[str, str] = os.environ,
) -> Settings:
    folder = expand(home or variables.get("BYHEART_HOME") or "~/.byheart")
    config = read_toml(folder / "config.toml")

    def setting(name: str) -> str | None:
        variable = f"BYHEART_{name.upper()}"
        value = variables.get(variable) or config.get(name) or config.get(variable)
        if value is not None and not isinstance(value, str):
            raise InvalidInput(f"`{name}` in {folder / 'config.toml'} must be a string in quotes.")
        return value

    # The default folder's config may point to another home, whose own config then applies.
    if not home and (moved := setting("home")) and not variables.get("BYHEART_HOME"):
        return load(folder / os.path.expanduser(moved), search, variables)

    mode = (search or setting("search") or "best").strip().lower()
    if mode not in SEARCH_MODES:
        raise InvalidInput(
            f"The search mode {mode!r} is unknown.",
            "Set BYHEART_SEARCH, or `search` in config.toml, to one of: "
            f"{', '.join(SEARCH_MODES)}.",
        )
    models = folder / os.path.expanduser(setting("models") or "models")
    if variable := variables.get("BYHEART_MODELS"):
        models = expand(variable)
    database = (setting("database") or "").strip() or None
    if database and not database.startswith(("postgresql://", "postgres://")):
        raise InvalidInput(  # it may hold a password, so it is not quoted
            "BYHEART_DATABASE, or `database` in config.toml, must be a postgresql:// URL.",
            "Leave it unset to use SQLite.",
        )
    return Settings(folder, models, mode, database, config)


def read_toml(path: Path) -> dict[str, Any]:
    """The file's table, empty if there is no such file."""
    if not os.path.isfile(path):
        return {}
    import tomllib

    from byheart.files import read_text

    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}.", "Correct that line.") from error
