"""When each Unix user's saves are to be pruned: hourly, and sooner if they grow fast."""

from __future__ import annotations

import os
import time

from taskfence.store.saves.copies import MOST_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.store.record.database import Record

_EVERY = 3600
_MOST_GROWTH = MOST_BYTES // 8


def note_saved(record: Record, size: int) -> None:
    growing = "ON CONFLICT (user) DO UPDATE SET bytes_saved = bytes_saved + ?3"
    statement = f"INSERT INTO prunings VALUES (?1, ?2, ?3) {growing}"
    record.write(statement, os.getuid(), time.time(), size)


def is_due(record: Record) -> bool:
    """True for the first to ask, who must then prune."""
    user, now = os.getuid(), time.time()
    if not (found := record.read("SELECT at, bytes_saved FROM prunings WHERE user = ?", user)):
        note_saved(record, 0)
        return False
    [(last, growth)] = found
    if now - last <= _EVERY and growth <= _MOST_GROWTH:
        return False
    with record:
        if is_first := record.column("SELECT at FROM prunings WHERE user = ?", user) == [last]:
            record.write("REPLACE INTO prunings VALUES (?, ?, 0)", user, now)
    return is_first
