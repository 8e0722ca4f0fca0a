"""What is left for somebody to do when tasks have ended."""

from collections.abc import Iterator

from taskfence.core.contracts import contract_version
from taskfence.core.tasks import Task
from taskfence.core.text import listed, step
from taskfence.repo.state import State
from taskfence.workflows.context import Context
from taskfence.workflows.tasks.patches import is_applicable
from taskfence.workflows.tasks.requests import withdraw_command


def loose_ends(
    context: Context, state: State, tasks: list[Task], superseded: list[str]
) -> Iterator[str]:
    if superseded:
        yield f"Superseded, with their worktrees kept: {listed(superseded)}."
    if assigned := [name for name in superseded if state.tasks[name].terms.owner]:
        files = listed([state.contracts.paths[name] for name in assigned])
        yield f"Clones without the ledger see a claim until `owner` is gone from {files}."
    if unchecked := [task for task in tasks if _was_checked_under_other_terms(state, task)]:
        yield step(
            "The contract changed after delivery. To run the checks that it now names",
            *(context.own_command("deliver", task.id) for task in unchecked),
        )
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
            *(context.own_command("finish", task) for task in with_worktree),
        )


def _was_checked_under_other_terms(state: State, task: Task) -> bool:
    package, version = task.record.get("package"), contract_version(state.project, task.terms)
    return package is not None and package["contract_version"] != version
