"""A merge or rebase that has stopped: what is in the checkout then is partly git's own doing."""

from __future__ import annotations

from taskfence.core.ownership import OWNED_BY_OTHER, SHARED_ARTIFACT
from taskfence.git import working_tree
from taskfence.git.working_tree import UNMERGED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.actor import Actor
    from taskfence.core.ownership import Violation
    from taskfence.guards.checkouts import GuardedCheckout


def may_settle(guarded: GuardedCheckout, actor: Actor) -> bool:
    """In a checkout that others share, a stopped merge may be somebody else's."""
    host = guarded.board.worktree_holder(guarded.checkout.name)
    return actor.owns(host.owner) if host else actor.is_integrator


def without_conflicts(
    guarded: GuardedCheckout, actor: Actor, violations: list[Violation]
) -> list[Violation]:
    """Whoever merges must edit the conflicts. The commit that ends the merge is judged instead."""
    if not (working_tree.is_merging(guarded.checkout) and may_settle(guarded, actor)):
        return violations
    dirty = working_tree.dirty_paths(guarded.checkout.git)
    return [
        each
        for each in violations
        if each.reason not in (OWNED_BY_OTHER, SHARED_ARTIFACT)
        or dirty.get(each.path) not in UNMERGED
    ]


def without_incoming(dirty: dict[str, str]) -> dict[str, str]:
    """The uncommitted paths of a stopped merge, less those that it brought in."""
    return {
        path: code
        for path, code in dirty.items()
        if working_tree.is_unstaged(code) and code not in UNMERGED
    }
