"""Putting a path back as the integration branch has it, which harms nobody."""

from __future__ import annotations

from taskfence.git import objects, working_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.core.actor import Actor
    from taskfence.guards.checkouts import GuardedCheckout


def trunk_versions(guarded: GuardedCheckout) -> set[str]:
    """The integration branch as it is, and as it was when this checkout's branch left it."""
    git, cache = guarded.checkout.git, guarded.cache
    if not cache.trunk or not objects.commit_id(git, "HEAD"):
        return set()
    return {cache.trunk, objects.merge_base(git, "HEAD", *cache.trunk_tips) or cache.trunk}


def unlike_trunk(guarded: GuardedCheckout, commit: str) -> set[str]:
    """The paths that `commit` has as neither of the `trunk_versions` does."""
    git = guarded.checkout.git
    differences = [
        set(objects.changed_paths(git, each, commit)) for each in trunk_versions(guarded)
    ]
    return set.intersection(*differences) if differences else set()


def strays_among(guarded: GuardedCheckout, committed: set[str]) -> set[str]:
    """The paths just committed, less those that only caught up with the integration branch."""
    if guarded.cache.trunk in ("", objects.commit_id(guarded.checkout.git, "HEAD")):
        return committed
    return committed & unlike_trunk(guarded, "HEAD")


def repaired_from(
    guarded: GuardedCheckout, actor: Actor, source: str, paths: Collection[str]
) -> set[str]:
    """Those of `paths` that the branch has changed, and that restoring from `source` puts back.

    A refused delivery or push asks for just that.
    """
    git, board = guarded.checkout.git, guarded.board
    host = board.worktree_holder(guarded.checkout.name)
    if (host and not actor.owns(host.owner)) or board.read_only_skill(actor.name):
        return set()
    if not guarded.cache.trunk or not (commit := objects.commit_id(git, source)):
        return set()
    strayed = unlike_trunk(guarded, "HEAD").intersection(paths)
    if not strayed:
        return set()
    return strayed.difference(unlike_trunk(guarded, commit), working_tree.dirty_paths(git))
