"""One line for one event."""

import time
from typing import Any

from taskfence.core.text import listed, printable

_NOT_DETAILS = ("at", "action", "actor", "task", "conversation", "evidence")
_COMMITS = ("base", "commit", "tip")


def log_line(event: dict[str, Any]) -> str:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event["at"]))
    subject = " ".join(filter(None, [event["action"], event.get("task")]))
    details = [
        f"{key}: {_value(key, value)}"
        for key, value in event.items()
        if key not in _NOT_DETAILS and value not in ("", None, [])
    ]
    return printable(
        "  ".join([when, event.get("actor") or "unknown", subject, "; ".join(details)]).rstrip()
    )


def _value(key: str, value: object) -> str:
    if isinstance(value, list):
        return listed([str(item) for item in value])
    return str(value)[:12] if key in _COMMITS else str(value)
