"""Putting a path back as the integration branch has it, which harms nobody."""

from __future__ import annotations

from taskfence.repo import objects, working_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.core.actor import Actor
    from taskfence.guards.scene import Scene


def unlike_trunk(scene: Scene, commit: str) -> set[str]:
    """The paths that `commit` has neither as the integration branch does, nor as it did when this
    checkout's branch left it."""
    git, trunk = scene.checkout.git, scene.snapshot.trunk
    fork = objects.merge_base(git, "HEAD", *scene.snapshot.trunk_tips) or trunk
    return set(objects.changed_paths(git, trunk, commit)).intersection(
        objects.changed_paths(git, fork, commit)
    )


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
