"""Warning a writer whose change will not merge. Git runs only if another side changed the file."""

from __future__ import annotations

from taskfence.merging.checkouts import all_checkouts
from taskfence.merging.watch import CheckoutChanges, TrunkChanges

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.core.board import Board
    from taskfence.git.checkout import Checkout
    from taskfence.guards.checkouts import GuardedCheckout


def new_conflicts(guarded: GuardedCheckout, paths: Collection[str], conversation: str) -> str:
    """What to tell the model, if anything, after a call that changed `paths`."""
    here, board, trunk = guarded.checkout, guarded.board, guarded.cache.trunk
    if not paths or not trunk:
        return ""
    others = [
        changes
        for other in all_checkouts(here)
        if other.root != here.root
        and (changes := CheckoutChanges(other)).may_include(board, paths)
        and not _are_rivals(board, here, other)
    ]
    if not others and not TrunkChanges(here, trunk).may_include(board, paths):
        return ""
    from taskfence.merging import news
    from taskfence.messages.merges import warning

    found = news.find(here, board, trunk, others, paths, conversation)
    sides = {each.checkout.root: _name(board, each.checkout) for each in others}
    sides[news.TRUNK] = f"the branch {guarded.cache.branch}"
    return warning(found, sides) if found else ""


def _are_rivals(board: Board, first: Checkout, second: Checkout) -> bool:
    """Of one experiment's tasks only one is ever merged."""
    one, other = board.worktree_holder(first.name), board.worktree_holder(second.name)
    return bool(one and other and one.experiment and one.experiment == other.experiment)


def _name(board: Board, checkout: Checkout) -> str:
    holding = board.worktree_holder(checkout.name)
    whose = f"task {holding.task} (owner {holding.owner})" if holding else "the work"
    return f"{whose} in {checkout.root}"
