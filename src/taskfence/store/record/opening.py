"""What the record and its recovery share: its version, and how its file is opened."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
else:
    import _sqlite3 as sqlite3

# With a user's id, an empty file that says that there has been a record, and that this user has
# cleared away what came before it.
BEGUN = "begun-"
VERSION = 3
# SQLite tries less often the longer it waits, which would let newcomers starve a process.
_ONE_WAIT = 0.1


def connect(path: str) -> sqlite3.Connection:
    return sqlite3.connect(path, _ONE_WAIT, isolation_level=None, check_same_thread=False)


def code_of(error: Exception) -> int:
    """SQLite's primary result code, or 0 for an error that is not SQLite's own."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
