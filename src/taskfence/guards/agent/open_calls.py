"""Putting a shell call into the record. It stays until all that it changed has been seen."""

from __future__ import annotations

import os
import time

from taskfence.core import acts
from taskfence.git import listing, reflog
from taskfence.git.checkout import head_of
from taskfence.shell import effects as kinds
from taskfence.store import marks
from taskfence.store.record.calls import COMMIT, Start
from taskfence.store.record.conversations import LOOKED_AT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.payloads import ToolCall
    from taskfence.git.checkout import Checkout
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import Effects

LISTING_LASTS = 10.0  # Seconds. Any script may overwrite an edit that its person has made since.
_ON_THE_STASH = (kinds.STASH, kinds.APPLY_STASH, kinds.TAKE_STASH)


def open_command(hook: HookCall, effects: Effects, only_tests: bool) -> None:
    """Note what a shell call may do beyond the writes that it announced."""
    commands = [list(call.argv) for call in effects.calls]
    if any(action.kind in (kinds.COMMIT, kinds.RECORD) for action in effects.git):
        commands.append(COMMIT)
    scripted = hook.checkouts.open(effects.opaque)
    if effects.opaque and not scripted:  # A script in /tmp can still be about this project.
        scripted = hook.checkouts.open([hook.call.cwd])
    by_git = hook.checkouts.open([*hook.changes_files_in, *_where_git_changes_files(effects)])
    committed_in = hook.checkouts.open(a.cwd for a in effects.git if a.kind == kinds.COMMIT)
    if not (commands or scripted or by_git):
        return
    hook.has_opened_a_call = True  # From here on, a failure is told.
    hook.checkouts.open([hook.call.cwd, *(each.cwd for each in effects.calls)])
    only_tests = only_tests and not by_git
    reach = acts.GIT if not scripted else acts.TESTS if only_tests else acts.SCRIPT
    stashes = any(action.kind in _ON_THE_STASH for action in effects.git)
    for guarded in hook.checkouts.repositories:
        hook.follow(guarded)
        for each in filter(guarded.is_of_its_clone, scripted):
            _look_before_a_script(each, hook.call.conversation, only_tests)
        if reach == acts.SCRIPT and os.path.isdir(f"{guarded.checkout.common_dir}/worktrees"):
            guarded.look_at_changed(guarded.files.attended())  # It may reach into any of them.
        reached = list(filter(guarded.is_of_its_clone, (*scripted, *by_git)))
        moving = [*reached, *filter(guarded.is_of_its_clone, committed_in)]
        actor = hook.actor(guarded)
        call = hook.opened(guarded).replace(
            began_on_disk=guarded.record.file_clock(),
            reach=reach if reached else "",
            roots=list({each.checkout.root for each in reached}),
            named=sorted(effects.named),
            goes_on=effects.leaves_running,
            waits=hook.waits,
            name=actor.name,
            is_integrator=actor.is_integrator,
            commands=commands,
            is_newly_bound=guarded.checkout.common_dir in hook.new_names,
            client_pid=os.getppid(),
            starts={each.checkout.root: _start(each) for each in moving},
            committing=hook.committing,
            moves_head=hook.moves_head,
            stashes=reflog.stashes(guarded.checkout) if stashes else None,
        )
        guarded.calls.put(call)
        hook.to_list = hook.to_list or next(iter(reached), None)


def mark_script(call: ToolCall, checkout: Checkout) -> None:
    if marks.are_kept_in(checkout) and (index := listing.index_to_list_by(checkout)):
        marks.script(
            call.conversation, call.id, checkout.root, index, listing.needs_threads(checkout)
        )


def _look_before_a_script(guarded: GuardedCheckout, conversation: str, only_tests: bool) -> None:
    """A crowd has no saves to bring up to date, so it waits for the look after the script."""
    root, me = guarded.checkout.root, guarded.conversations.get(conversation)
    turn_began = me.turn_began if me else time.time()

    def has_looked(since: float) -> bool:
        return root in guarded.conversations.recall(conversation, LOOKED_AT, max(turn_began, since))

    since = 0 if only_tests else time.time() - LISTING_LASTS
    if not (listing.is_large(guarded.checkout) and has_looked(since)):
        from taskfence.guards.agent.checkout_looks import listed_beside_crowds, look_around

        if not (guarded.files.has_crowd(root) and has_looked(0)):
            look_around(guarded, conversation)
            return
        guarded.authors.observer.look_at_listed(guarded.checkout, listed_beside_crowds(guarded))
    guarded.look_at_changed(guarded.files.stamps_in(root) | guarded.files.flagged_in(root))


def _where_git_changes_files(effects: Effects) -> list[str]:
    folders = [each.cwd for each in effects.git if not each.leaves_the_files]
    on_head = (each for each in effects.refs if each.kind == kinds.ENTER or not each.branch)
    leave_files = (kinds.PUSH, kinds.NEW_COMMIT, kinds.AMEND)
    return folders + [each.cwd for each in on_head if each.kind not in leave_files]


def _start(guarded: GuardedCheckout) -> Start:
    return Start(reflog.end(guarded.checkout), *head_of(guarded.checkout))
