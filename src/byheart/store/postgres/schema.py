"""Makes a database ready: the extension, a role that policies bind, and the migrations."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

from psycopg import RawCursor, errors

from byheart.errors import StoreError
from byheart.store import migrating
from byheart.store.base import Row
from byheart.store.postgres import driver
from byheart.store.postgres.driver import Connection
from byheart.times import Deadline

LOCKS = int.from_bytes(b"byh\0")
"""The first of the classes of byheart's advisory locks."""
STORE_LOCK = f"{LOCKS}, 0"
"""Every write shares it. Migrations and the server's own writes hold it alone."""
_ROLE = "byheart_store"
_OLDEST_SERVER = 15
_OLDEST_PGVECTOR = (0, 7)
_MIGRATION_WAIT_SECONDS = 60.0

# Every statement is written for an index. A plan made once, while tables were still small, must
# stay good as they grow.
_SETTINGS = (
    "plan_cache_mode = force_generic_plan",
    "enable_seqscan = off",
    "jit = off",
    "max_parallel_workers_per_gather = 0",
    "client_min_messages = error",
)


def prepare(connection: Connection, where: str) -> list[str]:
    """Any number of processes may do this at once. Returns the settings that byheart needs.

    It leaves none of them on the session, which a pooler may pass on to another program.
    """
    _require_fit(connection, where)
    if not _value(connection, "SELECT to_regnamespace('byheart')"):
        with connection.transaction():
            _lock(connection)
            _create(connection, where)
    owner, extension = _owner(connection, where), _extension_schema(connection, where)
    _require_usage(connection, where, owner, extension)
    settings = [f"ROLE {owner}", f"search_path = byheart, {extension}, pg_temp", *_SETTINGS]
    if _value(connection, "SHOW synchronous_commit") == "off":
        settings.append("synchronous_commit = on")

    @contextmanager
    def transaction() -> Iterator[None]:
        with connection.transaction():
            connection.command(applying(settings, "LOCAL"))
            yield

    deadline = Deadline(_MIGRATION_WAIT_SECONDS)
    while True:
        with transaction():
            if _version(connection) >= len(migrating.migrations()):
                _follow_extension(connection)
                return settings
        try:
            with transaction():
                _lock(connection)
                _migrate(connection)
        except errors.LockNotAvailable:
            if not deadline.pause(0.2):  # those who queued behind this attempt go first
                raise


def applying(settings: list[str], extent: Literal["SESSION", "LOCAL"]) -> str:
    return "".join(f"SET {extent} {setting}; " for setting in settings)


def _value(connection: Connection, query: str) -> Any:
    row = connection.execute(query).fetchone()
    return row and row[0]


def _lock(connection: Connection) -> None:
    connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
    connection.execute(f"SELECT pg_advisory_xact_lock({STORE_LOCK})")


def _require_fit(connection: Connection, where: str) -> None:
    if connection.info.server_version < _OLDEST_SERVER * 10_000:
        raise StoreError(f"{where} is too old.", f"Use PostgreSQL {_OLDEST_SERVER} or later.")
    if connection.info.parameter_status("server_encoding") != "UTF8":
        raise StoreError(
            f"{where} cannot hold every character.",
            "Use a database made with `CREATE DATABASE byheart ENCODING 'UTF8' TEMPLATE "
            "template0`.",
        )


def _create(connection: Connection, where: str) -> None:
    if _value(connection, "SELECT true FROM pg_namespace WHERE nspname = 'byheart'"):
        return  # another process was first
    _add_extension(connection, where)
    unbound = "SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user"
    if not _value(connection, unbound):
        connection.execute("CREATE SCHEMA byheart")
        return
    if not _value(connection, f"SELECT true FROM pg_roles WHERE rolname = '{_ROLE}'"):
        connection.execute(f"CREATE ROLE {_ROLE} NOLOGIN NOSUPERUSER NOBYPASSRLS")
    if connection.info.parameter_status("is_superuser") != "on":
        connection.execute(f"GRANT {_ROLE} TO CURRENT_USER")
    connection.execute(f"CREATE SCHEMA byheart AUTHORIZATION {_ROLE}")


def _add_extension(connection: Connection, where: str) -> None:
    try:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except (
        errors.InsufficientPrivilege,
        errors.FeatureNotSupported,
        errors.UndefinedFile,
        errors.InvalidSchemaName,
    ) as error:
        raise _no_pgvector(where, driver.cause(error)) from error


