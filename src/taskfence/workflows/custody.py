"""The changes to a task's record that several commands make."""

import time

from taskfence.core.records import Binding, Integration, Note, TaskRecord
from taskfence.core.tasks import Task
from taskfence.repo import objects
from taskfence.repo.checkout import Checkout
from taskfence.repo.transactions import Draft

_MOST_NOTES = 20


def record_of(draft: Draft, task: Task) -> TaskRecord:
    """The task's record, to change. Doing so is a sign of life."""
    record = draft.state.records["tasks"].setdefault(task.id, task.record)
    record["at"] = time.time()
    return record


def set_owner(draft: Draft, task: Task, owner: str) -> TaskRecord:
    record = record_of(draft, task)
    if owner != task.owner:
        record.pop("offered_to", None)
    still_delivered = owner == task.owner and task.state == "delivered"
    record["state"] = "delivered" if still_delivered else "claimed" if owner else "open"
    record["owner"] = owner
    record["contract_owner"] = task.terms.owner
    record["decided_on"] = draft.state.trunk
    record["clone"] = draft.clone
    return record


def add_note(record: TaskRecord, by: str, text: str) -> None:
    if text:
        record["notes"] = [*record.get("notes", []), Note(by=by, text=text, at=time.time())][
            -_MOST_NOTES:
        ]


def bind_worktree(draft: Draft, task: Task, worktree: Checkout, base: str) -> None:
    records = draft.state.records["tasks"]
    for other in records.values():  # Git reuses the name of a worktree that was removed.
        if other.get("worktrees", {}).get(draft.clone, {"name": ""})["name"] == worktree.name:
            del other["worktrees"][draft.clone]
    record = record_of(draft, task)
    record.setdefault("worktrees", {})[draft.clone] = Binding(
        name=worktree.name, path=worktree.root
    )
    record["base"] = base
    if branch := objects.current_branch(worktree.git):
        record["branch"] = branch


def end_loans(draft: Draft, task: Task) -> None:
    loans = draft.state.records["loans"]
    for path in [path for path, loan in loans.items() if loan["task"] == task.id]:
        del loans[path]


def mark_integrated(draft: Draft, task: Task, integration: Integration) -> list[str]:
    """Ends the claim. Returns the rivals that this supersedes."""
    record = set_owner(draft, task, task.owner)
    record["state"] = "integrated"
    record["integration"] = integration
    record.pop("offered_to", None)
    end_loans(draft, task)
    rivals = [
        other
        for other in draft.state.tasks.values()
        if task.terms.experiment
        and other.terms.experiment == task.terms.experiment
        and other.id != task.id
        and not other.ended
    ]
    for rival in rivals:
        record_of(draft, rival).update({"state": "superseded", "superseded_by": task.id})
        end_loans(draft, rival)
    return [rival.id for rival in rivals]
