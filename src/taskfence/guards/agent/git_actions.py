"""Git commands in an agent's shell, followed in order in the checkouts that they act on."""

from __future__ import annotations

import os

from taskfence.core.ownership import WRONG_WORKTREE
from taskfence.repo.checkout import checkouts_around
from taskfence.shell import effects as kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.guards.agent.visit import Visit
    from taskfence.guards.scene import Scene
    from taskfence.shell.effects import GitAction

_ON_THE_INDEX = (kinds.STAGE, kinds.UNSTAGE, kinds.UNTRACK, kinds.COMMIT)


def guard_git(
    visit: Visit, actions: Sequence[GitAction], written: dict[Scene, dict[str, str]]
) -> None:
    """`written` holds the files that the same command line writes, which are judged already."""
    for scene, here in _by_scene(visit, actions).items():
        own_writes = written.get(scene, {})
        if wrecking := [each for each in here if each.kind not in (*_ON_THE_INDEX, kinds.RECORD)]:
            from taskfence.guards.agent.wrecking import WreckingGuard

            WreckingGuard(visit, scene, own_writes).check(wrecking)
        if scene.checkout.name and any(map(_moves_head, here)):
            _protect_worktree(visit, scene)
        if staging := [each for each in here if each.kind in _ON_THE_INDEX]:
            from taskfence.guards.agent.staging import StagingGuard

            StagingGuard(visit, scene, own_writes).check(staging)


def _moves_head(action: GitAction) -> bool:
    if action.kind == kinds.DISCARD:
        return action.target not in ("", "HEAD") and not action.paths
    if action.kind == kinds.RECORD:
        return action.target != "push"
    return action.kind == kinds.SWITCH


def _protect_worktree(visit: Visit, scene: Scene) -> None:
    """Moving another's worktree to a new commit rewrites its files, even if all are committed."""
    hosted = scene.fence(visit.actor(scene)).judge(".", ignored=True)
    if hosted and hosted.reason == WRONG_WORKTREE:
        raise visit.denial(scene, [hosted]).refusal(
            f"refused this command: it would move the HEAD of {scene.checkout.root}."
        )


def _by_scene(visit: Visit, actions: Sequence[GitAction]) -> dict[Scene, list[GitAction]]:
    grouped: dict[Scene, list[GitAction]] = {}
    for action in actions:
        # Git acts on the innermost repository, which may be a plain one inside the project.
        checkout = next(checkouts_around(action.cwd), None)
        if checkout and os.path.isdir(action.cwd) and (scene := visit.scenes.of(checkout)):
            grouped.setdefault(scene, []).append(action)
    return grouped
