"""The record's SQLite file. No trouble with that file stops a caller.

A damaged file is set aside and begun again. One that cannot be written, or that another process
keeps locked, is copied into memory: the caller gets right answers, and `trouble` says why its own
changes will not last.
"""

from __future__ import annotations

import os
import time
from itertools import chain

from taskfence.core.value import Value
from taskfence.errors import Refused, TaskfenceError
from taskfence.store.record.opening import BEGUN, VERSION, code_of, connect
from taskfence.system import quick_json, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any, Self, TypeVar

    from taskfence.git.checkout import Checkout

    R = TypeVar("R", bound="Row")
    T = TypeVar("T")
    Rows = list[tuple[Any, ...]]
else:
    import _sqlite3 as sqlite3  # The public module costs a quarter of Python's start-up more.

FILE = "record.db"
# Seconds to wait for another process's transaction. Writers must stay within the hook's deadline.
WRITERS_PATIENCE, READERS_PATIENCE = 5.0, 0.4
_MOST_RECOVERIES = 5

# A write-ahead log fails in a read-only folder and on a network file system. Without syncing, a
# killed process still loses nothing; a power cut may cost the record, and never a save.
# Spilling would shut readers out for the rest of a large transaction.
_SETTINGS = ("journal_mode = PERSIST", "synchronous = OFF", "secure_delete = 0", "cache_spill = 0")
_BEGIN = "BEGIN IMMEDIATE"


class Damaged(Exception):
    """The file holds something that this version never wrote."""


class _Stored:
    table: str
    decoders: Mapping[str, Callable[[Any], object]] = {}


class Row(Value, _Stored):
    """A row of `table`. The fields in `decoders` are stored as JSON."""

    @classmethod
    def decoded(cls, *columns: object) -> Self:
        fields = vars(row := cls(*columns))
        for name, decode in cls.decoders.items():
            if fields[name] is not None:
                fields[name] = decode(quick_json.loads(fields[name]))
        return row


