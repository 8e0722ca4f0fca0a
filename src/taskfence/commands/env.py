"""`env`: a checkout's ports, slot and task, for a shell."""

from taskfence.errors import broken_contracts
from taskfence.messages.outcome import Outcome
from taskfence.store import slots
from taskfence.tasks.context import Context


def env(context: Context) -> Outcome:
    if problems := context.guarded.board.problems:
        raise broken_contracts(problems)
    variables = slots.variables(context.checkout, context.guarded.board)
    return Outcome("ok", slots.as_exports(variables), {"env": variables})
