"""Giving a task up or away, and stopping for a decision."""

import time

from taskfence.core.errors import Refused
from taskfence.core.records import Former, Note
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, owner_name, step
from taskfence.repo import branches
from taskfence.repo.ledger.transactions import Draft, latest, remote_of, transact
from taskfence.repo.state import State
from taskfence.workflows import custody
from taskfence.workflows.context import (
    Context,
    Outcome,
    paragraphs,
    require_held,
    require_live,
    required_text,
)


def release(context: Context, task_id: str) -> Outcome:
    def decide(draft: Draft) -> Outcome:
        state, task = draft.state, draft.state.task(task_id)
        if task.state == "open":
            return Outcome("released", f"Task {task.id} is open already.", {"task": task.id})
        if _may_open_again(state, task):
            context.require_integrator("open an ended task again")
            task.record.pop("integration", None)
            task.record.pop("superseded_by", None)
        else:
            require_live(task)
            context.require_owner(task, "release it")
        record = custody.set_owner(draft, task, "")
        record["former"] = Former(owner=task.owner, how="released")
        custody.end_loans(draft, task)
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
    return task.ended and not (
        branches.is_in_done(state, task) or branches.trunk_contains(state, task)
    )


def handover(context: Context, task_id: str, to: str, note: str) -> Outcome:
    heir = required_text(owner_name(to), "--to")

    def held_task(state: State) -> Task:
        task = state.task(task_id)
        require_held(task)
        context.require_owner(task, "hand it over")
        return task

    before = latest(context.checkout)
    branch, warning = _publish_work(before, held_task(before))

    def decide(draft: Draft) -> Outcome:
        task = held_task(draft.state)
        record = custody.record_of(draft, task)
        if branch:
            record["branch"] = branch
        custody.add_note(record, context.name, note)
        draft.record("handover", context.name, task.id, to=heir, note=note)
        if heir == task.owner:
            record.pop("offered_to", None)
            text = f"Task {task.id} stays with {heir}, and is offered to nobody."
        else:
            record["offered_to"] = heir
            claim = command("taskfence", "claim", task.id)
            take = step(f"It stays {task.owner}'s until {heir} runs", claim)
            text = paragraphs(f"Task {task.id} is offered to {heir}.", warning, take)
        return Outcome("offered", text, {"task": task.id, "owner": task.owner, "to": heir})

    return transact(context.checkout, decide)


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


def escalate(context: Context, task_id: str, why: str) -> Outcome:
    required_text(why, "--why")

    def decide(draft: Draft) -> Outcome:
        task, decider = draft.state.task(task_id), draft.state.project.decider
        if not context.actor.owns(decider):
            context.require_owner(task, "escalate it")
        record = custody.record_of(draft, task)
        record["escalation"] = Note(by=context.name, text=why, at=time.time())
        custody.add_note(record, context.name, f"escalated: {why}")
        draft.record("escalate", context.name, task.id, why=why)
        text = step(f"Task {task.id} waits until {decider} answers", decide_command(task.id))
        return Outcome("escalated", text, {"task": task.id, "decision_owner": decider})

    return transact(context.checkout, decide)


def decide(context: Context, task_id: str, note: str) -> Outcome:
    required_text(note, "--note")

    def settle(draft: Draft) -> Outcome:
        task, decider = draft.state.task(task_id), draft.state.project.decider
        if context.name != decider:
            cause = f"only the decision owner ({decider}) decides."
            raise context.refusal(cause, "decision_owner_required", decider)
        if "escalation" not in task.record:
            look = step("To see what does", "taskfence status")
            raise Refused(f"task {task.id} waits for no decision.\n{look}", "no_open_escalation")
        record = custody.record_of(draft, task)
        del record["escalation"]
        custody.add_note(record, context.name, f"decided: {note}")
        draft.record("decide", context.name, task.id, note=note)
        text = f"Task {task.id} may go on; its brief shows the answer."
        return Outcome("decided", text, {"task": task.id})

    return transact(context.checkout, settle)


def decide_command(task_id: str) -> str:
    return command("taskfence", "decide", task_id) + ' --note "..."'
