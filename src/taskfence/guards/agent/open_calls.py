"""A call's stay in the record: from when it is allowed until all that it changed has been seen."""

from __future__ import annotations

import os
import time

from taskfence.core import acts
from taskfence.git import commits, working_tree
from taskfence.git.checkout import head_of
from taskfence.git.listing import Listing, is_large
from taskfence.git.process import literal_if_few
from taskfence.guards.spellings import uncommitted_as_recorded
from taskfence.shell import effects as kinds
from taskfence.store.record.calls import COMMIT, Start
from taskfence.store.record.conversations import LOOKED_AT, TEST_LITTER
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import Effects
    from taskfence.store.record.calls import Call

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
            _look_at_all_work(guarded)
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
            stashes=working_tree.stashes(guarded.checkout.git) if stashes else None,
        )
        guarded.calls.put(call)
        hook.to_list = hook.to_list or next(iter(call.roots), "")


def look_around(guarded: GuardedCheckout, conversation: str) -> None:
    """At a whole checkout, so that what its person has done is known before any call."""
    checkout, observer = guarded.checkout, guarded.authors.observer
    flagged = (f"{checkout.root}/{name}" for name in working_tree.flagged_files(checkout.git))
    present, listed = set(filter(os.path.lexists, flagged)), _listed(guarded)
    with guarded.record:
        observer.note_flagged(checkout, present)
        observer.look_at_checkout(checkout, listed)
        guarded.conversations.remember(conversation, LOOKED_AT, [checkout.root])


def close(home: GuardedCheckout, call: Call, goes_on: bool, begun: Listing | None = None) -> None:
    """Look at all that a call may have changed. With `goes_on`, a command of it still runs."""
    places = [each for root in call.roots if (each := home.at(root))]
    listed = {each: {*_listed(each, begun), *_committed_unseen(each, call)} for each in places}
    with home.record:
        observer = home.authors.observer
        observer.look_at_known(each.path for each in home.files.announced_by(call.id))
        for guarded, paths in listed.items():
            new = observer.look_at_checkout(guarded.checkout, paths)
            if call.reach == acts.TESTS:
                home.conversations.remember(call.conversation, TEST_LITTER, new)
        if call.reach == acts.SCRIPT:
            _look_at_all_work(home)
        home.calls.end(call.id)
        if goes_on and call.roots:
            left = call.replace(reach=acts.BACKGROUND, left_at=call.left_at or time.time())
            home.calls.put(left.replace(starts={}, stashes=None))


def _look_at_all_work(home: GuardedCheckout) -> None:
    """A script may reach into any other checkout."""
    if changed := storage.changed_among(home.files.stamps_of_work()):
        home.authors.observer.look_at_known(changed)


def _look_before_a_script(guarded: GuardedCheckout, conversation: str, only_tests: bool) -> None:
    """A crowd has no saves to bring up to date, so it waits for the look after the script."""
    root, me = guarded.checkout.root, guarded.conversations.get(conversation)
    turn_began = me.turn_began if me else time.time()

    def has_looked(since: float) -> bool:
        return root in guarded.conversations.recall(conversation, LOOKED_AT, max(turn_began, since))

    since = 0 if only_tests else time.time() - LISTING_LASTS
    if not (is_large(guarded.checkout) and has_looked(since)):
        if not (guarded.files.has_crowd(root) and has_looked(0)):
            look_around(guarded, conversation)
            return
        guarded.authors.observer.look_at_listed(guarded.checkout, _listed_beside_crowds(guarded))
    stamps = guarded.files.stamps_in(root) | guarded.files.flagged_in(root)
    if changed := storage.changed_among(stamps):
        guarded.authors.observer.look_at_known(changed)


def _listed(guarded: GuardedCheckout, begun: Listing | None = None) -> set[str]:
    """The uncommitted files."""
    if not (begun and begun.checkout.root == guarded.checkout.root):
        begun = Listing(guarded.checkout)
    return uncommitted_as_recorded(guarded, begun.paths())


def _listed_beside_crowds(guarded: GuardedCheckout) -> set[str]:
    """Git is kept from walking the untracked folders that hold a crowd."""
    git, root = guarded.checkout.git, guarded.checkout.root
    dirty = working_tree.dirty_paths(git, (), "--untracked-files=normal")
    untracked = (name for name, code in dirty.items() if code == working_tree.UNTRACKED)
    folders = {name for name in untracked if os.path.isdir(f"{root}/{name}")}
    dirty = {name: code for name, code in dirty.items() if name not in folders}
    if small := [name for name in folders if not guarded.files.has_crowd(root, f"{root}/{name}")]:
        dirty |= working_tree.dirty_paths(git, literal_if_few(small))
    return uncommitted_as_recorded(guarded, dirty)


def _committed_unseen(guarded: GuardedCheckout, call: Call) -> set[str]:
    """What a script wrote and committed at once, less what only caught up with the trunk."""
    checkout = guarded.checkout
    if call.reach == acts.GIT or not (start := call.starts.get(checkout.root)):
        return set()
    made = commits.made_since(checkout, start.bookmark)
    names = set().union(*commits.paths_of(checkout.git, made).values())
    if names and guarded.cache.trunk not in ("", head_of(checkout).commit):
        from taskfence.guards.git.changes import unlike_trunk

        names &= unlike_trunk(guarded, "HEAD")
    seen = {path: guarded.files.get(path) for path in (f"{checkout.root}/{n}" for n in names)}
    return {path for path, file in seen.items() if not file or file.stamp != storage.stamp(path)}


def _where_git_changes_files(effects: Effects) -> list[str]:
    folders = [each.cwd for each in effects.git if not each.leaves_the_files]
    on_head = (each for each in effects.refs if each.kind == kinds.ENTER or not each.branch)
    leave_files = (kinds.PUSH, kinds.NEW_COMMIT, kinds.AMEND)
    return folders + [each.cwd for each in on_head if each.kind not in leave_files]


def _start(guarded: GuardedCheckout) -> Start:
    return Start(commits.reflog_end(guarded.checkout), *head_of(guarded.checkout))
