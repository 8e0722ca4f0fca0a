"""`close`: ending a task whose work reached the integration branch some other way."""

from collections.abc import Iterator

from taskfence.core import layout
from taskfence.core.records import Integration
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, paragraphs, step
from taskfence.errors import Refused
from taskfence.git import history, objects
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger.transactions import Draft, remote_of, transact
from taskfence.store.state import State
from taskfence.tasks import branches, record_changes
from taskfence.tasks.context import Context, require_live
from taskfence.tasks.deliveries import loose_ends
from taskfence.tasks.requests import requested_patches


def close(context: Context, task_id: str) -> Outcome:
    def decide(draft: Draft) -> Outcome:
        state, task = draft.state, draft.state.task(task_id)
        data = {"task": task.id, "commit": state.require_trunk(), "superseded": []}
        if task.record.get("state") == "integrated" and branches.trunk_contains(state, task):
            return Outcome("integrated", f"Task {task.id} is integrated already.", data)
        if task.state != "integrated":
            require_live(task)
        if task.owner or not branches.is_in_done(state, task):
            context.require_owner(task, "close it")
        if remote := remote_of(state):
            remote.fetch(f"refs/heads/{task.branch}")
        proof = _proof(state, task)
        record_changes.record_of(draft, task).setdefault("base", proof["base"])
        superseded = record_changes.mark_integrated(draft, task, proof)
        draft.record("close", context.name, task.id, commit=state.trunk, superseded=superseded)
        text = paragraphs(
            f"{state.sources.branch} has the work of task {task.id}; its claim has ended.",
            *_left_to_the_integrator(state, task),
            *loose_ends(context, state, [task], superseded),
        )
        return Outcome("integrated", text, data | {"superseded": superseded})

    return transact(context.checkout, decide)


def _proof(state: State, task: Task) -> Integration:
    git, trunk = state.git, state.trunk
    work = branches.tip_of(state, task) or branches.delivered_tip(state, task)
    if missing := history.unmerged_commits(git, trunk, work):
        raise _not_merged(state, task, f"lacks the work of {listed(missing, 3)}")
    fork = objects.merge_base(git, trunk, work) if work else ""
    if fork != work:  # A squash or a rebase.
        return Integration(how="close", work=work, base=fork, commit=trunk)
    # With no commit of its own to look for, the least proof is that the task's paths have changed.
    base = branches.starting_point(state, task)
    if not branches.is_in_done(state, task) and not branches.own_changes(state, task, base, trunk):
        raise _not_merged(state, task, "shows no work in the task's paths")
    return Integration(how="close", work=work, base=base, commit=trunk)


def _left_to_the_integrator(state: State, task: Task) -> Iterator[str]:
    integrator = state.project.integrator
    if requested_patches(state, task):
        integrate = command("taskfence", "integrate", task.id)
        yield step(f"To apply the patches that it requested, {integrator} runs", integrate)
    if task.id in state.contracts.tasks and task.terms.owner:
        files = (state.contracts.paths[task.id], layout.done_file(task.id))
        yield step(
            f"Clones without the ledger see the claim until {integrator} runs, at the root",
            command("mkdir", "-p", layout.DONE_FOLDER),
            command("git", "mv", *files),
            command("git", "commit", "-m", f"End task {task.id}", *files),
        )


def _not_merged(state: State, task: Task, cause: str) -> Refused:
    again = command("taskfence", "close", task.id)
    way = step("If it was merged elsewhere, fetch that first", "git fetch", again)
    message = f"task {task.id} stays as it is: {state.sources.branch} {cause}.\n{way}"
    return Refused(message, "work_not_merged", status="needs_rework", task=task.id)
