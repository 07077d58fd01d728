"""The service's SQLite database. Times are seconds since 1970."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tightknit.errors import InputError
from tightknit.storage.folder import check_version

_SCHEMA = """
BEGIN;
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    output TEXT NOT NULL,
    date TEXT,
    scheduled INTEGER NOT NULL,
    submission TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    attempts INTEGER NOT NULL DEFAULT 0,
    cancelling INTEGER NOT NULL DEFAULT 0,
    submitted REAL NOT NULL,
    not_before REAL NOT NULL DEFAULT 0,
    started REAL,
    finished REAL,
    outcome TEXT,
    error TEXT
);
CREATE INDEX jobs_by_state ON jobs (state, output);
CREATE TABLE schedules (
    name TEXT PRIMARY KEY,
    output TEXT NOT NULL,
    cron TEXT NOT NULL,
    timezone TEXT NOT NULL,
    dated INTEGER NOT NULL,
    submission TEXT NOT NULL,
    due REAL NOT NULL,
    last_job INTEGER
);
PRAGMA user_version = 1;
COMMIT;
"""


class Database:
    def __init__(self, file: Path) -> None:
        self._file = file
        try:
            # While one connection stays open, readers need no new files, and so work on a full disk.
            self._keeper = self._connect()
            version = self._keeper.execute("PRAGMA user_version").fetchone()[0]
            check_version(file, version)
            self._keeper.execute("PRAGMA journal_mode = WAL")
            if not version:
                self._keeper.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{file} cannot be opened: {error}. Restore it, or choose another --state."
            ) from None

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._file, timeout=60, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        return connection

    def query(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with closing(self._connect()) as connection:
            return connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on the disk when it ends."""
        with closing(self._connect()) as connection, connection:
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        self._keeper.close()
