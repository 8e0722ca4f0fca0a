"""Bringing the snapshot up to date, with no more work than the change calls for."""

from __future__ import annotations

import os

from taskfence.core import layout
from taskfence.errors import TaskfenceError
from taskfence.store.cache.board import PROGRAM, CachedBoard, is_current, stored_table
from taskfence.store.cache.table import Damaged, pack
from taskfence.store.sources import Sources
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from taskfence.git.checkout import Checkout


def refresh(checkout: Checkout) -> CachedBoard | None:
    if not _shows_signs_of_taskfence(checkout):
        # Leave no file in a stranger's repository, and do not make its faults ours.
        try:
            if not Sources(checkout).has_project:
                return None
        except TaskfenceError:
            return None
    with storage.Lock(checkout.local("snapshot.lock")):
        header, look_up = _refreshed(checkout)
    return CachedBoard(checkout, header, look_up) if header else None


def rebuild_damaged(checkout: Checkout) -> Callable[[str], Any]:
    with storage.Lock(checkout.local("snapshot.lock")):
        return _compile(checkout, Sources(checkout))[1]


def _refreshed(checkout: Checkout) -> tuple[dict[str, Any], Callable[[str], Any]]:
    table = stored_table(checkout)
    if table and is_current(table):  # Whoever held the lock has done the work.
        return table.header, table.get
    sources = Sources(checkout)
    if not sources.has_project:
        return {}, lambda _key: None
    if table and sources.contracts_tree:
        header = _header(checkout, sources, table.header["reads_history"])
        if header["inputs"] == table.header["inputs"]:
            try:
                storage.publish(checkout.local("snapshot"), table.with_header(header))
                return header, table.get
            except Damaged:
                pass
    return _compile(checkout, sources)


def _compile(checkout: Checkout, sources: Sources) -> tuple[dict[str, Any], Callable[[str], Any]]:
    from taskfence.store.state import State

    state = State(checkout, sources)
    header = _header(checkout, sources, state.reads_history)
    storage.publish(checkout.local("snapshot"), pack(header, state.table))
    return header, state.table.get


def _header(checkout: Checkout, sources: Sources, reads_history: bool) -> dict[str, Any]:
    history = sources.trunk if reads_history else ""
    return {
        "for": (PROGRAM, checkout.common_dir),
        "witnesses": sources.witnesses,
        "inputs": (
            sources.contracts_tree,
            sources.ledger,
            sources.clone,
            sources.fold_case,
            history,
        ),
        "reads_history": reads_history,
        "branch": sources.branch,
        "trunk": sources.trunk,
        "trunk_tips": sources.trunk_tips,
    }


def _shows_signs_of_taskfence(checkout: Checkout) -> bool:
    return (
        os.path.exists(f"{checkout.root}/{layout.FOLDER}")
        or os.path.exists(checkout.local(""))
        or b"[taskfence]" in (storage.read(f"{checkout.common_dir}/config") or b"")
    )
