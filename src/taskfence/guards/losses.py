"""The losses that stand: lines that went, have not come back, and are less than a day old."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from taskfence.core.hints import Hint, taskfence
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.store.record.files import Change

STANDS_FOR = 24 * 60 * 60


@dataclass(frozen=True)
class Loss:
    """What one call, or one thing that no hook saw, took out of the files of one checkout."""

    id: int
    at: float
    checkout: str  # Its root.
    paths: Sequence[str]  # From that root.
    whose: Sequence[str]  # Conversations' ids, and `core.work.PERSON`'s.
    by: Sequence[str]  # Several if it is unsure, and none if no call was running.
    lines: int  # 0 if they could not be counted.
    way_back: Hint | None  # None if no copy was saved. It runs from any folder of the clone.


def standing(guarded: GuardedCheckout) -> list[Loss]:
    """Of the whole clone, oldest first."""
    found, saver = [], guarded.authors.observer.saver
    since = time.time() - STANDS_FOR
    for change in guarded.record.select(Change, "WHERE is_loss AND at > ? ORDER BY id", since):
        if (file := guarded.files.get(change.path)) and file.is_lost:
            save = saver.id_of(file.replace(version=change.before, unsaved=""))
            back = Hint("To bring them back", taskfence("restore", file.path, "--from", save))
            name = file.path[len(file.root) + 1 :]
            whose = [each.conversation for each in change.displaced]
            facts = (change.id, change.at, file.root, [name], whose, change.makers)
            found.append(Loss(*facts, 0, back if save else None))
    return found
