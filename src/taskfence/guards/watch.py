"""What is noted before a shell call, so that its commands know their caller and its writes show."""

from __future__ import annotations

import os
import time

from taskfence.repo import activity, calls, storage
from taskfence.shell import effects as kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.scene import Scene
    from taskfence.guards.visit import Visit
    from taskfence.shell.effects import Effects

# About 2,500 files. Above that, `git status` takes longer than a hook may, so it runs beside the
# command. A path that it then finds dirty is never offered for restoring.
_LARGEST_INDEX_TO_WAIT_FOR = 256 << 10


def announce(visit: Visit, effects: Effects) -> None:
    commands = [call.argv for call in effects.calls]
    if any(action.kind in (kinds.COMMIT, kinds.RECORD) for action in effects.git):
        commands.append(calls.COMMIT)
    for folder in (
        visit.call.cwd,
        *(call.cwd for call in effects.calls),
        *(action.cwd for action in effects.git),
    ):
        visit.scenes.around(folder)
    watched = list(dict.fromkeys(filter(None, map(visit.scenes.around, effects.opaque))))
    if not commands and not watched:
        return
    for repository, scene in {
        each.checkout.common_dir: each for each in visit.scenes.known
    }.items():
        actor = visit.actor(scene)
        here = [each for each in watched if each.checkout.common_dir == repository]
        call = calls.Call(
            id=visit.call.id,
            conversation=actor.conversation,
            actor=(actor.name, actor.is_integrator),
            commands=commands,
            watched=[each.checkout.root for each in here],
            pending=activity.pending(scene.checkout, actor) if here else [],
            newly_bound=repository in visit.new_names,
            client_pid=os.getppid(),
            started=time.time_ns(),
        )
        calls.begin(scene.checkout, call)
        if scene.board.has_claims or not actor.is_integrator or actor.name:
            for number, each in enumerate(here):
                _record_dirty_paths(each, calls.file_of(scene.checkout, call.id, f".{number}"))


def _record_dirty_paths(scene: Scene, file: str) -> None:
    from taskfence.repo.working_tree import STATUS

    index = storage.signature(f"{scene.checkout.git_dir}/index")
    # `--branch` prints a line even when nothing is dirty, which shows that git got that far.
    pid = scene.checkout.git.start(*STATUS, "--branch", "--no-ahead-behind", into=file)
    if index is None or index[2] <= _LARGEST_INDEX_TO_WAIT_FOR:
        os.waitpid(pid, 0)


def undo_permits(scene: Scene, conversation: str) -> dict[str, str]:
    """The paths that this conversation's own command spoiled and that nobody has touched since,
    each with the kind of write that undoes it."""
    permits = storage.unseal(storage.read(_permit_file(scene, conversation))) or {}
    return {path: kind for path, (kind, seen) in permits.items() if storage.signature(path) == seen}


def permit_undo(scene: Scene, conversation: str, paths: dict[str, str]) -> None:
    wanted = undo_permits(scene, conversation) | paths
    permits = {path: (kind, storage.signature(path)) for path, kind in wanted.items()}
    storage.publish(_permit_file(scene, conversation), storage.seal(permits))


def _permit_file(scene: Scene, conversation: str) -> str:
    return scene.checkout.local(f"undo/{storage.file_name(conversation)}")
