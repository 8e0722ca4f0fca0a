"""The writes that guards allowed lately, so that one agent is not blamed for another's."""

from __future__ import annotations

import os
import time

from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.core.actor import Actor
    from taskfence.git.checkout import Checkout

_LIMIT = 1 << 20
_RECENT_BYTES = 8 << 10
# How long an allowed write may wait, at a permission prompt say, and still be expected.
_EXPECTED_FOR_NS = 120 * 10**9


class Entry:
    """`path` is a file, or a checkout's root for writes that could not be foreseen."""

    __slots__ = ("at", "changed_at", "is_integrator", "name", "path")

    def __init__(self, line: bytes) -> None:
        at, changed, is_integrator, self.name, self.path = os.fsdecode(line).split("\0")
        self.at = int(at)
        self.changed_at = int(changed)
        self.is_integrator = is_integrator == "True"


def note(checkout: Checkout, actor: Actor, paths: Collection[str]) -> None:
    now = time.time_ns()
    lines = [
        f"{now}\0{storage.changed_at(path)}\0{actor.is_integrator}\0{actor.name}\0{path}"
        for path in paths
    ]
    if lines:
        storage.append(checkout.local("activity"), os.fsencode("\n".join(lines)), _LIMIT)


def pending(checkout: Checkout, actor: Actor) -> list[str]:
    """The paths that others were just allowed to write, and have not written yet."""
    recent = _entries(storage.read(checkout.local("activity"), _RECENT_BYTES))
    horizon = time.time_ns() - _EXPECTED_FOR_NS
    latest = {
        entry.path: entry for entry in recent if entry.at > horizon and entry.name != actor.name
    }
    return [path for path, entry in latest.items() if storage.changed_at(path) == entry.changed_at]


def since(checkout: Checkout, moment: int) -> list[Entry]:
    logs = (storage.read(checkout.local(name)) for name in ("activity.old", "activity"))
    return [entry for log in logs for entry in _entries(log) if entry.at >= moment]


def _entries(log: bytes | None) -> list[Entry]:
    entries = []
    for line in (log or b"").split(b"\n"):
        try:
            entries.append(Entry(line))
        except ValueError:  # Cut off, or damaged.
            continue
    return entries
