"""After a push has passed the guard: telling other clones, and CI, which task's branch it is."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from taskfence.core.actor import Actor
from taskfence.core.hints import Hint, with_hints
from taskfence.core.records import Pushed
from taskfence.core.tasks import BRANCH_PREFIX, TASK_TRAILER, Task
from taskfence.errors import TaskfenceError
from taskfence.git import objects
from taskfence.guards.git.ranges import Branch
from taskfence.guards.git.task_commits import follow_rename, task_of_branch
from taskfence.store.state import State
from taskfence.store.transactions import Draft, transact


class Push(NamedTuple):
    """The local branch `source` goes to `branch`, which the remote lacks if `is_new`."""

    source: str
    branch: str
    tip: str
    is_new: bool


def announce(state: State, pushes: Sequence[Push]) -> list[str]:
    """Returns what the pusher should be told. A push never fails for want of its record."""
    found = [(task, push) for push in pushes if (task := _task_of(state, push))]
    if not state.project.remote:
        return [_how_to_name(task, push) for task, push in found if _is_unknown(state, task, push)]

    def decide(draft: Draft) -> None:
        for task, push in found:
            pushed = Pushed(branch=push.branch, tip=push.tip)
            record = draft.state.records["tasks"].setdefault(task.id, {})
            record |= {"pushed": pushed, "at": time.time()}
            if task.branch != state.tasks[task.id].branch:
                record["branch"] = task.branch
            draft.record("push", task.owner, task.id, **pushed)

    found = [(task, push) for task, push in found if _is_news(task, push)]
    try:
        if found:
            transact(state.checkout, decide)
    except TaskfenceError as error:
        return [f"the ledger does not record this push: {error.cause}"]
    return []


def _task_of(state: State, push: Push) -> Task | None:
    """A branch that others may share does not become a task's because its work went there."""
    task = task_of_branch(state, push.branch)
    if task is None and push.is_new and push.source:
        task = task_of_branch(state, push.source) or _task_of_worktree(state, push.source)
    has_work = not objects.is_ancestor(state.git, push.tip, state.trunk)
    return follow_rename(state, task) if task and task.holds and has_work else None


def _task_of_worktree(state: State, branch: str) -> Task | None:
    host = state.board.worktree_holder(state.checkout.name)
    return state.tasks[host.task] if host and objects.current_branch(state.git) == branch else None


def _is_news(task: Task, push: Push) -> bool:
    return task.record.get("pushed") != Pushed(branch=push.branch, tip=push.tip)


def _is_unknown(state: State, task: Task, push: Push) -> bool:
    """Whether a clone that has only the contracts would take the work for a stranger's."""
    if not task.terms.owner or push.branch == BRANCH_PREFIX + task.id:
        return False
    judgement = Branch(state, state.trunk, push.tip).judge_without_a_name(Actor(""))
    return bool(judgement.violations)


def _how_to_name(task: Task, push: Push) -> str:
    trailer = f"{TASK_TRAILER}: {task.id}"
    commit = ("git", "commit", "--allow-empty", "--only", "-m", "Name the task", "-m", trailer)
    return with_hints(
        f"CI has no ledger, and cannot tell that {push.branch} is the branch of task {task.id}.",
        [Hint("To say so in the branch, before pushing again", commit)],
    )
