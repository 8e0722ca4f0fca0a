"""Judging a shell command before it runs."""

from __future__ import annotations

from taskfence.guards.agent.tool_writes import judge_paths, note_writes
from taskfence.guards.writes import by_checkout, everything_below
from taskfence.shell import effects as kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.shell.effects import Effects


def guard_shell(hook: HookCall) -> None:
    hook.must_be_judged = True
    effects = hook.effects_of(hook.call.command, hook.call.folder)
    hook.must_be_judged = _needs_a_verdict(effects)
    if effects.calls or effects.bypasses:
        from taskfence.guards.agent.own_commands import guard_own_commands

        guard_own_commands(hook, effects)
        hook.must_be_judged = _needs_a_verdict(effects)
    paths, undone = _paths_written(hook, effects)
    moves = any(write.kind == kinds.DELETE for write in effects.writes)
    written = judge_paths(hook, paths, "change", moves)
    if effects.git:
        from taskfence.guards.agent.git_actions import guard_git

        guard_git(hook, effects.git, written)
    if effects.opaque or effects.git or effects.calls:
        from taskfence.guards.agent.watch import announce

        announce(hook, effects)
    hook.check_in(writes=bool(effects.writes or effects.git))
    note_writes(hook, written)
    note_writes(hook, by_checkout(hook.checkouts, undone))


def _needs_a_verdict(effects: Effects) -> bool:
    changes_by_git = any(action.kind != kinds.RECORD for action in effects.git)
    return bool(effects.writes or effects.bypasses) or changes_by_git


def _paths_written(hook: HookCall, effects: Effects) -> tuple[list[str], list[str]]:
    """Those to judge, and those where the conversation only undoes its own foreign write."""
    judged: list[str] = []
    repairs = _repairs(hook, effects)
    undone = list(repairs)
    for write in effects.writes:
        if write.source and write.path in repairs:
            continue
        paths = [write.path]
        if write.tree:
            hook.checkouts.around(hook.call.folder)  # The folder may lie above this checkout.
            paths = everything_below(hook.checkouts, write.path)
        permits = {} if write.kind == kinds.CHANGE else _undo_permits(hook, write.path)
        for path in paths:
            (undone if permits.get(path) == write.kind else judged).append(path)
    return judged, undone


def _repairs(hook: HookCall, effects: Effects) -> set[str]:
    repairs: set[str] = set()
    for source in {write.source for write in effects.writes if write.source}:
        from taskfence.guards.repairs import repaired_from

        restored = [write.path for write in effects.writes if write.source == source]
        for guarded, paths in by_checkout(hook.checkouts, restored).items():
            names = repaired_from(guarded, hook.actor(guarded), source, paths)
            repairs.update(paths[name] for name in names)
    return repairs


def _undo_permits(hook: HookCall, path: str) -> dict[str, str]:
    from taskfence.store.conversations import permits

    guarded = hook.checkouts.holding(path)
    return permits.permits(guarded.checkout, hook.call.conversation) if guarded else {}
