"""Open the database: SQLite in the data folder, or PostgreSQL by its URL."""

import errno
import sqlite3
from pathlib import Path

import sqlalchemy as sa

from venmorph.errors import VenmorphError
from venmorph_app.jobs.schema import migrate
from venmorph_app.settings import Settings

STORAGE_ERRORS = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)
DISK_FULL = "The disk is full. Free some space: accepted files are kept, and go on by themselves."
NO_DATABASE = "The database cannot be reached. Accepted files are kept; try again in a moment."
_POSTGRES_DISK_FULL = "53100"


def open_database(settings: Settings) -> sa.Engine:
    try:
        if settings.database_url is None:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            engine = sqlite_engine(settings.data_dir / "venmorph.sqlite")
        else:
            engine = _postgres_engine(settings.database_url.get_secret_value())
        migrate(engine)
    except sa.exc.DBAPIError as error:
        raise VenmorphError(f"The database cannot be opened: {error.orig}") from None
    return engine


def sqlite_engine(path: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(path.absolute()))
    engine = sa.create_engine(
        url, connect_args={"timeout": 30}, max_overflow=50, hide_parameters=True
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        if not connection.execute("PRAGMA page_count").fetchone()[0]:
            connection.execute("PRAGMA auto_vacuum=FULL")  # So that deleting a job frees the disk.
        # Readers never wait for the writer, and an accepted job outlives a power cut.
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(text: str) -> sa.Engine:
    try:
        if not text.startswith("postgres"):
            raise ValueError
        url = sa.make_url(text).set(drivername="postgresql+psycopg")
    except (ValueError, sa.exc.ArgumentError):
        raise VenmorphError(
            "VENMORPH_DATABASE_URL must look like postgresql://user:password@host/database."
        ) from None
    # A machine that vanishes inside a transaction must not hold its locks for good.
    connect = {"connect_timeout": 5, "options": "-c idle_in_transaction_session_timeout=60s"}
    return sa.create_engine(url, pool_pre_ping=True, connect_args=connect, hide_parameters=True)


def is_disk_full(error: BaseException) -> bool:
    cause = getattr(error, "orig", error)
    return (
        getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlstate", None) == _POSTGRES_DISK_FULL
        or getattr(cause, "sqlite_errorname", None) in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
    )
