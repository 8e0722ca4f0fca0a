"""The changes to a task's record that several commands make."""

import time

from taskfence.core import lifecycle
from taskfence.core.records import Binding, Integration, Note, TaskRecord
from taskfence.core.tasks import Task
from taskfence.git.checkout import Checkout, head_of
from taskfence.store.transactions import Draft
from taskfence.tasks.requests import merged_patches

_MOST_NOTES = 20


def record_of(draft: Draft, task: Task) -> TaskRecord:
    """The task's record, to change. A change counts as activity, which delays going stale."""
    record = draft.state.records["tasks"].setdefault(task.id, task.record)
    record["at"] = time.time()
    return record


def apply(draft: Draft, task: Task, action: lifecycle.Action, claimant: str = "") -> TaskRecord:
    """Make a transition that `Context.require` has allowed. Returns the task's record."""
    record = record_of(draft, task)
    lifecycle.write_transition(record, task, action, claimant)
    record["contract_owner"] = task.terms.owner
    record["decided_on"] = draft.state.trunk
    record["clone"] = draft.clone
    if record["state"] in ("open", "integrated"):
        _end_loans(draft, task)
    return record


def add_note(record: TaskRecord, by: str, text: str) -> None:
    if text:
        notes = [*record.get("notes", []), Note(by=by, text=text, at=time.time())]
        record["notes"] = notes[-_MOST_NOTES:]


def bind_worktree(draft: Draft, task: Task, worktree: Checkout, base: str) -> bool:
    """Returns whether that changed the record."""
    binding = Binding(name=worktree.name, path=worktree.root)
    earlier = task.record.get("worktrees", {}).get(draft.clone)
    if earlier == binding and task.record.get("base") == base:
        return False
    for other in draft.state.tasks.values():  # Git reuses the name of a worktree that is gone.
        if other.worktree_name(draft.clone) == worktree.name:
            unbind_worktree(draft, other)
    record = record_of(draft, task)
    record.setdefault("worktrees", {})[draft.clone] = binding
    record["base"] = base
    has_only_moved = earlier and earlier["name"] == worktree.name
    if not has_only_moved and (branch := head_of(worktree).branch):
        record["branch"] = branch
    return True


def unbind_worktree(draft: Draft, task: Task) -> bool:
    """Returns whether the task had a worktree in this clone."""
    return task.record.get("worktrees", {}).pop(draft.state.sources.clone, None) is not None


def _end_loans(draft: Draft, task: Task) -> None:
    loans = draft.state.records["loans"]
    for path in [path for path, loan in loans.items() if loan["task"] == task.id]:
        del loans[path]


def mark_integrated(
    draft: Draft, task: Task, integration: Integration, action: lifecycle.Action | None = None
) -> list[str]:
    """Ends the claim. Returns the rivals that this supersedes."""
    for key in merged_patches(draft.state, task):
        del draft.state.records["requests"][key]
    record = apply(draft, task, action or integration["how"])
    record["integration"] = integration
    record.pop("sent_back", None)
    if task.in_done:
        record.pop("proposal", None)
    rivals = [
        other
        for other in draft.state.tasks.values()
        if task.terms.experiment
        and other.terms.experiment == task.terms.experiment
        and other.id != task.id
        and lifecycle.is_possible(other, "supersede")
    ]
    for rival in rivals:
        record = record_of(draft, rival)
        lifecycle.write_transition(record, rival, "supersede")
        record["superseded_by"] = task.id
        _end_loans(draft, rival)
    return [rival.id for rival in rivals]
