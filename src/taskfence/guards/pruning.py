"""Pruning the record and the saves together, so that neither names what the other has lost."""

from taskfence.guards.checkouts import GuardedCheckout
from taskfence.guards.work import Work
from taskfence.store import housekeeping


def prune(guarded: GuardedCheckout) -> None:
    Work(guarded).before_pruning()
    housekeeping.run(guarded.record, guarded.board)
