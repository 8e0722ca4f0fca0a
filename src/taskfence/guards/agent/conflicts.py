"""A merge or rebase that has stopped: what is in the checkout then is partly git's own doing."""

from __future__ import annotations

from taskfence.core.ownership import OWNED_BY_OTHER, SHARED_ARTIFACT
from taskfence.repo import working_tree
from taskfence.repo.working_tree import UNMERGED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.actor import Actor
    from taskfence.core.ownership import Violation
    from taskfence.guards.scene import Scene


def may_settle(scene: Scene, actor: Actor) -> bool:
    """In a checkout that others share, a stopped merge may be somebody else's."""
    host = scene.board.worktree_holder(scene.checkout.name)
    return actor.owns(host.owner) if host else actor.is_integrator


def without_conflicts(scene: Scene, actor: Actor, violations: list[Violation]) -> list[Violation]:
    """Whoever merges must edit the conflicts. The commit that ends the merge is judged instead."""
    if not (working_tree.is_merging(scene.checkout) and may_settle(scene, actor)):
        return violations
    dirty = working_tree.dirty_paths(scene.checkout.git)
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
