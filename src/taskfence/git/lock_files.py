"""Git's own lock files. They name no process, so one that outlives its command is only reported."""

import os
import time
from collections.abc import Collection

from taskfence.core.hints import Hint
from taskfence.errors import TaskfenceError

_PATIENCE = 2.0


def require_absent(locks: Collection[str]) -> None:
    deadline = time.monotonic() + _PATIENCE
    while present := [lock for lock in locks if os.path.exists(lock)]:
        if time.monotonic() > deadline:
            raise TaskfenceError(
                f"git's lock file {present[0]} is in the way; a killed process may have left it.",
                Hint("If no git command is running, remove it and try again", ["rm", *present]),
            )
        time.sleep(0.02)
