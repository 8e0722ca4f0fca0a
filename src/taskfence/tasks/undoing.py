"""Writing what an undo has planned, so that neither a kill nor another writer loses a line."""

import os
import time
from collections.abc import Callable

from taskfence.core.reasons import Reason
from taskfence.core.text import listed
from taskfence.errors import TaskfenceError, refused
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.guards.undo_plan import Plan
from taskfence.guards.undo_preparation import Preparation
from taskfence.store.record.calls import Call

_ATTEMPTS, _PAUSE = 10, 0.2


def carry_out(guarded: GuardedCheckout, make_plan: Callable[[], Plan]) -> tuple[Plan, Preparation]:
    """The plan is recorded first, so that whoever sees its writes, even after a kill, knows them.

    They are made in a second transaction, during which no hook can allow another write.
    """
    for _ in range(_ATTEMPTS):
        with guarded.record:
            plan = make_plan()
            busy = _being_written(plan)
            prepared = None if busy else Preparation(plan)
        with guarded.record:
            is_ready = prepared and prepared.is_current() and not _being_written(plan)
            if prepared and is_ready and _write(plan, prepared):
                return plan, prepared
        time.sleep(_PAUSE)
    typed = [plan.scope.as_typed(path) for path in busy or plan.steps]
    text = f"somebody is still writing {listed(typed)}, so nothing was undone."
    remark = "Run this again in a moment. If a program keeps the file open, end that first."
    raise refused(Reason("held_by_other", text), remark=remark)


def _being_written(plan: Plan) -> list[str]:
    """A call that holds a file open would go on writing into the one that is replaced."""
    scope = plan.scope
    return scope.guarded.authors.awaiting_others(plan.steps, scope.actor.conversation)


def _write(plan: Plan, prepared: Preparation) -> bool:
    """False, with nothing written, if a file has changed since it was saved."""
    call = Call(f"undo {os.getpid()}", plan.scope.actor.conversation, time.time())
    written = prepared.writes.carry_out(call, plan.scope.here)
    left = [plan.scope.as_typed(path) for path in sorted(prepared.files.keys() - written)]
    if written and left:
        raise TaskfenceError(
            f"a file changed meanwhile, so nothing was undone in {listed(left)}.",
            "Run this again for the rest.",
        )
    return not left
