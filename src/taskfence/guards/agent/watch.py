"""What is noted before a shell call, so that its commands know their caller and its writes show."""

from __future__ import annotations

import os
import time

from taskfence.repo import activity, calls, storage, working_tree
from taskfence.shell import effects as kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.visit import Visit
    from taskfence.guards.scene import Scene
    from taskfence.repo.checkout import Checkout
    from taskfence.shell.effects import Effects

# About 2,500 files. Above that, `git status` takes longer than a hook may, so it runs beside the
# command. A path that it then finds dirty is never offered for restoring.
LARGEST_INDEX_TO_WAIT_FOR = 256 << 10


def announce(visit: Visit, effects: Effects) -> None:
    commands = [call.argv for call in effects.calls]
    if any(action.kind in (kinds.COMMIT, kinds.RECORD) for action in effects.git):
        commands.append(calls.COMMIT)
    watched = _scenes_to_watch(visit, effects)
    if not commands and not watched:
        return
    visit.scenes.open([visit.call.cwd, *(each.cwd for each in effects.calls)])
    for scene in visit.scenes.repositories:
        here = [each for each in watched if each.checkout.common_dir == scene.checkout.common_dir]
        _begin(visit, scene, commands, here)


def _scenes_to_watch(visit: Visit, effects: Effects) -> list[Scene]:
    scenes = visit.scenes.open(effects.opaque)
    if effects.opaque and not scenes:  # A script in /tmp can still be about this project.
        return visit.scenes.open([visit.call.cwd])
    return scenes


def _begin(
    visit: Visit, scene: Scene, commands: list[tuple[str, ...]], watched: list[Scene]
) -> None:
    checkout, actor = scene.checkout, visit.actor(scene)
    call = calls.Call(
        id=visit.call.id,
        conversation=actor.conversation,
        actor=(actor.name, actor.is_integrator),
        commands=commands,
        watched={each.checkout.root: _starting_point(each.checkout) for each in watched},
        pending=activity.pending(checkout, actor) if watched else [],
        newly_bound=checkout.common_dir in visit.new_names,
        client_pid=os.getppid(),
        started=time.time_ns(),
    )
    is_recorded = calls.begin(checkout, call)
    may_write_anything = (
        actor.is_integrator
        and not scene.board.has_claims
        and not scene.board.read_only_skill(actor.name)
    )
    if is_recorded and not may_write_anything:
        for each in watched:
            _record_baseline(each, calls.baseline_of(checkout, call, each.checkout.root))


def _starting_point(checkout: Checkout) -> tuple[int, bool]:
    return working_tree.reflog_end(checkout), working_tree.is_merging(checkout)


def _record_baseline(scene: Scene, file: str) -> None:
    index = storage.signature(f"{scene.checkout.git_dir}/index")
    pid = working_tree.start_recording_status(scene.checkout.git, file)
    if index is None or index[2] <= LARGEST_INDEX_TO_WAIT_FOR:
        os.waitpid(pid, 0)
