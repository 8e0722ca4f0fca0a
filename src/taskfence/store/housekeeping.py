"""Keeping this clone's record, saves and local files within their bounds. Hooks do it."""

from __future__ import annotations

import os
import time

from taskfence.store import lulls, marks
from taskfence.store.saves.copies import PRUNED
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.board import Board
    from taskfence.store.record.database import Record

_CONVERSATIONS_KEPT_FOR = 30 * 86400
_CALLS_KEPT_FOR = 6 * 3600
_MOST_EVENTS = 20_000  # Of refusals, and as many of decisions.
_PAGES_WORTH_FREEING = 256
_LEFTOVERS = ("pathspecs", "sources", lulls.FOLDER)


def run(record: Record, board: Board) -> None:
    from taskfence.store.saves import pruning

    checkout = record.checkout
    oldest = time.time() - max(_CONVERSATIONS_KEPT_FOR, board.stale_after)
    _prune_record(record, oldest, time.time() - board.keep_saves)
    _shrink(record)
    marked = (f"{marks.FOLDER}/{name}" for name in storage.names_in(checkout.local(marks.FOLDER)))
    for folder in map(checkout.local, (*_LEFTOVERS, *marked)):
        _remove_older(folder, storage.names_in(folder), oldest)
        storage.remove_folder(folder)
    names = storage.names_in(top := checkout.local(""))
    left_by_a_kill = [
        n for n in names if n.endswith((".tmp", ".damaged")) or n.startswith("index-")
    ]
    _remove_older(top, left_by_a_kill, oldest)
    _note_unsaved(record, pruning.prune(checkout, board.keep_saves))


def _prune_record(record: Record, oldest_conversation: float, oldest_change: float) -> None:
    from taskfence.store.record.conversations import FORCED
    from taskfence.store.record.files import CLEAN

    forgotten = "conversation != '' AND conversation NOT IN (SELECT id FROM conversations)"
    with record:
        write = record.write
        write("DELETE FROM conversations WHERE max(last_seen, bound_at) < ?", oldest_conversation)
        write("DELETE FROM calls WHERE began < ?", time.time() - _CALLS_KEPT_FOR)
        write("DELETE FROM announcements WHERE call NOT IN (SELECT id FROM calls)")
        write(f"DELETE FROM shares WHERE {forgotten}")
        write(f"DELETE FROM notices WHERE {forgotten} OR at < ?", oldest_change)
        write("DELETE FROM beats WHERE at < ?", oldest_conversation)
        write(f"DELETE FROM memory WHERE {forgotten}")
        write("DELETE FROM memory WHERE at < ? AND kind != ?", oldest_conversation, FORCED)
        write("DELETE FROM changes WHERE at < ?", oldest_change)
        write("DELETE FROM losses WHERE at < ?", oldest_change)
        # A file that is clean, or gone, and that nobody has a part in, need not be known.
        unshared = "path NOT IN (SELECT path FROM shares UNION SELECT path FROM announcements)"
        write(f"DELETE FROM files WHERE status = ? AND NOT is_flagged AND {unshared}", CLEAN)
        for root in record.column("SELECT root FROM files UNION SELECT root FROM ignored"):
            if not os.path.isdir(root):
                write("DELETE FROM ignored WHERE root = ?", root)
                write(f"DELETE FROM files WHERE root = ? AND {unshared}", root)
        for is_decision in (False, True):
            latest = "SELECT rowid FROM events WHERE is_decision = ? ORDER BY rowid DESC LIMIT ?"
            statement = f"DELETE FROM events WHERE is_decision = ? AND rowid NOT IN ({latest})"
            write(statement, is_decision, is_decision, _MOST_EVENTS)


def _note_unsaved(record: Record, paths: list[str]) -> None:
    """So that a script which destroys one of these is told that there is no copy."""
    from taskfence.store.record.files import UNCOMMITTED

    with record:
        for path in paths:
            statement = "UPDATE files SET unsaved = ? WHERE path = ? AND status = ?"
            record.write(statement, PRUNED, path, UNCOMMITTED)


def _shrink(record: Record) -> None:
    """SQLite keeps the room that deleted rows took, and so does its journal."""
    [free], [pages] = (record.column(f"PRAGMA {each}_count") for each in ("freelist", "page"))
    if free > max(pages // 2, _PAGES_WORTH_FREEING):
        record.read("PRAGMA journal_size_limit = 0")
        record.read("VACUUM")


def _remove_older(folder: str, names: list[str], oldest: float) -> None:
    for name in names:
        if storage.changed_at(f"{folder}/{name}") / 1e9 < oldest:
            storage.remove(f"{folder}/{name}")