class Record:
    """`with record:` is one transaction, however deeply nested. A refusal still commits it."""

    def __init__(self, checkout: Checkout, patience: float = WRITERS_PATIENCE) -> None:
        self.checkout = checkout
        self.path = checkout.local(FILE)
        self.trouble = ""
        self.is_unread = False  # It could not even be copied, so nothing is known.
        self.was_begun_again = False  # By this very process, perhaps in the middle of its work.
        self.transactions = 0  # What was read before this number changed may be out of date.
        self._patience = patience
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._lockout: TaskfenceError | None = None
        self._holder = 0  # The process last seen to hold the lock.
        self._must_commit = False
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
                if self._must_commit and error is None:
                    self.require_unlocked()
            elif self._depth == 1 and self._connection:
                self.transactions += 1
                self._connection.rollback()
        finally:
            self._depth -= 1
            if not self._depth:
                self._uncommitted, self._must_commit = [], False

    def __del__(self) -> None:
        self._close()

    def read(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        return self._read(lambda rows: rows, query, values)

    def read_as(self, decode: Callable[..., T], query: str, *values: object) -> list[T]:
        """`decode` gets the columns of each row. A row that it cannot decode is damage."""
        return self._read(lambda rows: [decode(*row) for row in rows], query, values)

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.read(query, *values)]

    def write(self, statement: str, *values: object) -> None:
        stored = list(map(_stored, values))
        with self:
            self._run(statement, stored)
            self._uncommitted.append((statement, stored))

    def select(self, kind: type[R], clause: str = "", *values: object) -> list[R]:
        query = f"SELECT {_columns(kind)} FROM {kind.table} {clause}"
        return self.read_as(kind.decoded, query, *values)

    def put(self, row: Row) -> None:
        """In place of the row with the same key, if there is one."""
        values = row.as_tuple()
        gaps = ",".join("?" * len(values))
        self.write(f"REPLACE INTO {row.table} ({_columns(type(row))}) VALUES ({gaps})", *values)

    def wait_at_most(self, seconds: float) -> None:
        self._patience = seconds

    def file_clock(self) -> int:
        """Now, in nanoseconds, by the clock that stamps files. A file server has its own."""
        try:
            os.utime(self.path)
            return storage.changed_at(self.path)
        except OSError:
            return time.time_ns()

    def require_unlocked(self) -> None:
        """A write must not be judged by a copy while another process may be recording.

        Within a transaction this holds for its commit too, which a reader can prevent.
        """
        self._must_commit = bool(self._depth)
        if self._lockout:
            raise self._lockout

    def require_written(self, what: str) -> None:
        self.require_unlocked()
        if self.trouble:
            raise TaskfenceError(f"{what}: {self.trouble}.", "Mend that, then try again.")

    def _read(self, decode: Callable[[Rows], T], query: str, values: Iterable[object]) -> T:
        stored = list(map(_stored, values))

        def decoded(connection: sqlite3.Connection) -> T:
            rows = self._execute(connection, query, stored)
            try:
                return decode(_with_texts(rows))
            except (AttributeError, TypeError, ValueError) as error:
                raise Damaged("a row of it is damaged") from error

        return self._despite_trouble(decoded)

    def _run(self, statement: str, values: list[object]) -> None:
        self._despite_trouble(lambda connection: self._execute(connection, statement, values))

    def _despite_trouble(self, step: Callable[[sqlite3.Connection], T]) -> T:
        for _ in range(_MOST_RECOVERIES):
            try:
                return step(self._connection or self._open())
            except (sqlite3.DatabaseError, Damaged, UnicodeDecodeError) as error:
                self._recover_from(error)
        return step(self._connection or self._open())

    def _execute(
        self, connection: sqlite3.Connection, statement: str, values: list[object]
    ) -> list[tuple[Any, ...]]:
        """Waits for the lock, but not for a holder that is stopped."""
        deadline = time.monotonic() + self._patience
        while True:
            try:
                return connection.execute(statement, values).fetchall()
            except sqlite3.OperationalError as error:
                if code_of(error) != sqlite3.SQLITE_BUSY:
                    raise
                from taskfence.store.record import holders

                former, self._holder = self._holder, holders.holder_of(self.path)
                is_stuck = self._holder == former and holders.is_stopped(former)
                if is_stuck or time.monotonic() > deadline:
                    raise

    def _recover_from(self, error: Exception) -> None:
        from taskfence.store.record import holders, recovery

        is_damage = recovery.is_damage(error, self._connection)
        if not (is_damage or (recovery.is_obstacle(error) and not self.trouble)):
            raise error
        self._close()
        self.transactions += 1
        if self.trouble:
            self.is_unread = True
        elif self._inode not in (0, storage.inode_of(self.path)):
            self.was_begun_again = True  # It was deleted or set aside while it was open here.
        elif recovery.set_aside(self.path, self._inode if is_damage else 0):
            # If it is still the same file, only a stray one beside it was set aside.
            self.was_begun_again |= self._inode != storage.inode_of(self.path)
        elif code_of(error) == sqlite3.SQLITE_BUSY:
            self._lockout = holders.locked(self.path, self._holder)
            self.trouble = self._lockout.cause.removesuffix(".")
        else:
            self.trouble = f"cannot write {self.path} ({error})"

    def _open(self) -> sqlite3.Connection:
        """A transaction that the former connection left unfinished goes on in this one."""
        connection = self._open_a_copy() if self.trouble else self._open_the_file()
        try:
            for setting in _SETTINGS:
                self._execute(connection, f"PRAGMA {setting}", [])
            if self._execute(connection, "PRAGMA user_version", []) != [(VERSION,)]:
                self._begin_anew(connection)
            self._follow_a_move(connection)
            if not (self.trouble or os.path.exists(self.checkout.local(f"{BEGUN}{os.getuid()}"))):
                from taskfence.store.record import upgrade

                upgrade.finish(self.checkout)
            if self._depth:
                self._execute(connection, _BEGIN, [])
            for statement, values in self._uncommitted:
                connection.execute(statement, values)
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        return connection

    def _open_the_file(self) -> sqlite3.Connection:
        if not os.path.lexists(self.path):
            from taskfence.store.record import access

            access.create(self.path)
        self._inode = storage.inode_of(self.path)
        return connect(self.path)

    def _open_a_copy(self) -> sqlite3.Connection:
        from taskfence.store.record import recovery

        copy = None if self.is_unread else recovery.copy_in_memory(self.path)
        self.is_unread = copy is None
        return copy or connect(":memory:")

    def _begin_anew(self, connection: sqlite3.Connection) -> None:
        from taskfence.store.record import schema, upgrade

        def run(statement: str, *values: object) -> None:
            self._execute(connection, statement, list(map(_stored, values)))

        run(_BEGIN)
        [(version,)] = connection.execute("PRAGMA user_version").fetchall()
        if version not in (0, VERSION):
            raise Damaged("another version of taskfence wrote it")
        if not version:  # Else another process has just done it.
            schema.create(run, VERSION)
            upgrade.carry_over(self.checkout, run, is_a_copy=bool(self.trouble))
        run("COMMIT")

    def _follow_a_move(self, connection: sqlite3.Connection) -> None:
        def run(statement: str, *values: object) -> Rows:
            return _with_texts(self._execute(connection, statement, list(map(_stored, values))))

        place, git_dir = run("SELECT git_dir FROM place"), self.checkout.common_dir
        if place != [(git_dir,)] and place != [(real := os.path.realpath(git_dir),)]:
            from taskfence.store.record import moving

            run(_BEGIN)
            moving.settle_at(real, run)
            run("COMMIT")

    def _close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None


def _columns(kind: type[Row]) -> str:
    return ",".join(kind.__match_args__)


def _stored(value: object) -> object:
    """A path need not be valid UTF-8, which SQLite's text must be. So all but ASCII is a blob."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-8", "surrogatepass")
    if isinstance(value, (list, tuple, dict, Value)):
        return quick_json.dumps(value, Value.fields)
    return value


def _with_texts(rows: Rows) -> Rows:
    if bytes not in set(map(type, chain.from_iterable(rows))):
        return rows
    return [tuple(_text(each) if type(each) is bytes else each for each in row) for row in rows]


def _text(blob: bytes) -> str:
    return blob.decode("utf-8", "surrogatepass")
