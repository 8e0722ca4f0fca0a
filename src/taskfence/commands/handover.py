"""`handover`: offering a task to somebody else."""

from taskfence.core.actor import generated_name
from taskfence.core.hints import Hint, taskfence
from taskfence.core.tasks import Task
from taskfence.core.text import listed, owner_name, paragraphs
from taskfence.messages.outcome import Outcome
from taskfence.store.state import State
from taskfence.store.transactions import Draft, latest, remote_of, transact
from taskfence.tasks import branches, record_changes
from taskfence.tasks.context import Context, required_text


def handover(context: Context, task_id: str, to: str, note: str) -> Outcome:
    typed = required_text(owner_name(to), "--to")

    def held_task(state: State) -> Task:
        task = state.task(task_id)
        context.require(state, task, "offer")
        return task

    before = latest(context.checkout)
    heir = _name_meant(context, before, typed)
    branch, warning = _publish_work(before, held_task(before))

    def decide(draft: Draft) -> Outcome:
        task = held_task(draft.state)
        record = record_changes.record_of(draft, task)
        if branch:
            record["branch"] = branch
        record_changes.add_note(record, context.name, note)
        draft.record("handover", context.name, task.id, to=heir, note=note)
        data = {"task": task.id, "owner": task.owner, "to": heir}
        if heir == task.owner:
            record.pop("offered_to", None)
            text = f"Task {task.id} stays with {heir}, and is offered to nobody."
            return Outcome("offered", text, data)
        record["offered_to"] = heir
        whom = heir if heir == typed else f"{typed}, which goes by {heir}"
        text = paragraphs(f"Task {task.id} is offered to {whom}.", warning)
        take = Hint(f"It stays {task.owner}'s until {heir} runs", taskfence("claim", task.id))
        return Outcome("offered", text, data, [take])

    return transact(context.checkout, decide)


def _name_meant(context: Context, state: State, typed: str) -> str:
    """A handle stands for its conversation's name, unless it is somebody's name itself."""
    conversations = context.guarded.conversations
    found = conversations.by_handle(typed)
    if not found or state.board.tasks_of(typed) or conversations.is_taken(typed, ""):
        return typed
    found = conversations.heir(found.id) or found
    return found.name or generated_name(found.id)


def _publish_work(state: State, task: Task) -> tuple[str, str]:
    """Pushes the task's branch for an heir on another machine. Returns its name, and a warning."""
    remote = remote_of(state)
    if remote is None or branches.is_held_elsewhere(state, task):
        return "", ""
    remote.fetch(f"refs/heads/{task.branch}")
    dirty = branches.uncommitted_work(state, task)
    warning = f"Uncommitted, and so only on this machine: {listed(dirty)}" if dirty else ""
    if not state.worktree_of(task) and not branches.tip_of(state, task):
        return "", warning
    branches.name_detached_work(state, task)
    work = branches.work_of(state, task)
    if work.branch:
        remote.push_branch(work.branch, work.tip)
    return work.branch, warning
