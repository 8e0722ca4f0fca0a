"""`release`: giving a task up."""

from taskfence.core.lifecycle import Action
from taskfence.core.tasks import Task
from taskfence.core.text import paragraphs
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger.transactions import Draft, transact
from taskfence.store.state import State
from taskfence.tasks import branches, record_changes
from taskfence.tasks.context import Context


def release(context: Context, task_id: str) -> Outcome:
    def decide(draft: Draft) -> Outcome:
        state, task = draft.state, draft.state.task(task_id)
        action: Action = "reopen" if _may_open_again(state, task) else "release"
        context.require(state, task, action)
        if task.state == "open":
            return Outcome("released", f"Task {task.id} is open already.", {"task": task.id})
        record_changes.apply(draft, task, action)
        draft.record("release", context.name, task.id, **{"from": task.owner})
        worktree = state.worktree_of(task)
        text = paragraphs(
            f"Task {task.id} is open for anyone to claim.",
            f"Its worktree stays as it is: {worktree.root}" if worktree else "",
        )
        return Outcome("released", text, {"task": task.id})

    return transact(context.checkout, decide)


def _may_open_again(state: State, task: Task) -> bool:
    """A superseded or reverted task may, unless `done/` still calls it ended."""
    return task.ended and not (task.in_done or branches.trunk_contains(state, task))
