"""Judging a shell command before it runs."""

from __future__ import annotations

import os

from taskfence.guards.tool_writes import judge_paths, note_writes
from taskfence.guards.writes import everything_below
from taskfence.shell import effects as kinds
from taskfence.shell.analysis import analyze

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.visit import Visit
    from taskfence.shell.effects import Effects


def guard_shell(visit: Visit) -> None:
    visit.must_be_judged = True
    effects = analyze(visit.call.command, visit.call.folder, os.environ)
    visit.must_be_judged = bool(effects.writes or effects.git or effects.bypasses)
    if effects.calls or effects.bypasses:
        from taskfence.guards.own_commands import guard_own_commands

        guard_own_commands(visit, effects)
    moves = any(write.kind == kinds.DELETE for write in effects.writes)
    written = judge_paths(visit, _paths_to_judge(visit, effects), "change", moves)
    if effects.git:
        from taskfence.guards.git_actions import guard_git

        guard_git(visit, effects.git, written)
    if effects.opaque or effects.git or effects.calls:
        from taskfence.guards.watch import announce

        announce(visit, effects)
    visit.check_in(writes=bool(effects.writes or effects.git))
    note_writes(visit, written)


def _paths_to_judge(visit: Visit, effects: Effects) -> list[str]:
    paths = []
    for write in effects.writes:
        if write.tree:
            visit.scenes.around(visit.call.folder)  # The folder may lie above this checkout.
            paths += everything_below(visit.scenes, write.path)
        elif write.kind == kinds.CHANGE or not _may_undo(visit, write.path, write.kind):
            paths.append(write.path)
    return paths


def _may_undo(visit: Visit, path: str, kind: str) -> bool:
    from taskfence.guards.watch import undo_permits

    scene = visit.scenes.holding(path)
    return scene is not None and undo_permits(scene, visit.call.conversation).get(path) == kind
