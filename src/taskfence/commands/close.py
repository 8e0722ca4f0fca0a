"""`close`: ending a task whose work reached the integration branch some other way."""

from collections.abc import Iterator

from taskfence.core import layout
from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons.deliveries import WorkNotMerged
from taskfence.core.records import Integration
from taskfence.core.tasks import Task
from taskfence.core.text import paragraphs
from taskfence.errors import Refused
from taskfence.git import history, objects
from taskfence.guards.git.task_commits import Foundation
from taskfence.messages.outcome import Outcome
from taskfence.messages.refusals import refused
from taskfence.store.ledger.transactions import Draft, remote_of, transact
from taskfence.store.state import State
from taskfence.tasks import branches, record_changes
from taskfence.tasks.context import Context
from taskfence.tasks.deliveries import describe_superseded, loose_ends
from taskfence.tasks.requests import requested_patches


def close(context: Context, task_id: str) -> Outcome:
    def decide(draft: Draft) -> Outcome:
        state, task = draft.state, draft.state.task(task_id)
        data = {"task": task.id, "commit": state.require_trunk(), "superseded": []}
        if task.record.get("state") == "integrated" and branches.trunk_contains(state, task):
            return Outcome("integrated", f"Task {task.id} is integrated already.", data)
        context.require(state, task, "close")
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
        hints = [*_left_to_the_integrator(state, task), *loose_ends(context, state, [task])]
        return Outcome("integrated", text, data | {"superseded": superseded}, hints)

    return transact(context.checkout, decide)


def _proof(state: State, task: Task) -> Integration:
    git, trunk = state.git, state.trunk
    work = branches.tip_of(state, task) or branches.delivered_tip(state, task)
    built_on = Foundation(state, task, work).commits
    if missing := history.unmerged_commits(git, trunk, work, built_on):
        raise _not_merged(state, task, missing)
    fork = objects.merge_base(git, work, trunk, *built_on) if work else ""
    if fork != work:  # A squash or a rebase.
        return Integration(how="close", work=work, base=fork, commit=trunk)
    # With no commit of its own to look for, the least proof is that the task's paths have changed.
    base = branches.starting_point(state, task)
    if not task.in_done and not branches.own_changes(state, task, base, trunk):
        raise _not_merged(state, task, [])
    return Integration(how="close", work=work, base=base, commit=trunk)


def _not_merged(state: State, task: Task, commits: list[str]) -> Refused:
    again = taskfence("close", task.id)
    return refused(
        WorkNotMerged(task.id, state.sources.branch, commits),
        Hint("If it was merged elsewhere, fetch that first", ("git", "fetch"), again),
    )


def _left_to_the_integrator(state: State, task: Task) -> Iterator[Hint]:
    integrator = state.project.integrator
    if requested_patches(state, task):
        integrate = taskfence("integrate", task.id)
        yield Hint(f"To apply the patches that it requested, {integrator} runs", integrate)
    if task.id in state.contracts.tasks and task.terms.owner:
        live, done = state.contracts.paths[task.id], layout.done_file(task.id)
        yield Hint(
            f"Clones without the ledger see the claim until {integrator} runs",
            *branches.move_on_trunk(state, live, done, f"End task {task.id}"),
        )
