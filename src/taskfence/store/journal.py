"""This clone's own log of refusals, overrides and grants, which never waits for a remote."""

from __future__ import annotations

import time

from taskfence.errors import Refused
from taskfence.system import quick_json, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from taskfence.git.checkout import Checkout

_MOST_PATHS = 20
_LIMIT = 4 << 20
# Overrides and grants have a file of their own, so that no flood of refusals rotates them out.
_FILES = ("refusals.jsonl", "decisions.jsonl")


def record(
    checkout: Checkout, action: str, actor: str, refusal: Exception | None = None, **details: object
) -> bool:
    event = {"at": time.time(), "action": action, "actor": actor or None, "task": None, **details}
    if isinstance(refusal, Refused):
        violations = refusal.details.get("violations", [])[:_MOST_PATHS]
        event |= {"reasons": refusal.reasons, "paths": [each["path"] for each in violations]}
        event["task"] = violations[0]["task"] if violations else None
    name = _FILES[action in ("override", "grant")]
    return storage.append(checkout.local(name), quick_json.dumps(event).encode(), _LIMIT)


def read(checkout: Checkout, last_bytes: int | None = None) -> list[dict[str, Any]]:
    """The events that can still be read, oldest first."""
    events = []
    for name in (f"{name}{age}" for name in _FILES for age in (".old", "")):
        for line in (storage.read(checkout.local(name), last_bytes) or b"").splitlines():
            try:
                event = quick_json.loads(line.decode())
            except ValueError:
                continue
            if isinstance(event, dict) and isinstance(event.get("at"), float) and "action" in event:
                events.append(event)
    return sorted(events, key=lambda event: event["at"])
