"""What is noted before a shell call, so that its commands know their caller and its writes show."""

from __future__ import annotations

import os

from taskfence.core.layout import least_crowded_first
from taskfence.git import commits, working_tree
from taskfence.git.checkout import head_of
from taskfence.guards.agent.tool_writes import open_call
from taskfence.shell import effects as kinds
from taskfence.store.conversations import calls
from taskfence.store.saves.copies import MOST_FILES_A_CALL
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from taskfence.git.checkout import Checkout
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import Effects

# About 2,500 files. Above that, `git status` takes longer than a hook may, so it runs beside the
# command. A path that it then finds dirty is never offered for restoring.
LARGEST_INDEX_TO_WAIT_FOR = 256 << 10
_LEAVES_FILES_ALONE = (kinds.STAGE, kinds.UNSTAGE, kinds.UNTRACK)


def announce(hook: HookCall, effects: Effects) -> None:
    commands = [call.argv for call in effects.calls]
    if any(action.kind in (kinds.COMMIT, kinds.RECORD) for action in effects.git):
        commands.append(calls.COMMIT)
    watched = _checkouts_to_watch(hook, effects)
    changed = hook.checkouts.open([*hook.changes_files_in, *_where_git_changes_files(effects)])
    if not (commands or watched or changed):
        return
    hook.has_opened_a_call = True
    hook.checkouts.open([hook.call.cwd, *(each.cwd for each in effects.calls)])
    for guarded in hook.checkouts.repositories:
        hook.follow(guarded)
        repository = guarded.checkout.common_dir
        here = [each for each in (*watched, *changed) if each.checkout.common_dir == repository]
        call = _record(hook, guarded, effects, commands, here)
        call.watched = [each.checkout.root for each in watched if each in here]
        if hook.call.conversation:
            open_call(hook, guarded, waits=hook.waits)
        if calls.begin(guarded.checkout, call):
            for each in (each for each in watched if each in here):
                _look_before(each, calls.baseline_of(guarded.checkout, call, each.checkout.root))
        elif watched and not guarded.conversations.cannot_be_written:  # That is said afterwards.
            hook.note_unwritable(guarded)


def save_uncommitted(guarded: GuardedCheckout, names: Iterable[str] | None) -> None:
    """Save the versions that are new since the last look. None means the paths of that look."""
    checkout = guarded.checkout
    file = checkout.local(f"looks/{storage.file_name(checkout.root)}")
    seen = storage.unseal(storage.read(file)) or {}
    now = {
        name: storage.signature(f"{checkout.root}/{name}")
        for name in (seen if names is None else names)
    }
    if now == seen:
        return
    new = [f"{checkout.root}/{name}" for name in now if now[name] != seen.get(name)]
    with guarded.authors as authors:
        authors.catch_up(new := least_crowded_first(new)[:MOST_FILES_A_CALL])
        for work in authors.tracked(checkout, new, ask=False):
            if not work.pending:
                authors.look_at(work)
                authors.saver.save_found(work)
    storage.publish(file, storage.seal(now))


def _checkouts_to_watch(hook: HookCall, effects: Effects) -> list[GuardedCheckout]:
    checkouts = hook.checkouts.open(effects.opaque)
    if effects.opaque and not checkouts:  # A script in /tmp can still be about this project.
        return hook.checkouts.open([hook.call.cwd])
    return checkouts


def _where_git_changes_files(effects: Effects) -> list[str]:
    actions = (each for each in effects.git if each.kind not in _LEAVES_FILES_ALONE)
    folders = [each.cwd for each in actions if (each.kind, each.target) != (kinds.RECORD, "push")]
    on_head = (each for each in effects.refs if each.kind == kinds.ENTER or not each.branch)
    return folders + [each.cwd for each in on_head if each.kind != kinds.PUSH]


def _record(
    hook: HookCall,
    guarded: GuardedCheckout,
    effects: Effects,
    commands: list[tuple[str, ...]],
    changed: list[GuardedCheckout],
) -> calls.Call:
    checkout, actor = guarded.checkout, hook.actor(guarded)
    stashes = any(action.kind == kinds.STASH for action in effects.git)
    return calls.Call(
        id=hook.call.id,
        conversation=actor.conversation,
        actor=(actor.name, actor.is_integrator),
        commands=commands,
        starts={each.checkout.root: _start(each.checkout) for each in changed},
        watched=[],
        committing=hook.committing,
        moves_head=hook.moves_head,
        stashes=working_tree.stashes(checkout.git) if stashes else None,
        newly_bound=checkout.common_dir in hook.new_names,
        client_pid=os.getppid(),
    )


def _start(checkout: Checkout) -> calls.Start:
    return commits.reflog_end(checkout), working_tree.is_merging(checkout), *head_of(checkout)


def _look_before(guarded: GuardedCheckout, baseline: str) -> None:
    checkout, authors = guarded.checkout, guarded.authors
    index = storage.signature(f"{checkout.git_dir}/index")
    is_large = index is not None and index[2] > LARGEST_INDEX_TO_WAIT_FOR
    pid = working_tree.start_recording_status(checkout, baseline, is_large)
    # With old settings nothing follows a file tool, so what it has written is not saved yet.
    unreported = (each for each in authors.conversations.listed() if each.has_old_settings)
    if paths := [path for each in unreported for call in each.calls.values() for path in call[1]]:
        authors.catch_up(paths)
    dirty = None
    if not is_large:
        os.waitpid(pid, 0)
        dirty = working_tree.recorded_status(baseline)
    save_uncommitted(guarded, dirty and working_tree.with_submodules(checkout.root, dirty))
