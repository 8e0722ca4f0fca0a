"""`run`: a command in a task's worktree, as the task's owner."""

import os
import signal
from collections.abc import Sequence
from typing import NoReturn

from taskfence.core.hints import Hint
from taskfence.core.reasons import Reason
from taskfence.errors import TaskfenceError, refused
from taskfence.git import worktrees
from taskfence.git.checkout import Checkout
from taskfence.shell.starting import Start
from taskfence.store.state import State
from taskfence.system.paths import has_program
from taskfence.tasks import running
from taskfence.tasks.context import Context
from taskfence.tasks.task_worktrees import find_and_repair

# The folder and the command reach the shell as arguments, never as its syntax.
_ENTER_AND_EXEC = ("/bin/sh", "-c", 'cd -P "$1" && shift && exec "$@"', "taskfence")


def run(context: Context, task_id: str, argv: Sequence[str], confine: bool) -> NoReturn:
    """Becomes the command, so that streams, signals and the exit code need no go-between."""
    state = State(context.checkout).sound()
    task = state.task(task_id)
    context.require(state, task, "run")
    worktree, repairs = find_and_repair(state, task, context.checkout)
    if worktree is None:
        reason = Reason("no_worktree", f"task {task.id} has no worktree on this machine.")
        raise refused(reason, Hint("To make one", context.own_argv("start", task.id)))
    for repair in repairs:
        context.progress(repair)
    start = running.start_of(argv, worktree.root)
    _require_program(worktree, start)
    runner = running.for_owner(state, worktree, task.owner, context.progress, confine)
    context.guarded.conversations.beat(task.owner)
    runner.env.update(worktrees.Usage(worktree, worktree.name).mark_for_process())
    runner.env.update(start.variables)
    _become(start.argv, runner)


def _require_program(worktree: Checkout, start: Start) -> None:
    if not has_program(worktree.root, program := start.argv[0], os.environ | start.variables):
        raise TaskfenceError(
            f"cannot run {program}: there is no such program, or it is not executable.",
            f"Check its name, and your PATH. A relative path starts at {worktree.root}.",
        )


def _become(argv: Sequence[str], runner: running.Runner) -> NoReturn:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    # Some shells drop the variables whose names they could not use, such as `INPUT_DRY-RUN`.
    env = runner.env
    unusual = [f"{name}={value}" for name, value in env.items() if not name.isidentifier()]
    if unusual and "=" not in argv[0]:  # `env` would take it for one more, and print them all.
        argv = ["/usr/bin/env", "--", *unusual, *argv]
    words = [*runner.wrapper, *_ENTER_AND_EXEC, runner.folder, *argv]
    os.execve(words[0], words, env)
