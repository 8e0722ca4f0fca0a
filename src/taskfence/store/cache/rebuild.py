"""Bringing the cache up to date, with no more work than the change calls for."""

from __future__ import annotations

import os

from taskfence.core import layout
from taskfence.errors import TaskfenceError
from taskfence.store.sources import Sources
from taskfence.store.table import Damaged, made_for, pack, store_table, stored_table
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from taskfence.git.checkout import Checkout

    # A table's header, and the way to look up its keys. Without a project the header is empty.
    Compiled = tuple[dict[str, Any], Callable[[str], Any]]

_NO_PROJECT: Compiled = {}, lambda _key: None


def refresh(checkout: Checkout) -> Compiled:
    if not _shows_signs_of_taskfence(checkout):
        # Leave no file in a stranger's repository, and do not make its faults ours.
        try:
            if not Sources(checkout).has_project:
                return _NO_PROJECT
        except TaskfenceError:
            return _NO_PROJECT
    with storage.Lock(checkout.local("snapshot.lock")):
        return _refreshed(checkout)


def rebuild(checkout: Checkout) -> Callable[[str], Any]:
    with storage.Lock(checkout.local("snapshot.lock")):
        return _compile(checkout, Sources(checkout))[1]


def _refreshed(checkout: Checkout) -> Compiled:
    table = stored_table(checkout)
    if table and table.is_current():  # Whoever held the lock has done the work.
        return table.header, table.get
    if table is None:  # As after a move, since a table is made for one place.
        from taskfence.git.moved import reconnect_worktrees

        reconnect_worktrees(checkout.common_dir)
    sources = Sources(checkout)
    if not sources.has_project:
        return _NO_PROJECT
    sources.remember()
    if table and sources.contracts_tree:
        header = _header(checkout, sources, table.header["reads_history"])
        if header["inputs"] == table.header["inputs"]:
            try:
                store_table(checkout, table.with_header(header))
                return header, table.get
            except Damaged:
                pass
    return _compile(checkout, sources)


def _compile(checkout: Checkout, sources: Sources) -> Compiled:
    from taskfence.git import merge_driver
    from taskfence.store import spare_contracts
    from taskfence.store.state import State

    state = State(checkout, sources)
    header = _header(checkout, sources, state.reads_history)
    table = state.table | state.news()
    store_table(checkout, pack(header, table))
    if sources.contracts_tree:
        spare_contracts.retire(checkout)
    elif not sources.is_spare and not state.contracts.problems:
        spare_contracts.keep(
            checkout, {path: each.data or b"" for path, each in state.files.items()}
        )
    if not state.contracts.problems:
        try:
            driver = sources.config.get(merge_driver.DRIVER_KEY, "")
            merge_driver.follow(checkout, state.project, driver)
        except TaskfenceError:  # A config that is locked or read-only must not stop a verdict.
            pass
    return header, table.get


def _header(checkout: Checkout, sources: Sources, reads_history: bool) -> dict[str, Any]:
    return {
        "for": made_for(checkout),
        "witnesses": sources.witnesses,
        "inputs": sources.inputs(reads_history),
        "reads_history": reads_history,
        "ledger": sources.ledger,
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
