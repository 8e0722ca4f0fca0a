"""`run`: a command in a task's worktree, as the task's owner."""

import os
import signal
from collections.abc import Sequence
from typing import NoReturn

from taskfence.core.errors import Refused, TaskfenceError
from taskfence.core.tasks import Task
from taskfence.core.text import command, step
from taskfence.guards.identity import OVERRIDE_VARIABLE, OWNER_VARIABLE
from taskfence.repo import presence, worktrees
from taskfence.repo.checkout import Checkout
from taskfence.repo.git import clean_environment
from taskfence.repo.state import State
from taskfence.workflows.context import Context, require_held
from taskfence.workflows.worktree_repair import find


def run(context: Context, task_id: str, argv: Sequence[str]) -> NoReturn:
    """Becomes the command, so that streams, signals and the exit code need no go-between."""
    state = State(context.checkout).sound()
    task = state.task(task_id)
    require_held(task)
    if context.actor.name or context.actor.is_agent:  # A person with no name is only launching.
        context.require_owner(task, "run commands for it")
    worktree = require_worktree(state, task)
    with worktrees.use_lock(worktree, worktree.name, shared=True) as lock:
        if lock.held:  # The command inherits the lock, which ends when it does.
            os.set_inheritable(lock.descriptor, True)
        presence.beat(worktree, task.owner)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        try:
            os.chdir(worktree.root)
            os.execvpe(argv[0], list(argv), environment_for(worktree, task.owner))
        except OSError as error:
            raise TaskfenceError(
                f"cannot run {argv[0]}: {error.strerror}.", "Check its name, and your PATH."
            ) from None


def require_worktree(state: State, task: Task) -> Checkout:
    if worktree := find(state, task)[0]:
        return worktree
    make = step("To make one", command("taskfence", "start", task.id))
    raise Refused(f"task {task.id} has no worktree on this machine.\n{make}", "no_worktree")


def environment_for(worktree: Checkout, owner: str) -> dict[str, str]:
    env = clean_environment() | {OWNER_VARIABLE: owner, "PWD": worktree.root}
    env.pop(OVERRIDE_VARIABLE, None)
    return env
