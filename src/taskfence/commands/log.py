"""`log`: the ledger's events and this clone's refusals and overrides, in one order."""

from typing import Any

from taskfence.store.ledger import events as ledger_events
from taskfence.store.record import journal
from taskfence.store.state import State
from taskfence.tasks.context import Context


def events(context: Context, most: int | None, task_id: str) -> list[dict[str, Any]]:
    """The latest events, oldest first."""
    state = State(context.checkout)
    task = state.task(task_id).id if task_id else ""
    shared = ledger_events.latest(state.git, state.sources.ledger, most, task)
    local = [
        event for event in journal.read(context.guarded.record) if task in ("", event.get("task"))
    ]
    merged = sorted([*shared, *local], key=lambda event: event["at"])
    return merged if most is None else merged[-most:]
