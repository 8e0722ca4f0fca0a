"""`env`: a checkout's ports, slot and task, for a shell."""

from taskfence.messages.outcome import Outcome
from taskfence.store import slots
from taskfence.tasks.context import Context


def env(context: Context) -> Outcome:
    variables = slots.variables(context.checkout, context.guarded.board)
    return Outcome("ok", slots.as_exports(variables), {"env": variables})
