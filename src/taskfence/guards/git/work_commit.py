"""The commit guard, as `taskfence commit` asks it. No git hook need be switched on."""

from collections.abc import Collection

from taskfence.core.actor import Actor
from taskfence.core.ownership import HELD_BY_OTHER, Violation
from taskfence.guards.git.commit import PendingCommit


class WorkCommit(PendingCommit):
    """Its lines were chosen by author, so it does not matter who else has work in its files."""

    def _judge_index(self, actor: Actor) -> tuple[list[Violation], Collection[str]]:
        violations, written = super()._judge_index(actor)
        return [each for each in violations if each.reason != HELD_BY_OTHER], written
