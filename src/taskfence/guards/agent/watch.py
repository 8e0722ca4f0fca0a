"""What is noted before a shell call, so that its commands know their caller and its writes show."""

from __future__ import annotations

import os
import time

from taskfence.git import working_tree
from taskfence.shell import effects as kinds
from taskfence.store.conversations import activity, calls
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import Effects

# About 2,500 files. Above that, `git status` takes longer than a hook may, so it runs beside the
# command. A path that it then finds dirty is never offered for restoring.
LARGEST_INDEX_TO_WAIT_FOR = 256 << 10


def announce(hook: HookCall, effects: Effects) -> None:
    commands = [call.argv for call in effects.calls]
    if any(action.kind in (kinds.COMMIT, kinds.RECORD) for action in effects.git):
        commands.append(calls.COMMIT)
    watched = _checkouts_to_watch(hook, effects)
    if not commands and not watched:
        return
    hook.checkouts.open([hook.call.cwd, *(each.cwd for each in effects.calls)])
    for guarded in hook.checkouts.repositories:
        here = [each for each in watched if each.checkout.common_dir == guarded.checkout.common_dir]
        _begin(hook, guarded, commands, here)


def _checkouts_to_watch(hook: HookCall, effects: Effects) -> list[GuardedCheckout]:
    checkouts = hook.checkouts.open(effects.opaque)
    if effects.opaque and not checkouts:  # A script in /tmp can still be about this project.
        return hook.checkouts.open([hook.call.cwd])
    return checkouts


def _begin(
    hook: HookCall,
    guarded: GuardedCheckout,
    commands: list[tuple[str, ...]],
    watched: list[GuardedCheckout],
) -> None:
    checkout, actor = guarded.checkout, hook.actor(guarded)
    call = calls.Call(
        id=hook.call.id,
        conversation=actor.conversation,
        actor=(actor.name, actor.is_integrator),
        commands=commands,
        watched={each.checkout.root: _starting_point(each.checkout) for each in watched},
        pending=activity.pending(checkout, actor) if watched else [],
        newly_bound=checkout.common_dir in hook.new_names,
        client_pid=os.getppid(),
        started=time.time_ns(),
    )
    is_recorded = calls.begin(checkout, call)
    may_write_anything = (
        actor.is_integrator
        and not guarded.board.has_claims
        and not guarded.board.read_only_skill(actor.name)
    )
    if is_recorded and not may_write_anything:
        for each in watched:
            _record_baseline(each, calls.baseline_of(checkout, call, each.checkout.root))


def _starting_point(checkout: Checkout) -> tuple[int, bool]:
    return working_tree.reflog_end(checkout), working_tree.is_merging(checkout)


def _record_baseline(guarded: GuardedCheckout, file: str) -> None:
    index = storage.signature(f"{guarded.checkout.git_dir}/index")
    pid = working_tree.start_recording_status(guarded.checkout.git, file)
    if index is None or index[2] <= LARGEST_INDEX_TO_WAIT_FOR:
        os.waitpid(pid, 0)
