"""`escalate`: stopping for a decision."""

import time

from taskfence.core.hints import Hint
from taskfence.core.records import Note
from taskfence.messages.outcome import Outcome
from taskfence.store.transactions import Draft, transact
from taskfence.tasks import record_changes
from taskfence.tasks.context import Context, decide_argv, required_text


def escalate(context: Context, task_id: str, why: str) -> Outcome:
    required_text(why, "--why")

    def decide(draft: Draft) -> Outcome:
        task, decider = draft.state.task(task_id), draft.state.project.decider
        context.require(draft.state, task, "escalate")
        record = record_changes.record_of(draft, task)
        record["escalation"] = Note(by=context.name, text=why, at=time.time())
        record_changes.add_note(record, context.name, f"escalated: {why}")
        draft.record("escalate", context.name, task.id, why=why)
        answer = Hint(f"It waits until {decider} answers", decide_argv(task.id))
        data = {"task": task.id, "decision_owner": decider}
        return Outcome("escalated", f"Task {task.id} is escalated.", data, [answer])

    return transact(context.checkout, decide)
