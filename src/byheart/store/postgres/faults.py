"""PostgreSQL's errors in the user's terms. No message holds the URL's password."""

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from byheart.errors import InvalidInput, StoreError


class Busy(StoreError):
    """A lock or a connection did not come free in time."""


def location(url: str) -> str:
    """The URL without its user, password and options."""
    try:
        parts = conninfo_to_dict(url)
    except psycopg.Error:
        parts = {}
    # An unescaped `@` or `/` in a password spills the rest of it into the other parts.
    host, port, name = (str(parts.get(key, "")) for key in ("host", "port", "dbname"))
    if not parts or "@" in host + port + name:
        raise InvalidInput(
            "BYHEART_DATABASE cannot be read as a URL.",
            "Write it as postgresql://USER:PASSWORD@HOST:PORT/NAME, with special characters "
            "percent-encoded.",
        )
    return f"postgresql://{host}{port and ':'}{port}/{name}"


def cause(error: psycopg.Error) -> str:
    line = (error.diag.message_primary or str(error)).partition("\n")[0]
    return " ".join(line.rpartition("failed: ")[2].removeprefix("FATAL:").split()).rstrip(".")


def explain(where: str, error: psycopg.Error) -> Exception:
    """A fault in byheart's own SQL stays as it is."""
    match error:
        case errors.LockNotAvailable() | errors.DeadlockDetected() | errors.QueryCanceled():
            return busy(where)
        case errors.ProgramLimitExceeded() | psycopg.DataError():
            return InvalidInput(
                "PostgreSQL cannot hold one of these values, so nothing was changed.",
                "Shorten long ids, labels and names, use smaller numbers, and leave out NUL "
                "characters.",
            )
        case errors.InsufficientPrivilege():
            return StoreError(
                f"PostgreSQL refused this ({cause(error)}), so nothing was changed.",
                "Check that the role in BYHEART_DATABASE owns the database.",
            )
        case errors.DiskFull() | errors.OutOfMemory() | errors.ReadOnlySqlTransaction():
            return StoreError(
                f"Cannot write to {where} ({cause(error)}), so nothing was changed.",
                "Check that the server is the primary, and has free disk space and memory.",
            )
        case psycopg.OperationalError():
            return StoreError(
                f"Cannot reach {where} ({cause(error)}).",
                "Check BYHEART_DATABASE and that PostgreSQL is running, then try again: a save "
                "that is repeated is kept only once.",
            )
    return error


def busy(where: str) -> Busy:
    return Busy(
        f"Other work keeps {where} busy, so nothing was changed. Try again; if it persists, look "
        "for a long transaction in pg_stat_activity."
    )


def too_new(where: str, version: int, known: int) -> StoreError:
    return StoreError(
        f"{where} was written by a newer byheart (format {version}; this one reads {known}) and "
        "was left untouched.",
        "If you have just upgraded, restart this server or client. Otherwise upgrade byheart.",
    )
