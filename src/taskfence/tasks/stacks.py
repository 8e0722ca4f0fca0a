"""A task that is started on another's branch, and goes into the integration branch after it."""

from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons import Reason
from taskfence.core.reasons.deliveries import MustWait
from taskfence.core.records import Stack, TaskRecord
from taskfence.core.tasks import Task, goes_after, stack_below
from taskfence.errors import Refused, TaskfenceError, refused
from taskfence.git import history, objects, refs
from taskfence.git.checkout import Checkout
from taskfence.guards.git.task_commits import Foundation, task_of_branch
from taskfence.store.state import State
from taskfence.store.transactions import Draft, remote_of
from taskfence.tasks import branches, record_changes


def resolve_start(state: State, task: Task, revision: str) -> tuple[str, Stack | None]:
    """The commit that `start --from` names, and the stack if that is another task's branch."""
    if not revision:
        return "", None
    git = state.git
    ref = refs.full_name(git, revision) if objects.commit_id(git, revision) else ""
    below = task_of_branch(state, objects.branch_name(ref) if ref else revision)
    if below is None or below.id == task.id or below.ended:
        return objects.require_commit(git, revision), None
    if _comes_after(state, below, task):
        raise TaskfenceError(
            f"task {below.id} comes after {task.id}, so {task.id} cannot be stacked on it.",
            Hint("To start from the integration branch", taskfence("start", task.id)),
        )
    if remote := remote_of(state):
        remote.fetch(f"refs/heads/{below.branch}")
    newest = "" if ref.startswith(refs.REMOTES) else branches.tip_of(state, below)
    commit = newest or objects.require_commit(git, revision)
    return commit, Stack(task=below.id, commit=commit)


def as_stacked(task: Task, stack: Stack | None) -> Task:
    """The task as it will be once `stack` is recorded."""
    return task.replace(record=task.record | {"stack": stack}) if stack else task


def as_built(state: State, stack: Stack | None, worktree: Checkout) -> Stack | None:
    """A branch that existed before is stacked only if it is built on the other's commits."""
    if stack is None:
        return None
    shared = objects.merge_base(worktree.git, "HEAD", stack["commit"])
    if shared != stack["commit"] and objects.is_ancestor(state.git, shared, state.trunk):
        return None
    return Stack(task=stack["task"], commit=shared)


def record_stack(draft: Draft, task: Task, stack: Stack | None, by: str) -> None:
    if stack and task.record.get("stack") != stack:
        record_changes.record_of(draft, task)["stack"] = stack
        draft.record("stack", by, task.id, on=stack["task"], commit=stack["commit"])


def describe(state: State, task: Task, stack: Stack | None) -> list[str]:
    if stack is None:
        return []
    below = state.tasks[stack["task"]]
    notes = [f"It is stacked on {below.id}: judged on its own commits, and integrated after it."]
    if not state.project.remote and below.id not in task.terms.depends_on and below.terms.owner:
        notes.append(f"CI lacks the ledger, so aim a pull request at {below.branch}.")
    return notes


def keep_up(state: State, task: Task, record: TaskRecord, tip: str) -> None:
    """Records the last commit taken from the task below, for clones that lack its branch."""
    if commits := Foundation(state, task, tip).by_task.get(task.stacked_on):
        record["stack"] = Stack(task=task.stacked_on, commit=commits[0])


def in_order(state: State, tasks: list[Task]) -> list[Task]:
    """As given, except that each comes after those that it is built on."""
    unplaced = {task.id for task in tasks}
    ordered = []

    def place(task: Task) -> None:
        if task.id in unplaced:
            unplaced.remove(task.id)
            for below in goes_after(state.tasks, task):
                place(below)
            ordered.append(task)

    for task in tasks:
        place(task)
    return ordered


def order_refusal(state: State, task: Task, together: list[Task]) -> Refused | None:
    """Why the task cannot go in yet, along with the others."""
    if not goes_after(state.tasks, task):
        return None
    foundation = Foundation(state, task, branches.delivered_tip(state, task))
    stacked = {each.id for each in stack_below(state.tasks, task) if each.holds}
    given = [each.id for each in together]
    for below in goes_after(state.tasks, task):
        is_needed = below.id in foundation.by_task or below.id in stacked
        if is_needed and below.id not in given and not _is_in(state, below):
            return _goes_first(state, task, below, given, foundation)
    return None


def ready_to_merge(state: State, task: Task, commit: str) -> str:
    """Stands in for `commit` in a merge that brings only the task's own commits."""
    foundation = Foundation(state, task, task.record["package"]["tip"])
    return history.as_if_merged(state.git, commit, foundation.commits)


def _comes_after(state: State, later: Task, earlier: Task) -> bool:
    seen: set[str] = set()
    waiting = [later]
    while waiting:
        fresh = [each for each in goes_after(state.tasks, waiting.pop()) if each.id not in seen]
        seen.update(each.id for each in fresh)
        waiting += fresh
    return earlier.id in seen


def _is_in(state: State, task: Task) -> bool:
    return branches.trunk_contains(state, task) or branches.was_merged_by_hand(state, task)


def _unstack(state: State, task: Task, commit: str) -> Hint:
    rebase = ("rebase", "--onto", state.sources.branch, commit[:12], task.branch)
    return Hint(
        f"To go on without that work, {task.owner} runs",
        (*branches.git_in_worktree(state, task), *rebase),
        taskfence("deliver", task.id),
    )


def _goes_first(
    state: State, task: Task, below: Task, given: list[str], foundation: Foundation
) -> Refused:
    text = f"task {task.id} is stacked on {below.id}, which is {below.state} and must go in first."
    details = {"task": task.id, "missing": [below.id]}
    if below.holds:
        both = Hint(f"Once {below.id} is delivered", taskfence("integrate", below.id, *given))
        return refused(MustWait("missing_prerequisite", text, "blocked", details), both)
    unstack = _unstack(state, task, foundation.by_task[below.id][0])
    return refused(Reason("missing_prerequisite", text, "blocked", details), unstack)
