"""The record's SQLite file. No trouble with that file stops a caller.

A damaged file is set aside and begun again. One that cannot be written, or that another process
keeps locked, is copied into memory: the caller gets right answers, and `trouble` says why its own
changes will not last.
"""

from __future__ import annotations

import os

from taskfence.core.value import Value
from taskfence.errors import Refused, TaskfenceError
from taskfence.system import quick_json, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable, Mapping
    from typing import Any, Self, TypeVar

    from taskfence.git.checkout import Checkout

    R = TypeVar("R", bound="Row")
else:
    import _sqlite3 as sqlite3  # The public module costs a quarter of Python's start-up more.

FILE = "record.db"
VERSION = 1
# Seconds to wait for another process's transaction. Writers must stay within the hook's deadline.
WRITERS_PATIENCE, READERS_PATIENCE = 5.0, 0.4

# A write-ahead log fails in a read-only folder and on a network file system. Without syncing, a
# killed process still loses nothing; a power cut may cost the record, and never a save.
_SETTINGS = ("journal_mode = PERSIST", "synchronous = OFF", "secure_delete = OFF")
_BEGIN = "BEGIN IMMEDIATE"
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_OBSTACLES = (
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL),
    *(sqlite3.SQLITE_IOERR, sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY),
)


class _Stored:
    table: str
    decoders: Mapping[str, Callable[[Any], object]] = {}


class Row(Value, _Stored):
    """A row of `table`. The fields in `decoders` are stored as JSON."""


