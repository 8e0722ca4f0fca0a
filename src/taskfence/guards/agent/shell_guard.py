"""Judging a shell command before it runs."""

from __future__ import annotations

from taskfence.core import acts
from taskfence.guards.agent.tool_writes import judge_writes, note_writes
from taskfence.guards.writes import everything_below
from taskfence.shell import effects as kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.shell.effects import Effects


ACTS = {kinds.CHANGE: acts.REPLACE, kinds.DELETE: acts.REMOVE, kinds.RESTORE: acts.DISCARD}


def guard_shell(hook: HookCall) -> None:
    hook.must_be_judged = True
    effects = hook.effects_of(hook.call.command, hook.call.folder)
    hook.must_be_judged = _needs_a_verdict(effects)
    if effects.calls or effects.bypasses:
        from taskfence.guards.agent.own_commands import guard_own_commands

        guard_own_commands(hook, effects)
        hook.must_be_judged = _needs_a_verdict(effects)
    sources = {write.path: write.source for write in effects.writes}
    written = judge_writes(hook, _writes(hook, effects), {k: v for k, v in sources.items() if v})
    if effects.git:
        from taskfence.guards.agent.git_actions import guard_git

        guard_git(hook, effects.git, written)
    if effects.opaque or effects.git or effects.calls:
        from taskfence.guards.agent.watch import announce

        announce(hook, effects)
    hook.check_in(writes=bool(effects.writes or effects.git))
    note_writes(hook, written)


def _needs_a_verdict(effects: Effects) -> bool:
    changes_by_git = any(action.kind != kinds.RECORD for action in effects.git)
    return bool(effects.writes or effects.bypasses) or changes_by_git


def _writes(hook: HookCall, effects: Effects) -> dict[str, str]:
    writes: dict[str, str] = {}
    for write in effects.writes:
        paths = [write.path]
        if write.tree:
            hook.checkouts.around(hook.call.folder)  # The folder may lie above this checkout.
            paths = everything_below(hook.checkouts, write.path)
        for path in paths:
            act = ACTS[write.kind]
            writes[path] = act if writes.get(path, act) == act else acts.REPLACE
    return writes
