"""One line for one event."""

import time
from typing import Any

from taskfence.core.text import listed, printable

# This clone's own events. Their `task` is the path's, and not the actor's.
_INCIDENTS = {"refused": "was refused", "override": "used an override", "foreign_write": "wrote"}
_NOT_DETAILS = ("at", "action", "actor", "task", "conversation", "evidence")
_COMMITS = ("base", "commit", "tip")


def log_line(event: dict[str, Any]) -> str:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event["at"]))
    what = incident(event) if event["action"] in _INCIDENTS else _deed(event)
    return printable(f"{when}  {event.get('actor') or 'unknown'}  {what}")


def incident(event: dict[str, Any]) -> str:
    paths = listed(event.get("paths") or [], 3)
    why = ", ".join([*event.get("reasons", []), *filter(None, [event.get("why")])])
    subject = f"{paths}, at {event.get('door')}" if paths else event.get("door")
    return f"{_INCIDENTS[event['action']]}: {subject} ({why})"


def _deed(event: dict[str, Any]) -> str:
    subject = " ".join(filter(None, [event["action"], event.get("task")]))
    details = [
        f"{key}: {_value(key, value)}"
        for key, value in event.items()
        if key not in _NOT_DETAILS and value not in ("", None, [])
    ]
    return f"{subject} ({'; '.join(details)})" if details else subject


def _value(key: str, value: object) -> str:
    if isinstance(value, list):
        return listed([str(item) for item in value])
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)[:12] if key in _COMMITS else str(value)
