"""Git commands in an agent's shell, followed in order in the checkouts that they act on."""

from __future__ import annotations

import os

from taskfence.git.checkout import checkouts_around
from taskfence.shell import effects as kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import GitAction

_ON_THE_INDEX = (kinds.STAGE, kinds.UNSTAGE, kinds.UNTRACK, kinds.COMMIT)


def guard_git(
    hook: HookCall, actions: Sequence[GitAction], written: dict[GuardedCheckout, dict[str, str]]
) -> None:
    """`written` holds the files that the same command line writes, which are judged already."""
    for guarded, here in _by_checkout(hook, actions).items():
        own_writes = written.get(guarded, {})
        if wrecking := [each for each in here if each.kind not in (*_ON_THE_INDEX, kinds.RECORD)]:
            from taskfence.guards.agent.wrecking import WreckingGuard

            WreckingGuard(hook, guarded, own_writes).check(wrecking)
        if guarded.checkout.name and any(map(_moves_head, here)):
            _protect_worktree(hook, guarded)
        if staging := [each for each in here if each.kind in _ON_THE_INDEX]:
            from taskfence.guards.agent.staging import StagingGuard

            StagingGuard(hook, guarded, own_writes).check(staging)


def _moves_head(action: GitAction) -> bool:
    if action.kind == kinds.DISCARD:
        return action.target not in ("", "HEAD") and not action.paths
    if action.kind == kinds.RECORD:
        return action.target != "push"
    return action.kind == kinds.SWITCH


def _protect_worktree(hook: HookCall, guarded: GuardedCheckout) -> None:
    """Moving another's worktree to a new commit rewrites its files, even if all are committed."""
    if trespass := guarded.fence(hook.actor(guarded)).trespass():
        from taskfence.core.reasons.writes import WouldMoveHead

        denial = hook.denial(guarded, [trespass])
        raise denial.refusal(WouldMoveHead(denial.verdict, guarded.checkout.root))


def _by_checkout(
    hook: HookCall, actions: Sequence[GitAction]
) -> dict[GuardedCheckout, list[GitAction]]:
    grouped: dict[GuardedCheckout, list[GitAction]] = {}
    for action in actions:
        # Git acts on the innermost repository, which may be a plain one inside the project.
        checkout = next(checkouts_around(action.cwd), None)
        if checkout and os.path.isdir(action.cwd) and (guarded := hook.checkouts.of(checkout)):
            grouped.setdefault(guarded, []).append(action)
    return grouped
