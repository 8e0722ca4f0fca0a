"""What happened, as the ledger's commit messages tell it: a line of JSON for each event."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from typing import Any

from taskfence.core.text import printable
from taskfence.git import log
from taskfence.git.process import Git

StoredEvent = dict[str, Any]


class Event:
    def __init__(
        self, action: str, actor: str, task: str = "", details: Mapping[str, object] = {}
    ) -> None:
        self.action, self.actor, self.task, self.details = action, actor, task, details
        self.at = time.time()

    def as_json(self) -> StoredEvent:
        actor, task = self.actor or None, self.task or None
        return {"at": self.at, "action": self.action, "actor": actor, "task": task, **self.details}


def commit_message(events: Sequence[Event]) -> str:
    """Lists the events newest first, as git lists the commits."""
    subject = ", ".join(f"{event.action} {event.task}".strip() for event in events)
    # Git skips the lease when the remote already has the pushed commit, so two racers who made
    # the same commit would both win. The nonce makes their commits differ.
    nonce = {"nonce": os.urandom(8).hex()}
    lines = [json.dumps(event.as_json() | nonce) for event in reversed(events)]
    return "\n".join([printable(subject), "", *lines, ""])


def between(git: Git, old: str, new: str) -> list[StoredEvent]:
    """The events that ledger commit `new` has and `old` (if any) lacks, oldest first."""
    return _oldest_first(log.message_lines(git, new, since=old)) if new else []


def latest(git: Git, head: str, most: int | None, task: str = "") -> list[StoredEvent]:
    """The last `most` events, of one task or of all, oldest first."""
    if not head:
        return []
    if task:
        mentions = _oldest_first(log.message_lines(git, head, containing=json.dumps(task)))
        events = [event for event in mentions if concerns(event, task)]
    else:
        events = _oldest_first(log.message_lines(git, head, most=most))
    return events if most is None else events[-most:]


def concerns(event: StoredEvent, task: str) -> bool:
    return task in (event.get("task"), *event.get("tasks", ()), *event.get("superseded", ()))


def _oldest_first(lines: list[str]) -> list[StoredEvent]:
    events = [json.loads(line) for line in reversed(lines) if line.startswith('{"at": ')]
    for event in events:
        event.pop("nonce", None)
    return events
