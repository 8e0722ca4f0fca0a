"""Giving a task up or away, and stopping for a decision."""

import time

from taskfence.core.errors import Refused
from taskfence.core.records import Former, Note
from taskfence.core.text import command, owner_name, step
from taskfence.repo import branches, working_tree
from taskfence.repo.transactions import Draft, remote_of, transact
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
        if (
            task.ended
            and not branches.trunk_contains(state, task)
            and not branches.is_in_done(state, task)
        ):
            context.require_integrator("open an ended task again")
            task.record.pop("integration", None)
            task.record.pop("superseded_by", None)
        else:
            require_live(task)
            context.require_owner(task, "release it")
        custody.set_owner(draft, task, "")["former"] = Former(owner=task.owner, how="released")
        custody.end_loans(draft, task)
        draft.record("release", context.name, task.id, **{"from": task.owner})
        worktree = state.worktree_of(task)
        kept = f"Its worktree stays as it is: {worktree.root}" if worktree else ""
        return Outcome(
            "released",
            paragraphs(f"Task {task.id} is open for anyone to claim.", kept),
            {"task": task.id},
        )

    return transact(context.checkout, decide)


def handover(context: Context, task_id: str, to: str, note: str) -> Outcome:
    heir = required_text(owner_name(to), "--to")

    def decide(draft: Draft) -> Outcome:
        state, task = draft.state, draft.state.task(task_id)
        require_held(task)
        context.require_owner(task, "hand it over")
        remote, warning = remote_of(state), ""
        if remote and (tip := branches.tip_of(state, task)):
            remote.push_branch(task.branch, tip)
        if (
            remote
            and (worktree := state.worktree_of(task))
            and working_tree.dirty_paths(worktree.git)
        ):
            warning = f"Uncommitted files stay on this machine, in {worktree.root}."
        record = custody.record_of(draft, task)
        record["offered_to"] = "" if heir == task.owner else heir
        custody.add_note(record, context.name, note)
        draft.record("handover", context.name, task.id, to=heir, note=note)
        take = step(
            f"It stays {task.owner}'s until {heir} runs", command("taskfence", "claim", task.id)
        )
        text = paragraphs(f"Task {task.id} is offered to {heir}.", warning, take)
        if heir == task.owner:
            text = f"Task {task.id} stays with {heir}, and is offered to nobody."
        return Outcome("offered", text, {"task": task.id, "owner": task.owner, "to": heir})

    return transact(context.checkout, decide)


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
        text = step(
            f"Task {task.id} cannot be integrated until {decider} answers", decide_command(task.id)
        )
        return Outcome("escalated", text, {"task": task.id, "decision_owner": decider})

    return transact(context.checkout, decide)


def decide(context: Context, task_id: str, note: str) -> Outcome:
    required_text(note, "--note")

    def settle(draft: Draft) -> Outcome:
        task, decider = draft.state.task(task_id), draft.state.project.decider
        if context.name != decider:
            raise context.refusal(
                f"only the decision owner ({decider}) decides.", "decision_owner_required", decider
            )
        if "escalation" not in task.record:
            look = step("To see what does", "taskfence status")
            raise Refused(f"task {task.id} waits for no decision.\n{look}", "no_open_escalation")
        record = custody.record_of(draft, task)
        del record["escalation"]
        custody.add_note(record, context.name, f"decided: {note}")
        draft.record("decide", context.name, task.id, note=note)
        return Outcome(
            "decided", f"Task {task.id} may go on; its brief shows the answer.", {"task": task.id}
        )

    return transact(context.checkout, settle)


def decide_command(task_id: str) -> str:
    return command("taskfence", "decide", task_id) + ' --note "..."'