def _extension_schema(connection: Connection, where: str) -> str:
    """Its name, quoted for SQL."""
    row = connection.execute(
        "SELECT quote_ident(nspname), extversion FROM pg_extension "
        "JOIN pg_namespace ON pg_namespace.oid = extnamespace WHERE extname = 'vector'"
    ).fetchone() or ("", "")
    if not row[1] or tuple(map(int, row[1].split(".")[:2])) < _OLDEST_PGVECTOR:
        raise _no_pgvector(where, f"it has {row[1] or 'none'}")
    return str(row[0])


def _require_usage(connection: Connection, where: str, role: str, extension: str) -> None:
    """PostgreSQL silently passes over a schema of the search path that the role may not use."""
    usable = "SELECT has_schema_privilege(%s::regrole::oid, %s::regnamespace::oid, 'USAGE')"
    grant = f"GRANT USAGE ON SCHEMA {extension} TO {role}"
    if connection.execute(usable, [role, extension]).fetchone() == (True,):
        return
    with suppress(errors.InsufficientPrivilege), connection.transaction():
        _lock(connection)
        connection.command(grant)
    if connection.execute(usable, [role, extension]).fetchone() != (True,):
        raise StoreError(
            f"In {where}, pgvector is in the schema {extension}, which {role} may not use.",
            f"Run `{grant}` in that database as the schema's owner.",
        )


def _follow_extension(connection: Connection) -> None:
    """A function remembers where pgvector was when it was made, and pgvector can be moved."""
    moved = (
        "SELECT proconfig <> ARRAY['search_path=' || current_setting('search_path')] "
        "FROM pg_proc WHERE oid = to_regproc('unit_vector')"
    )
    if _value(connection, moved):
        connection.execute(f"SELECT pg_advisory_xact_lock({STORE_LOCK})")
        connection.execute("ALTER FUNCTION unit_vector SET search_path FROM CURRENT")


def _no_pgvector(where: str, cause: str) -> StoreError:
    return StoreError(
        f"{where} needs pgvector 0.7 or later ({cause}).",
        "Install it on the server, then run `CREATE EXTENSION vector` in that database as a "
        "superuser.",
    )


def _owner(connection: Connection, where: str) -> str:
    """The role that byheart acts as, whoever signs in, quoted for SQL."""
    [(name, unbound)] = connection.execute(
        "SELECT quote_ident(rolname), rolsuper OR rolbypassrls FROM pg_namespace "
        "JOIN pg_roles ON pg_roles.oid = nspowner WHERE nspname = 'byheart'"
    )
    if unbound:
        raise StoreError(
            f"The schema byheart in {where} belongs to {name}, a role that row-level security "
            "does not bind.",
            "Give the schema and its tables to a role that is NOSUPERUSER and NOBYPASSRLS.",
        )
    return str(name)


def _version(connection: Connection) -> int:
    exists = "SELECT true FROM pg_views WHERE (schemaname, viewname) = ('byheart', 'format')"
    return int(_value(connection, "TABLE format")) if _value(connection, exists) else 0


def _migrate(connection: Connection) -> None:
    connection.execute("SET LOCAL byheart.server = on")
    version = _version(connection)  # read again: another process may have just done this
    due = migrating.migrations()[version:]
    if version and due:
        # Every transaction reads this view first, so whoever holds it alone meets no one at a
        # table. The wait is short, since everyone else queues behind it.
        connection.execute("SET LOCAL lock_timeout = '1s'")
        connection.execute("LOCK TABLE format IN ACCESS EXCLUSIVE MODE")
        connection.execute("SET LOCAL lock_timeout = DEFAULT")
    for number, folder in enumerate(due, version + 1):
        for script in migrating.scripts(folder):
            connection.execute(driver.translate_schema(script.read_text(encoding="utf-8")))
        for script in migrating.scripts(folder / "postgres"):
            connection.execute(script.read_text(encoding="utf-8"))
        migrating.run_python(folder, partial(_execute, connection))
        connection.execute(Path(__file__).with_name("protect.sql").read_text(encoding="utf-8"))
        connection.execute(f"CREATE OR REPLACE VIEW format AS SELECT {number} AS version")


def _execute(connection: Connection, text: str, /, **parameters: Any) -> list[Row]:
    statement = driver.translate(driver.translate_schema(text))
    cursor = RawCursor(connection).execute(statement.text, statement.bind(parameters))
    return cursor.fetchall() if cursor.description else []