class Record:
    """`with record:` is one transaction, however deeply nested. A refusal still commits it."""

    def __init__(self, checkout: Checkout, patience: float = WRITERS_PATIENCE) -> None:
        self.checkout = checkout
        self.path = checkout.local(FILE)
        self.trouble = ""
        self.is_locked = False
        self.transactions = 0  # What was read before this number changed may be out of date.
        self._patience = patience
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._depth = 0
        self._uncommitted: list[tuple[str, list[object]]] = []

    def __enter__(self) -> Self:
        if not self._depth:
            self.transactions += 1
            self._run(_BEGIN, [])
        self._depth += 1
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        try:
            if self._depth == 1 and (error is None or isinstance(error, Refused)):
                self._run("COMMIT", [])
            elif self._depth == 1 and self._connection:
                self.transactions += 1
                self._connection.rollback()
        finally:
            self._depth -= 1
            if not self._depth:
                self._uncommitted = []

    def __del__(self) -> None:
        self._close()

    def read(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        rows = self._run(query, list(map(_stored, values)))
        return [tuple([_text(v) if type(v) is bytes else v for v in row]) for row in rows]

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.read(query, *values)]

    def write(self, statement: str, *values: object) -> None:
        stored = list(map(_stored, values))
        with self:
            self._run(statement, stored)
            self._uncommitted.append((statement, stored))

    def select(self, kind: type[R], clause: str = "", *values: object) -> list[R]:
        query = f"SELECT {_columns(kind)} FROM {kind.table} {clause}"
        rows = [kind(*row) for row in self.read(query, *values)]
        for fields in map(vars, rows):
            for name, decode in kind.decoders.items():
                fields[name] = fields[name] and decode(quick_json.loads(fields[name]))
        return rows

    def put(self, row: Row) -> None:
        """In place of the row with the same key, if there is one."""
        values = row.fields().values()
        gaps = ",".join("?" * len(values))
        self.write(f"REPLACE INTO {row.table} ({_columns(type(row))}) VALUES ({gaps})", *values)

    def wait_at_most(self, seconds: float) -> None:
        self._patience = seconds
        if self._connection:
            self._run(f"PRAGMA busy_timeout = {int(seconds * 1000)}", [])

    def file_clock(self) -> int:
        """Now, in nanoseconds, by the clock that stamps files. A file server has its own."""
        try:
            os.utime(self.path)
            return storage.changed_at(self.path)
        except OSError:
            import time

            return time.time_ns()

    def require_unlocked(self) -> None:
        """A write must not be judged by a copy while another process may be recording."""
        if self.is_locked:
            from taskfence.store.record.holders import locked

            raise locked(self.path)

    def require_written(self, what: str) -> None:
        self.require_unlocked()
        if self.trouble:
            raise TaskfenceError(f"{what}: {self.trouble}.", "Mend that, then try again.")

    def _run(self, statement: str, values: list[object]) -> list[tuple[Any, ...]]:
        while True:
            try:
                return (self._connection or self._open()).execute(statement, values).fetchall()
            except sqlite3.DatabaseError as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if self.trouble or code not in (*_DAMAGE, *_OBSTACLES):
                    raise
                if code not in _DAMAGE or not self._set_aside():
                    self._leave_the_file(str(error), is_locked=code == sqlite3.SQLITE_BUSY)

    def _open(self) -> sqlite3.Connection:
        if not os.path.exists(self.path):
            # Created here, since SQLite would let every user read it.
            storage.write(self.path, b"", os.O_EXCL, 0o600)
        self._inode = (storage.signature(self.path) or (0, 0))[1]
        connection = _connect(self.path, self._patience)
        for setting in _SETTINGS:
            connection.execute(f"PRAGMA {setting}")
        return self._go_on_with(connection)

    def _go_on_with(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        """A transaction that the former connection left unfinished goes on in this one."""
        try:
            if connection.execute("PRAGMA user_version").fetchall() != [(VERSION,)]:
                self._begin_anew(connection)
            if self._depth:
                connection.execute(_BEGIN)
            for statement, values in self._uncommitted:
                connection.execute(statement, values)
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        return connection

    def _begin_anew(self, connection: sqlite3.Connection) -> None:
        from taskfence.store.record import schema, upgrade

        def run(statement: str, *values: object) -> None:
            connection.execute(statement, list(map(_stored, values)))

        run(_BEGIN)
        [(version,)] = connection.execute("PRAGMA user_version").fetchall()
        if version not in (0, VERSION):
            error = sqlite3.DatabaseError("another version of taskfence wrote it")
            error.sqlite_errorcode = sqlite3.SQLITE_NOTADB
            raise error
        if not version:  # Else another process has just done it.
            schema.create(run, VERSION)
            upgrade.carry_over(self.checkout, run, self.path)
        run("COMMIT")
        if not version and not self.trouble:
            upgrade.remove_old_files(self.checkout)

    def _set_aside(self) -> bool:
        self._close()
        try:
            with storage.Lock(f"{self.path}.lock"):
                # Of several processes that meet the damage, one moves the file.
                if (storage.signature(self.path) or (0, 0))[1] == self._inode:
                    storage.remove(f"{self.path}-journal")
                    os.replace(self.path, f"{self.path}.damaged")
        except OSError:
            return False
        return True

    def _leave_the_file(self, cause: str, is_locked: bool) -> None:
        self._close()
        self.is_locked = is_locked
        self.trouble = f"cannot write {self.path} ({cause})"
        copy = _connect(":memory:", 0)
        try:
            original = _connect(self.path, 0)
            try:
                # With a read lock held, the copying cannot be kept waiting.
                original.execute("BEGIN")
                if original.execute("PRAGMA user_version").fetchall() == [(VERSION,)]:
                    original.backup(copy)
            finally:
                original.close()
        except sqlite3.DatabaseError:
            pass  # Then nothing is known, and the copy begins empty.
        self._go_on_with(copy)

    def _close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None


def _connect(path: str, patience: float) -> sqlite3.Connection:
    return sqlite3.connect(path, patience, isolation_level=None, check_same_thread=False)


def _columns(kind: type[Row]) -> str:
    return ",".join(kind.__match_args__)


def _stored(value: object) -> object:
    """A path need not be valid UTF-8, which SQLite's text must be. So all but ASCII is a blob."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-8", "surrogatepass")
    if isinstance(value, (list, tuple, dict, Value)):
        return quick_json.dumps(value, Value.fields)
    return value


def _text(blob: bytes) -> str:
    return blob.decode("utf-8", "surrogatepass")
