"""`escalate`: stopping for a decision."""

import time

from taskfence.core.records import Note
from taskfence.core.text import step
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger.transactions import Draft, transact
from taskfence.tasks import record_changes
from taskfence.tasks.context import (
    Context,
    decide_command,
    required_text,
)


def escalate(context: Context, task_id: str, why: str) -> Outcome:
    required_text(why, "--why")

    def decide(draft: Draft) -> Outcome:
        task, decider = draft.state.task(task_id), draft.state.project.decider
        if not context.actor.owns(decider):
            context.require_owner(task, "escalate it")
        record = record_changes.record_of(draft, task)
        record["escalation"] = Note(by=context.name, text=why, at=time.time())
        record_changes.add_note(record, context.name, f"escalated: {why}")
        draft.record("escalate", context.name, task.id, why=why)
        text = step(f"Task {task.id} waits until {decider} answers", decide_command(task.id))
        return Outcome("escalated", text, {"task": task.id, "decision_owner": decider})

    return transact(context.checkout, decide)
