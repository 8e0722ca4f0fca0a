"""Warning a writer whose change will not merge. Git runs only if another side changed the file."""

from __future__ import annotations

import os

from taskfence.core.layout import is_inside
from taskfence.merging.sides import KnownChanges
from taskfence.store.record.conversations import TOLD
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.core.board import Board
    from taskfence.git.checkout import Checkout
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.messages.merges import NewConflict

_TOLD = "conflict: "  # Starts the key under which it is remembered as told.


def new_conflicts(guarded: GuardedCheckout, paths: Collection[str], conversation: str) -> str:
    """What to tell the model, if anything, after a call that changed `paths`."""
    here, board, trunk = guarded.checkout, guarded.board, guarded.cache.trunk
    if not paths or not trunk:
        return ""
    known = KnownChanges(here, board, trunk)
    suspects = known.suspects(paths, lambda *question: _was_touched(known, *question))
    others = [other for other in suspects if not _are_rivals(board, here, other)]
    found = []
    if others or known.trunk_is_suspect(paths):
        from taskfence.merging.conflicts import conflicts_of_write

        found = conflicts_of_write(known, others, paths)
    if not (untold := _untold(guarded, conversation, paths, found)):
        return ""
    from taskfence.messages.merges import TRUNK, warning

    sides = {other.root: _name(board, other) for other in others}
    return warning(untold, sides | {TRUNK: f"the branch {guarded.cache.branch}"})


def may_conflict(guarded: GuardedCheckout, path: str, conversation: str) -> bool:
    """Whether `new_conflicts` would have anything to do after a write of this path."""
    if not (trunk := guarded.cache.trunk):
        return False
    known = KnownChanges(guarded.checkout, guarded.board, trunk)
    return bool(
        known.suspects([path], lambda *question: _was_touched(known, *question))
        or known.trunk_is_suspect([path])
        or any(key.startswith(_TOLD) for key in guarded.conversations.recall(conversation, TOLD))
    )


def _was_touched(known: KnownChanges, other: Checkout, path: str, since: int) -> bool:
    """By the file's time, which also shows an edit that no hook saw, and one since committed."""
    if changed_at := storage.changed_at(f"{other.root}/{path}"):
        return changed_at >= since
    missing = path
    while (above := os.path.dirname(missing)) and not os.path.lexists(f"{other.root}/{above}"):
        missing = above
    if storage.changed_at(f"{other.root}/{above}") < since:
        return False
    # A file stands where a folder should, or something was removed that may have been this.
    return not os.path.isdir(f"{other.root}/{above}") or known.trunk_has(missing)


def _untold(
    guarded: GuardedCheckout, conversation: str, paths: Collection[str], found: list[NewConflict]
) -> list[NewConflict]:
    """Notes them as told. One that has been settled is forgotten, so that it can be news again."""
    prefix = f"{_TOLD}{guarded.checkout.root}\0"
    current = {f"{prefix}{each.side}\0{each.path}": each for each in found}

    def is_about_this_write(key: str) -> bool:
        subject = key.rpartition("\0")[2]
        return key.startswith(prefix) and any(is_inside(path, subject) for path in paths)

    conversations = guarded.conversations
    told = set(filter(is_about_this_write, conversations.recall(conversation, TOLD)))
    if told != current.keys():
        conversations.forget(conversation, TOLD, told - current.keys())
        conversations.remember(conversation, TOLD, current)
    return [conflict for key, conflict in current.items() if key not in told]


def _are_rivals(board: Board, first: Checkout, second: Checkout) -> bool:
    """Of one experiment's tasks only one is ever merged."""
    one, other = board.worktree_holder(first.name), board.worktree_holder(second.name)
    return bool(one and other and one.experiment and one.experiment == other.experiment)


def _name(board: Board, checkout: Checkout) -> str:
    holding = board.worktree_holder(checkout.name)
    whose = f"task {holding.task} (owner {holding.owner})" if holding else "the work"
    return f"{whose} in {checkout.root}"
