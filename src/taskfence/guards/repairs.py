"""Putting a path back as the integration branch has it, which harms nobody."""

from __future__ import annotations

from taskfence.repo import objects, working_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.core.actor import Actor
    from taskfence.guards.scene import Scene


def trunk_versions(scene: Scene) -> set[str]:
    """The integration branch as it is, and as it was when this checkout's branch left it."""
    git, snapshot = scene.checkout.git, scene.snapshot
    if not snapshot.trunk or not objects.commit_id(git, "HEAD"):
        return set()
    return {snapshot.trunk, objects.merge_base(git, "HEAD", *snapshot.trunk_tips) or snapshot.trunk}


def unlike_trunk(scene: Scene, commit: str) -> set[str]:
    """The paths that `commit` has as neither of the `trunk_versions` does."""
    git = scene.checkout.git
    differences = [set(objects.changed_paths(git, each, commit)) for each in trunk_versions(scene)]
    return set.intersection(*differences) if differences else set()


def strays_among(scene: Scene, committed: set[str]) -> set[str]:
    """The paths just committed, less those that only caught up with the integration branch."""
    if scene.snapshot.trunk in ("", objects.commit_id(scene.checkout.git, "HEAD")):
        return committed
    return committed & unlike_trunk(scene, "HEAD")


def repaired_from(scene: Scene, actor: Actor, source: str, paths: Collection[str]) -> set[str]:
    """Those of `paths` that the branch has changed, and that restoring from `source` puts back.

    A refused delivery or push asks for just that.
    """
    git, board = scene.checkout.git, scene.board
    host = board.worktree_holder(scene.checkout.name)
    if (host and not actor.owns(host.owner)) or board.read_only_skill(actor.name):
        return set()
    if not scene.snapshot.trunk or not (commit := objects.commit_id(git, source)):
        return set()
    strayed = unlike_trunk(scene, "HEAD").intersection(paths)
    if not strayed:
        return set()
    return strayed.difference(unlike_trunk(scene, commit), working_tree.dirty_paths(git))
