"""Git commands in an agent's shell, followed in order in the checkouts that they act on."""

from __future__ import annotations

import os

from taskfence.git.checkout import checkouts_around
from taskfence.guards.agent.tool_writes import Writes
from taskfence.shell import effects as kinds
from taskfence.shell.effects import ON_THE_INDEX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import Effects, GitAction, RefChange


def guard_git(hook: HookCall, effects: Effects, written: dict[GuardedCheckout, Writes]) -> None:
    """`written` holds the files that the same line writes. It gains those that git would."""
    if any(each.anywhere for each in effects.git) or any(each.anywhere for each in effects.refs):
        from taskfence.guards.agent.git_commands.unread import spread

        spread(hook, effects)
    folders = [each.cwd for each in effects.git] + [each.cwd for each in effects.refs]
    inner = {cwd: next(checkouts_around(cwd), None) for cwd in folders if os.path.isdir(cwd)}
    for repository in {each.root: each for each in inner.values() if each}.values():
        if not (guarded := hook.checkouts.around(repository.root)):
            continue
        hook.follow(guarded)
        here = {cwd for cwd, found in inner.items() if found and found.root == repository.root}
        actions = [each for each in effects.git if each.cwd in here]
        changes = [each for each in effects.refs if each.cwd in here]
        if repository.root != guarded.checkout.root:  # A submodule: only its files are ours.
            actions, changes = [each for each in actions if each.kind not in ON_THE_INDEX], []
        writes = written.setdefault(guarded, Writes(hook, guarded))
        if wrecking := [each for each in actions if each.kind not in (*ON_THE_INDEX, kinds.RECORD)]:
            from taskfence.guards.agent.git_commands.wrecking import WreckingGuard

            WreckingGuard(hook, writes, repository).check(wrecking)
        if repository.root == guarded.checkout.root and _any_moves_head(actions, changes):
            _protect_head(hook, guarded)
            hook.moves_head = True
        if any(change.kind != kinds.NEW_COMMIT for change in changes):
            from taskfence.guards.agent.git_commands.rewriting import guard_history

            guard_history(hook, guarded, changes)
        if staging := [each for each in actions if each.kind in ON_THE_INDEX]:
            from taskfence.guards.agent.git_commands.staging import StagingGuard

            guard = StagingGuard(hook, writes)
            guard.check(staging)
            effects.opaque += [repository.root] if guard.runs_scripts else []


def _any_moves_head(actions: list[GitAction], changes: list[RefChange]) -> bool:
    """Commits do not count, nor do commands whose folder is unknown."""
    return any(_moves_head(action) for action in actions if not action.anywhere) or any(
        change.kind == kinds.ENTER
        or (change.kind == kinds.MOVE and not change.branch and change.to not in ("HEAD", "@"))
        for change in changes
        if not change.anywhere
    )


def _moves_head(action: GitAction) -> bool:
    if action.kind == kinds.DISCARD:
        return action.target not in ("", "HEAD") and not action.paths
    if action.kind == kinds.RECORD:
        return action.target not in ("commit", "push")
    return action.kind == kinds.SWITCH


def _protect_head(hook: HookCall, guarded: GuardedCheckout) -> None:
    if violation := guarded.fence(hook.actor(guarded)).verdict_on_moving_head():
        from taskfence.core.reasons.writes import WouldMoveHead

        denial = hook.denial(guarded, [violation])
        raise denial.refusal(WouldMoveHead(denial.verdict, guarded.checkout.root))
