"""Naming the process that keeps the record locked."""

import os

from taskfence.core.hints import Hint
from taskfence.core.text import cut_short
from taskfence.errors import TaskfenceError
from taskfence.system import running


def locked(record: str) -> TaskfenceError:
    """A process that only waits has the file open too, so one that is stopped is named first."""
    others = (each for each in running.everything() if each.pid != os.getpid())
    users = [each for each in others if record in each.open_files]
    holder = max(users, key=lambda each: (each.is_stopped, -each.started), default=None)
    if holder is None:
        return TaskfenceError(
            f"{record} is locked by a process that cannot be seen from here.",
            "Try again. If it stays locked, look for a stopped taskfence in other containers.",
        )
    name = f'process {holder.pid} ("{cut_short(" ".join(holder.argv), 60)}")'
    if not holder.is_stopped:
        return TaskfenceError(f"{record} is locked by {name}.", "Try again in a moment.")
    return TaskfenceError(
        f"{record} is locked by {name}, which is stopped.",
        Hint("To let it finish, and then try again", ["kill", "-CONT", str(holder.pid)]),
    )
