"""This clone's own log of refusals, overrides, grants and prompts. It never waits for a remote."""

from __future__ import annotations

import time

from taskfence.errors import Refused
from taskfence.system import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from taskfence.store.record.database import Record

DECISIONS = ("override", "grant")  # No flood of refusals pushes these out.
INCIDENTS = ("refused", "override", "foreign_write")
PROMPT = "prompt"  # The words that a conversation goes by from then on.
_MOST_PATHS = 20


def add(
    record: Record, action: str, actor: str, refusal: Exception | None = None, **details: object
) -> None:
    event = {"at": time.time(), "action": action, "actor": actor or None, "task": None, **details}
    if isinstance(refusal, Refused):
        violations = refusal.details.get("violations", [])[:_MOST_PATHS]
        event |= {"reasons": refusal.reasons, "paths": [each["path"] for each in violations]}
        event["task"] = violations[0]["task"] if violations else None
    record.write("INSERT INTO events VALUES (?, ?, ?)", event["at"], action in DECISIONS, event)


def read(record: Record, since: float = 0) -> list[dict[str, Any]]:
    """Oldest first."""
    query = "SELECT event FROM events WHERE at > ? ORDER BY at"
    return record.read_as(lambda event: dict(quick_json.loads(event)), query, since)
