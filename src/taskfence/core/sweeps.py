"""A sweep throws away files that it does not name, so its caller may not know what is in them.

It may take only what the caller wrote. `authorship` keeps it off live conversations' lines, as it
does any discard. These rules add those who hold nobody up: the person and finished conversations.
"""

from __future__ import annotations

from taskfence.core.authorship import OTHER, kinship
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from taskfence.core.actor import Actor
    from taskfence.core.board import Board
    from taskfence.core.work import Owner


class Part(Value):
    """One owner's lines in a file that a sweep would take."""

    path: str
    owner: Owner
    changed_at: float = 0
    taken_at: float = 0  # When the caller took the path, if it has.
    is_test_litter: bool = False  # It is untracked, and appeared while the caller's tests ran.


def may_be_refused(board: Board, actor: Actor) -> bool:
    """Only a known conversation has lines of its own, from which the rest can be told."""
    return bool(actor.conversation) and board.holds


def in_the_way(actor: Actor, parts: Iterable[Part]) -> list[Part]:
    return [each for each in parts if not (_is_taken(each) or _may_go(actor, each))]


def _is_taken(part: Part) -> bool:
    """A take is for the work that was there then."""
    return part.taken_at > 0 and part.taken_at >= part.changed_at


def _may_go(actor: Actor, part: Part) -> bool:
    """An unsure change counts as the person's, who may have saved the file just then."""
    if part.owner.is_unsure:
        return part.is_test_litter
    return part.owner.is_live or kinship(actor, part.owner.authors[0]) != OTHER
