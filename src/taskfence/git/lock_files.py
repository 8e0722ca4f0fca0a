"""Git's own lock files. They name no process, so only a person or an agent removes one."""

import os
import time
from collections.abc import Collection

from taskfence.core.hints import Hint
from taskfence.core.layout import is_inside
from taskfence.errors import TaskfenceError
from taskfence.git.checkout import Checkout

_PATIENCE = 2.0
_ABANDONED_AFTER = 5
_HOLD_NO_LOCK = {"cat-file", "credential-cache--daemon", "fsmonitor--daemon"}


def is_abandoned(checkout: Checkout, lock: str) -> bool:
    """Git closes a lock's file while an editor or a hook runs, so any git there may hold it."""
    from taskfence.system import running  # Slow to load, and seldom needed.

    roots = [checkout.main_root, *(each.root for each in checkout.linked_worktrees())]
    for process in running.everything(running.OPEN_FILES):
        is_git = os.path.basename(process.argv[0]) == "git"
        may_lock = is_git and _HOLD_NO_LOCK.isdisjoint(process.argv)
        is_here = any(is_inside(process.folder, root) for root in roots)
        if lock in process.open_files or (may_lock and is_here):
            return False
    return not os.path.exists(lock) or time.time() - os.path.getmtime(lock) > _ABANDONED_AFTER


def require_ref_unlocked(checkout: Checkout, ref: str) -> None:
    require_absent([f"{checkout.common_dir}/{ref}.lock"])


def require_ref_movable(checkout: Checkout, ref: str) -> None:
    """As `require_ref_unlocked`, and also the one lock that all refs share with reftable."""
    names = (f"{ref}.lock", "reftable/tables.list.lock")
    require_absent([f"{checkout.common_dir}/{name}" for name in names])


def require_config_unlocked(checkout: Checkout) -> None:
    require_absent([f"{checkout.common_dir}/config.lock"])


def require_absent(locks: Collection[str]) -> None:
    deadline = time.monotonic() + _PATIENCE
    while present := [lock for lock in locks if os.path.exists(lock)]:
        if time.monotonic() > deadline:
            raise TaskfenceError(
                f"git's lock file {present[0]} is in the way; a killed process may have left it.",
                Hint("If no git command is running, remove it and try again", ["rm", *present]),
            )
        time.sleep(0.02)
