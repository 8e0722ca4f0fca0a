"""`decide`: answering an escalation."""

from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons import Reason
from taskfence.errors import refused
from taskfence.messages.outcome import Outcome
from taskfence.store.transactions import Draft, transact
from taskfence.tasks import record_changes
from taskfence.tasks.context import Context, required_text


def decide(context: Context, task_id: str, note: str) -> Outcome:
    required_text(note, "--note")

    def settle(draft: Draft) -> Outcome:
        task = draft.state.task(task_id)
        context.require(draft.state, task, "decide")
        if "escalation" not in task.record:
            reason = Reason("no_open_escalation", f"task {task.id} waits for no decision.")
            raise refused(reason, Hint("To see what does", taskfence("status")))
        record = record_changes.record_of(draft, task)
        del record["escalation"]
        record_changes.add_note(record, context.name, f"decided: {note}")
        draft.record("decide", context.name, task.id, note=note)
        text = f"Task {task.id} may go on; its brief shows the answer."
        return Outcome("decided", text, {"task": task.id})

    return transact(context.checkout, settle)
