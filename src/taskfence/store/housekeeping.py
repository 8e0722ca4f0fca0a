"""Keeping this clone's local files within their bounds. There is no daemon, so hooks do it."""

from __future__ import annotations

import os
import time

from taskfence.store.conversations import marks, records, work
from taskfence.store.saves.copies import MOST_BYTES
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.board import Board
    from taskfence.git.checkout import Checkout

_EVERY = 3600
_RECORDS_KEPT_FOR = 30 * 86400
_LEFTOVERS = ("calls", "looks", "pathspecs", "sources")


def run_if_due(checkout: Checkout, board: Board, bytes_saved: int = 0) -> None:
    """Once an hour, and sooner when saves have grown by an eighth of their bound."""
    marker = checkout.local(f"housekeeping-{os.getuid()}")
    last, grown = storage.recall(marker) or (0, 0)
    is_due = last and (time.time() - last > _EVERY or grown + bytes_saved > MOST_BYTES // 8)
    if is_due or not last:
        storage.keep(marker, (time.time(), 0))
    elif bytes_saved:
        storage.keep(marker, (last, grown + bytes_saved))
    if is_due:
        run(checkout, board)


def run(checkout: Checkout, board: Board) -> None:
    from taskfence.store.saves import catalog

    with records.Conversations(checkout, board.stale_after) as conversations:
        live = conversations.live()
        for record in conversations.listed():
            if record not in live and time.time() - record.last_seen >= board.stale_after:
                conversations.edit(record.id).has_ended = True
    oldest = time.time() - max(_RECORDS_KEPT_FOR, board.stale_after)
    kept = {storage.file_name(record.id) for record in conversations.listed()}
    kept |= {work.file_name(path) for record in live for path in record.files}
    tops = ("beats", marks.FOLDER)
    nested = (f"{top}/{name}" for top in tops for name in storage.names_in(checkout.local(top)))
    for folder in (f"conversations.{records.PAST}", work.FOLDER, *_LEFTOVERS, *nested):
        _remove_older(checkout.local(folder), oldest, kept)
    kept.update(storage.names_in(checkout.local(f"conversations.{records.PAST}")))
    _remove_older(checkout.local("conversations"), oldest, kept)
    _remove_older(checkout.local(f"conversations.{records.CURRENT}"), oldest, kept)  # Damaged.
    for name in storage.names_in(checkout.local("")):  # What a kill left half done.
        is_draft = name.endswith(".tmp") or name.startswith("index-")
        if is_draft and storage.changed_at(checkout.local(name)) / 1e9 < oldest:
            storage.remove(checkout.local(name))
    catalog.prune(checkout, board.keep_saves)


def _remove_older(folder: str, oldest: float, kept: set[str]) -> None:
    for name in set(storage.names_in(folder)) - kept:
        if storage.changed_at(f"{folder}/{name}") / 1e9 < oldest:
            storage.remove(f"{folder}/{name}")
    storage.remove_folder(folder)
