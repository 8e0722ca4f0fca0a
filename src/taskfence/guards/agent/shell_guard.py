"""Judging a shell command before it runs."""

from __future__ import annotations

from taskfence.guards.agent.tool_writes import judge_paths, note_writes
from taskfence.guards.writes import by_scene, everything_below
from taskfence.shell import effects as kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.visit import Visit
    from taskfence.shell.effects import Effects


def guard_shell(visit: Visit) -> None:
    visit.must_be_judged = True
    effects = visit.effects_of(visit.call.command, visit.call.folder)
    visit.must_be_judged = _needs_a_verdict(effects)
    if effects.calls or effects.bypasses:
        from taskfence.guards.agent.own_commands import guard_own_commands

        guard_own_commands(visit, effects)
        visit.must_be_judged = _needs_a_verdict(effects)
    paths, undone = _paths_written(visit, effects)
    moves = any(write.kind == kinds.DELETE for write in effects.writes)
    written = judge_paths(visit, paths, "change", moves)
    if effects.git:
        from taskfence.guards.agent.git_actions import guard_git

        guard_git(visit, effects.git, written)
    if effects.opaque or effects.git or effects.calls:
        from taskfence.guards.agent.watch import announce

        announce(visit, effects)
    visit.check_in(writes=bool(effects.writes or effects.git))
    note_writes(visit, written)
    note_writes(visit, by_scene(visit.scenes, undone))


def _needs_a_verdict(effects: Effects) -> bool:
    changes_by_git = any(action.kind != kinds.RECORD for action in effects.git)
    return bool(effects.writes or effects.bypasses) or changes_by_git


def _paths_written(visit: Visit, effects: Effects) -> tuple[list[str], list[str]]:
    """Those to judge, and those where the conversation only undoes its own foreign write."""
    judged: list[str] = []
    repairs = _repairs(visit, effects)
    undone = list(repairs)
    for write in effects.writes:
        if write.source and write.path in repairs:
            continue
        paths = [write.path]
        if write.tree:
            visit.scenes.around(visit.call.folder)  # The folder may lie above this checkout.
            paths = everything_below(visit.scenes, write.path)
        permits = {} if write.kind == kinds.CHANGE else _undo_permits(visit, write.path)
        for path in paths:
            (undone if permits.get(path) == write.kind else judged).append(path)
    return judged, undone


def _repairs(visit: Visit, effects: Effects) -> set[str]:
    repairs: set[str] = set()
    for source in {write.source for write in effects.writes if write.source}:
        from taskfence.guards.repairs import repaired_from

        restored = [write.path for write in effects.writes if write.source == source]
        for scene, paths in by_scene(visit.scenes, restored).items():
            names = repaired_from(scene, visit.actor(scene), source, paths)
            repairs.update(paths[name] for name in names)
    return repairs


def _undo_permits(visit: Visit, path: str) -> dict[str, str]:
    from taskfence.repo import undo

    scene = visit.scenes.holding(path)
    return undo.permits(scene.checkout, visit.call.conversation) if scene else {}
