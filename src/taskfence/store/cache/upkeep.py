"""Keeping up with the project: the cache, and what else follows its contracts or its folder."""

from __future__ import annotations

import os

from taskfence.core import layout
from taskfence.errors import TaskfenceError
from taskfence.store import standing
from taskfence.store.cache.building import Built, build, restamp
from taskfence.store.sources import Sources
from taskfence.store.table import stored_table
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout

_LOCK = "snapshot.lock"
_PATIENCE = 2.0  # The lock only spares work, and its holder may be stopped.


def refresh(checkout: Checkout) -> Built | None:
    """Catches up with whatever has changed. None if this is no taskfence project."""
    follows = standing.standing_of(checkout)
    if follows == standing.LEFT_ALONE or _is_a_strangers(checkout, follows):
        return None
    if follows == standing.DEFAULTS:
        standing.keep(checkout, follows)
    with storage.Lock(checkout.local(_LOCK), patience=_PATIENCE):
        table = stored_table(checkout)
        if table and table.is_current():  # Whoever held the lock has done the work.
            return Built(table.header, table.get)
        if table is None:  # A table is made for one folder, so the project may have moved.
            from taskfence.git.moved import reconnect_worktrees

            reconnect_worktrees(checkout.common_dir)
        sources = Sources(checkout)
        if not sources.has_project:
            return None
        sources.remember()
        restamped = restamp(checkout, sources, table) if table else None
        return restamped or _follow_contracts(checkout, sources)


def rebuild(checkout: Checkout) -> Built:
    """Makes everything that comes of the contracts again, whatever is stored."""
    with storage.Lock(checkout.local(_LOCK), patience=_PATIENCE):
        (sources := Sources(checkout)).remember()
        return _follow_contracts(checkout, sources)


def _follow_contracts(checkout: Checkout, sources: Sources) -> Built:
    """Three things come of them: the table, their spare copy, and git's merge rules."""
    from taskfence.git import merge_driver
    from taskfence.store import spare_contracts
    from taskfence.store.state import State

    state = State(checkout, sources)
    built = build(state)
    if sources.runs_on_defaults:
        return built
    spare_contracts.follow(state)
    if not state.contracts.problems:
        try:
            driver = sources.config.get(merge_driver.DRIVER_KEY, "")
            merge_driver.follow(checkout, state.project, driver)
        except TaskfenceError:  # A config that is locked or read-only must not stop a verdict.
            pass
    return built


def _is_a_strangers(checkout: Checkout, follows: str) -> bool:
    """A repository with no project gets no file of ours, and its faults are not reported."""
    if os.path.exists(checkout.local("")):
        return False
    if follows == standing.CONTRACTS and (
        os.path.exists(f"{checkout.root}/{layout.FOLDER}")
        or checkout.has_config_section("taskfence")
    ):
        return False
    try:
        return not Sources(checkout).has_project
    except TaskfenceError:
        return True
