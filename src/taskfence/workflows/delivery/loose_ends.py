"""What is left for somebody to do when tasks have ended."""

from collections.abc import Iterator

from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, step
from taskfence.repo.state import State
from taskfence.workflows.context import Context
from taskfence.workflows.tasks.requests import is_applicable, withdraw_command


def loose_ends(
    context: Context, state: State, tasks: list[Task], superseded: list[str]
) -> Iterator[str]:
    if superseded:
        yield f"Superseded, with their worktrees kept: {listed(superseded)}."
    ids = {task.id for task in tasks}
    waiting = [
        request
        for request in state.records["requests"].values()
        if request["task"] in ids and not is_applicable(state, request)
    ]
    if waiting:
        paths = listed([request["path"] for request in waiting])
        yield step(
            f"Still requested, and to be changed by hand: {paths}. Once that is done",
            *(withdraw_command(context, request) for request in waiting),
        )
    if with_worktree := [task.id for task in tasks if state.worktree_of(task)]:
        yield step(
            "To remove what is no longer needed",
            *(command("taskfence", "finish", task) for task in with_worktree),
        )
