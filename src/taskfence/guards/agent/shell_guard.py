"""Judging a shell command before it runs."""

from __future__ import annotations

from taskfence.core import acts
from taskfence.shell import effects as kinds
from taskfence.store import installation
from taskfence.store.record.database import READERS_PATIENCE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.shell.effects import Effects, GitAction


def guard_shell(hook: HookCall) -> None:
    hook.must_be_judged = True
    effects = hook.effects = hook.effects_of(hook.call.command, hook.call.folder)
    as_read = list(effects.opaque)  # The guards may find more to watch.
    hook.must_be_judged = _needs_a_verdict(effects)
    if not (hook.must_be_judged or effects.opaque or effects.git or effects.calls):
        hook.checkouts.wait_at_most(READERS_PATIENCE)
    hook.follow(hook.home)
    if effects.calls or effects.bypasses:
        from taskfence.guards.agent.own_commands import guard_own_commands

        guard_own_commands(hook, effects)
        hook.must_be_judged = _needs_a_verdict(effects)
    if effects.kills or effects.installs:
        _guard_what_worktrees_share(hook, effects)
    if effects.writes or effects.git or effects.refs:
        _guard_writes(hook, effects)
    if effects.opaque or effects.git or effects.refs or effects.calls:
        from taskfence.guards.agent.open_calls import open_command

        open_command(hook, effects, effects.only_tests and effects.opaque == as_read)
    hook.check_in(writes=bool(effects.writes or effects.git))


def _guard_writes(hook: HookCall, effects: Effects) -> None:
    from taskfence.guards.agent import tool_writes

    if any(each.found_in or each.tree or each.path.endswith(".lock") for each in effects.writes):
        from taskfence.guards.agent.fair_writes import to_judge

        effects.writes = to_judge(hook, effects.writes)
    if effects.writes and installation.is_global():
        from taskfence.guards.agent.user_settings import guard_user_settings

        guard_user_settings(hook, {write.path: write.kind for write in effects.writes})
    otherwise_written = {write.path for write in effects.writes if not write.source}
    sources = {w.path: w.source for w in effects.writes if w.path not in otherwise_written}
    written = tool_writes.gather(hook, _acts(hook, effects), sources)
    if effects.git or effects.refs:
        from taskfence.guards.agent.git_commands.actions import guard_git

        for writes in written.values():
            writes.judge()
        guard_git(hook, effects, written)
    if (by_git := list(filter(_may_take_ignored_files, effects.git))) or hook.removed:
        from taskfence.guards.agent.ignored_sweeps import save_before

        save_before(hook, written.values(), by_git)
    for writes in written.values():
        writes.allow()
    effects.opaque += [guarded.checkout.root for guarded in written if written[guarded].are_many]


def _guard_what_worktrees_share(hook: HookCall, effects: Effects) -> None:
    from taskfence.guards.agent.neighbours import Neighbours

    if not (neighbours := Neighbours.of(hook)):
        return
    if effects.kills:
        from taskfence.guards.agent.kills import guard_kills

        hook.must_be_judged = True  # A kill cannot be watched, or taken back.
        guard_kills(neighbours, effects.kills)
    if effects.installs:
        from taskfence.guards.agent.installs import guard_installs

        guard_installs(neighbours, effects.installs, hook.call)


def _needs_a_verdict(effects: Effects) -> bool:
    changes_by_git = any(action.kind != kinds.RECORD for action in effects.git)
    rewrites_history = any(
        each.kind not in (kinds.NEW_COMMIT, kinds.MERGE) for each in effects.refs
    )
    return bool(effects.writes or effects.bypasses) or changes_by_git or rewrites_history


def _may_take_ignored_files(action: GitAction) -> bool:
    if action.kind == kinds.CLEAN:
        return action.ignored
    revision = {kinds.SWITCH: action.source, kinds.DISCARD: action.target}.get(action.kind, "")
    return revision not in ("", "HEAD")


def _acts(hook: HookCall, effects: Effects) -> dict[str, str]:
    """The act on each absolute path. Two different ones amount to replacing the file."""
    from taskfence.guards.folders import everything_below

    found: dict[str, str] = {}
    for write in effects.writes:
        paths = [write.path]
        if write.tree:
            hook.checkouts.around(hook.call.folder)  # The folder may lie above this checkout.
            paths = everything_below(hook.checkouts, write.path)
            if write.kind == acts.REMOVE and not write.is_moved:
                hook.swept.update(paths)
                hook.removed.add(write.path)
        elif write.is_unnamed and not write.is_moved:
            hook.swept.add(write.path)
        for path in paths:
            found[path] = write.kind if found.get(path, write.kind) == write.kind else acts.REPLACE
    return found
