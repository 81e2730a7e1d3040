"""The records of a state, kept in a folder. SQLite makes each write whole or absent."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

import filelock

from streamtm.errors import StateError

_DATABASE = "state.sqlite"


def read_folder(folder: Path) -> dict[str, bytes]:
    """Return the last committed records, also while another process writes."""
    records = _read(folder) if (folder / _DATABASE).exists() else {}
    if not records:
        raise StateError(f"{folder} holds no state; `streamtm run --state` makes one")
    return records


class StateFolder:
    """The one writer of a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds people's posts
        self._lock = filelock.FileLock(folder / "lock", blocking=False)

    def __enter__(self) -> Self:
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise StateError(f"another streamtm is writing to {self._folder}") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def read(self) -> dict[str, bytes]:
        return _read(self._folder)

    def write(self, changes: Mapping[str, bytes | None]) -> None:
        with _transaction(self._folder) as database:
            database.execute("PRAGMA secure_delete = ON")  # or a deleted post's text stays in free pages
            database.execute("BEGIN IMMEDIATE")
            database.execute("CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, value BLOB NOT NULL)")
            for key, value in changes.items():
                if value is None:
                    database.execute("DELETE FROM records WHERE key = ?", (key,))
                else:
                    database.execute("REPLACE INTO records VALUES (?, ?)", (key, value))


def _read(folder: Path) -> dict[str, bytes]:
    with _transaction(folder) as database:
        if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            return {}
        return dict(database.execute("SELECT key, CAST(value AS BLOB) FROM records"))


@contextmanager
def _transaction(folder: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(folder / _DATABASE, timeout=60)) as database, database:
            yield database
    except sqlite3.Error as error:
        raise StateError(f"cannot use the state in {folder}: {error}") from error
