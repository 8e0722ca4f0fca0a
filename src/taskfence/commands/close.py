"""`close`: ending a task whose work reached the integration branch some other way."""

from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons import Reason
from taskfence.core.records import Integration
from taskfence.core.tasks import Task
from taskfence.core.text import listed, paragraphs
from taskfence.errors import Refused, refused
from taskfence.git import objects
from taskfence.messages.outcome import Outcome
from taskfence.store.state import State
from taskfence.store.transactions import Draft, remote_of, transact
from taskfence.tasks import branches, landings, record_changes
from taskfence.tasks.context import Context
from taskfence.tasks.deliveries import describe_superseded, loose_ends, require_nothing_later


def close(context: Context, task_id: str) -> Outcome:
    def decide(draft: Draft) -> Outcome:
        state, task = draft.state, draft.state.task(task_id)
        data = {"task": task.id, "commit": state.require_trunk(), "superseded": []}
        if task.record.get("state") == "integrated" and branches.trunk_contains(state, task):
            require_nothing_later(context, state, task)
            return Outcome("integrated", f"Task {task.id} is integrated already.", data)
        _require_right(context, state, task)
        if remote := remote_of(state):
            remote.fetch(f"refs/heads/{task.branch}")
        proof = _proof(state, task)
        record_changes.record_of(draft, task).setdefault("base", proof["base"])
        superseded = record_changes.mark_integrated(draft, task, proof)
        draft.record("close", context.name, task.id, commit=state.trunk, superseded=superseded)
        text = paragraphs(
            f"{state.sources.branch} has the work of task {task.id}; its claim has ended.",
            *describe_superseded(state, superseded),
        )
        hints = [
            *landings.left_to_the_integrator(state, [task]),
            *loose_ends(context, state, [task]),
        ]
        return Outcome("integrated", text, data | {"superseded": superseded}, hints)

    return transact(context.checkout, decide)


def _require_right(context: Context, state: State, task: Task) -> None:
    try:
        context.require(state, task, "close")
    except Refused as refusal:
        if task.holds and landings.landed_work(state, task):
            sync = Hint("Its work has landed, so anyone closes it with", taskfence("sync"))
            raise refused(refusal.reason, sync) from None
        raise


def _proof(state: State, task: Task) -> Integration:
    git, trunk = state.git, state.trunk
    work = branches.tip_of(state, task) or branches.delivered_tip(state, task)
    if unmerged := branches.unmerged_work(state, task, [work]):
        raise _not_merged(state, task, unmerged)
    proof = landings.proof(state, task, work)
    has_commits = work and not objects.is_ancestor(git, work, trunk) and proof["base"] != work
    # With no commit of its own to look for, the least proof is that the task's paths have changed.
    if not (has_commits or task.in_done or branches.own_changes(state, task, proof["base"], trunk)):
        raise _not_merged(state, task, [])
    return proof


def _not_merged(state: State, task: Task, commits: list[str]) -> Refused:
    """`commits` is empty for a task that has none of its own to look for."""
    lack = (
        f"lacks the work of {listed(commits, 3)}"
        if commits
        else "shows no work in the task's paths"
    )
    text = f"task {task.id} stays as it is: {state.sources.branch} {lack}."
    again = taskfence("close", task.id)
    return refused(
        Reason("work_not_merged", text, "needs_rework", {"task": task.id}),
        Hint("If it was merged elsewhere, fetch that first", ("git", "fetch"), again),
    )
