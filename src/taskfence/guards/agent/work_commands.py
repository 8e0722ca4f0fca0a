"""What the hook does for `diff`, `commit`, `undo`, `try` and `restore --lost`."""

from __future__ import annotations

import time

from taskfence.clients import CLIENTS
from taskfence.core import acts
from taskfence.core.authorship import session_of
from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons.work import SameCommandRunning
from taskfence.errors import Refused, TaskfenceError, refused
from taskfence.shell.effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call

_PATIENCE, _PAUSE = 3.0, 0.05


def take_turn(hook: HookCall, guarded: GuardedCheckout, argv: Sequence[str]) -> None:
    """Where shells look alike, a command knows its caller only by its words. Raises `Refused`."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        with guarded.record:
            if not any(_is_rival(hook, guarded, each, argv) for each in guarded.calls.in_shells()):
                call = guarded.calls.get(hook.call.id) or hook.opened(guarded)
                guarded.calls.put(call.replace(commands=[*call.commands, list(argv)]))
                return
        if time.monotonic() > deadline:
            break
        time.sleep(_PAUSE)
    handle = guarded.conversations.author(hook.call.conversation).handle
    is_plain = handle and "--of" not in argv and UNKNOWN not in "".join(argv)
    distinct = Hint("Or name yourself in it", taskfence(argv[0], "--of", handle, *argv[1:]))
    raise refused(SameCommandRunning(argv[0]), distinct if is_plain else None)


def prepare_undo(
    hook: HookCall,
    guarded: GuardedCheckout,
    here: str,
    paths: Sequence[str],
    options: Mapping[str, Sequence[str]],
) -> None:
    """For a client whose sandbox lets the command write the files, and not the git directory."""
    change = options.get("--change", [None])[-1]
    is_unread = UNKNOWN in "".join([*paths, *(v for values in options.values() for v in values)])
    if not CLIENTS[hook.call.client].git_dir_option or "--dry-run" in options or is_unread:
        return
    if change is not None and not _is_an_id(change):
        return
    from taskfence.guards.scope import Scope
    from taskfence.guards.undo_plan import Plan
    from taskfence.guards.undo_preparation import Preparation

    of, turn = options.get("--of", ()), "--turn" in options
    try:
        with guarded.record:
            scope = Scope(guarded, hook.actor(guarded), here, of, paths)
            plan = Plan(scope, turn, None if change is None else int(change)).judged()
            call = guarded.calls.get(hook.call.id) or hook.opened(guarded)
            Preparation(plan).writes.announce(call)
    except (Refused, TaskfenceError):
        pass  # The command says so itself.


def judge_taking_back(
    hook: HookCall, guarded: GuardedCheckout, here: str, loss_ids: Sequence[str]
) -> None:
    """To take back another's edit is an edit, and is judged before it runs. Raises `Refused`."""
    from taskfence.store.record.losses import Losses

    ids = sorted({int(each) for each in loss_ids if _is_an_id(each)}, reverse=True)
    with guarded.record:
        wanted = [loss for each in ids for loss in Losses(guarded.record).named(each)]
        if any(loss.act == acts.EDIT for loss in wanted):
            from taskfence.guards.put_back_plan import Plan

            try:
                Plan(guarded, hook.actor(guarded), here, wanted)
            except TaskfenceError:
                pass  # The command says so itself.


def _is_an_id(word: str) -> bool:
    return word.isdecimal() and len(word) < 18


def _is_rival(hook: HookCall, guarded: GuardedCheckout, other: Call, argv: Sequence[str]) -> bool:
    """A call of one command is out of the way once that has started."""
    me, client = hook.call.conversation, CLIENTS[hook.call.client]
    if other.conversation == me or other.left_at or time.time() > other.counts_until:
        return False
    if other.is_used and len(other.commands) == 1:
        return False
    if guarded.conversations.author(other.conversation).client != hook.call.client:
        return False
    is_family = session_of(other.conversation) == session_of(me)
    looks_alike = not client.session_variable or (is_family and not client.shell_names_subagents)
    return looks_alike and any(_may_be_same(each, argv) for each in other.commands)


def _may_be_same(one: Sequence[str], other: Sequence[str]) -> bool:
    pairs = zip(one, other, strict=False)
    return len(one) == len(other) and all(a == b or UNKNOWN in a + b for a, b in pairs)
