"""`log`: the ledger's events, and this clone's turns, refusals and overrides, in one order."""

from typing import Any

from taskfence.core.changes import UNSURE
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.store.ledger import events as ledger_events
from taskfence.store.record import journal
from taskfence.store.record.files import Change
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
    merged = sorted(
        [*shared, *local, *([] if task else _turns(context.guarded))], key=lambda event: event["at"]
    )
    return merged if most is None else merged[-most:]


def _turns(guarded: GuardedCheckout) -> list[dict[str, Any]]:
    """An event for each turn that changed files, at the time of its last change."""
    turns: dict[tuple[str, float], list[Change]] = {}
    for change in guarded.files.changes_by_conversations():
        if change.cause != UNSURE:
            turns.setdefault((change.makers[0], change.turn), []).append(change)
    main, events = f"{guarded.checkout.main_root}/", []
    for (conversation, _), changes in turns.items():
        author = guarded.conversations.author(conversation)
        made = [
            {"id": each.undo or each.id, "path": each.path.removeprefix(main)} for each in changes
        ]
        event = {"at": changes[-1].at, "action": "turn", "actor": author.name or None, "task": None}
        who = {"conversation": conversation, "handle": author.handle, "label": author.label}
        events.append(event | who | {"changes": made})
    return events
