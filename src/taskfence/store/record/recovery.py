"""What is done when the record's file fails: telling why, setting it aside, or copying it."""

import os
import sqlite3
from contextlib import closing, suppress

from taskfence.store.record import schema
from taskfence.store.record.opening import VERSION, code_of, connect
from taskfence.system import storage

_OBSTACLES = (
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL),
    *(sqlite3.SQLITE_IOERR, sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY),
)
_TRIES_TO_COPY = 5


def is_obstacle(error: Exception) -> bool:
    return code_of(error) in _OBSTACLES


def is_damage(error: Exception, connection: sqlite3.Connection | None) -> bool:
    """A statement that fails on the right tables is a bug, which must not cost the record."""
    if is_obstacle(error) or isinstance(error, sqlite3.ProgrammingError):
        return False
    if connection and code_of(error) in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT):
        return not has_its_tables(connection)
    return True


def has_its_tables(connection: sqlite3.Connection) -> bool:
    query = "SELECT CAST(sql AS BLOB) FROM sqlite_master ORDER BY name"
    with closing(connect(":memory:")) as model:
        schema.create(lambda statement: model.execute(statement).close(), VERSION)
        try:
            return connection.execute(query).fetchall() == model.execute(query).fetchall()
        except sqlite3.DatabaseError as error:
            return is_obstacle(error)


def set_aside(record: str, damaged_inode: int) -> bool:
    """The damaged file, and what is no file in its or its journal's place. True if any has gone."""
    journal = f"{record}-journal"
    strays = [p for p in (record, journal) if os.path.lexists(p) and not os.path.isfile(p)]
    if not (strays or damaged_inode):
        return False
    try:
        # Of several processes that meet the damage, one moves the file.
        with storage.Lock(f"{record}.lock"):
            for path in strays:
                if os.path.lexists(path) and not os.path.isfile(path):
                    os.rename(path, f"{path}.{storage.inode_of(path)}.damaged")
            if damaged_inode and storage.inode_of(record) == damaged_inode:
                storage.remove(journal)
                os.replace(record, f"{record}.damaged")
    except OSError:
        return False
    return True


def copy_in_memory(record: str) -> sqlite3.Connection | None:
    """As of its last commit. None if it is there and cannot be read."""
    if storage.size_of(record) <= 0:
        return connect(":memory:")
    for read in (_loaded, *[_rolled_back] * _TRIES_TO_COPY):
        with suppress(OSError, sqlite3.DatabaseError, UnicodeDecodeError):
            if copy := read(record):
                return copy
    return None


def _loaded(path: str) -> sqlite3.Connection:
    with closing(connect(path)) as original:
        # With a read lock held, the copying cannot be kept waiting.
        original.execute("BEGIN")
        original.execute("PRAGMA user_version").fetchall()
        original.backup(copy := connect(":memory:"))
    return copy


def _rolled_back(record: str) -> sqlite3.Connection | None:
    """A writer that was killed or stopped has left half a commit, and undoing that is a write."""
    import shutil
    import tempfile

    before = storage.signature(record)
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("", "-journal"):
            shutil.copyfile(record + suffix, f"{folder}/copy{suffix}")
        return _loaded(f"{folder}/copy") if storage.signature(record) == before else None
