"""Git's own lock files. They name no process, so only a person or an agent removes one."""

import os
import time
from collections.abc import Collection

from taskfence.core.hints import Hint
from taskfence.core.layout import is_inside
from taskfence.errors import TaskfenceError
from taskfence.git.checkout import Checkout
from taskfence.system import processes

_PATIENCE = 2.0
# How old an abandoned lock is at least, where processes can be seen and where they cannot.
_SECONDS_SEEN, _SECONDS_UNSEEN = 5, 600
_HOLD_NO_LOCK = {b"cat-file", b"credential-cache--daemon", b"fsmonitor--daemon"}


def is_abandoned(checkout: Checkout, lock: str) -> bool:
    """Git closes a lock's file while an editor or a hook runs, so any git there may hold it."""
    running = processes.all_running()
    roots = [checkout.main_root, *(each.root for each in checkout.linked_worktrees())]
    for argv, folder, files in running:
        is_git = os.path.basename(argv[0]) == b"git" and _HOLD_NO_LOCK.isdisjoint(argv)
        if lock in files or (is_git and any(is_inside(folder, root) for root in roots)):
            return False
    least_age = _SECONDS_SEEN if running else _SECONDS_UNSEEN
    return not os.path.exists(lock) or time.time() - os.path.getmtime(lock) > least_age


def require_absent(locks: Collection[str]) -> None:
    deadline = time.monotonic() + _PATIENCE
    while present := [lock for lock in locks if os.path.exists(lock)]:
        if time.monotonic() > deadline:
            raise TaskfenceError(
                f"git's lock file {present[0]} is in the way; a killed process may have left it.",
                Hint("If no git command is running, remove it and try again", ["rm", *present]),
            )
        time.sleep(0.02)
