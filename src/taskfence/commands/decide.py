"""`decide`: answering an escalation."""

from taskfence.core.text import step
from taskfence.errors import Refused
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger.transactions import Draft, transact
from taskfence.tasks import record_changes
from taskfence.tasks.context import Context, required_text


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
        record = record_changes.record_of(draft, task)
        del record["escalation"]
        record_changes.add_note(record, context.name, f"decided: {note}")
        draft.record("decide", context.name, task.id, note=note)
        text = f"Task {task.id} may go on; its brief shows the answer."
        return Outcome("decided", text, {"task": task.id})

    return transact(context.checkout, settle)
