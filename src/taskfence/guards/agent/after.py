"""After a call: looking at what it changed, and noting the commits that it made."""

from __future__ import annotations

import os
from functools import partial

from taskfence.core import acts, notices
from taskfence.core.authorship import is_stranger
from taskfence.core.layout import is_inside
from taskfence.core.notices import Notice
from taskfence.git.checkout import Head, head_of
from taskfence.guards import new_text
from taskfence.guards.writes import by_checkout
from taskfence.store.record.conversations import COMMITTED_IN, MADE
from taskfence.system.paths import resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.authorship import Author
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call


def review(hook: HookCall) -> list[str]:
    """What to tell the model about this very call, beside its notices."""
    _open_checkouts(hook)
    reports = []
    for guarded in hook.checkouts.repositories:
        changed = []
        if call := guarded.calls.get(hook.call.id):
            hook.must_be_judged = True
            changed = _close(hook, guarded, call)
            reports.append(_of_a_failure(hook, guarded, call))
        hook.follow(guarded)
        if guarded.record.trouble and _may_have_written(hook):
            hook.notices.append(Notice(notices.NOT_CHECKED, text=guarded.record.trouble))
        reports += _conflict_warnings(hook, changed)
    return list(filter(None, reports))


def _open_checkouts(hook: HookCall) -> None:
    call = hook.call
    folders = [os.path.dirname(resolved(file)) for file in call.files]
    if not hook.checkouts.open([call.folder, call.cwd, *folders]) and call.command:
        # A conversation that stands outside every project may have walked into one.
        effects = hook.effects_of(call.command, call.folder)
        folders = [each.cwd for each in effects.calls] + [each.cwd for each in effects.git]
        folders += [os.path.dirname(write.path) for write in effects.writes]
        hook.checkouts.open(effects.opaque + folders)


def _close(hook: HookCall, guarded: GuardedCheckout, call: Call) -> list[str]:
    """Returns the paths that the call has changed."""
    guarded.authors.look_after(call, partial(new_text.of_tool, hook.call))
    moved = _where_head_moved(guarded, call) if call.conversation else []
    made = _note_history(guarded, call, moved) if moved or call.stashes is not None else []
    # Looking at the checkout forgets who had work in what is committed.
    earlier = _authors_before(moved[0], made) if made and moved else {}
    if call.roots:
        from taskfence.guards.agent.checkout_looks import close

        close(guarded, call, goes_on=call.goes_on or hook.call.is_left_running)
    else:
        guarded.calls.end(call.id)
    if call.stashes is not None and call.conversation:
        from taskfence.guards import stash_losses

        stash_losses.note_made(guarded, call, made)
        if call.stashes and _drops_a_stash(hook):
            stash_losses.review_drops(guarded, call)
    if call.moves_head and call.conversation:
        _note_autostash(guarded, call)
    # A command that can write the record has marked its call as used.
    is_unrecorded = not (call.is_used or hook.call.result.has_failed)
    if is_unrecorded and any("take" in each for each in call.commands):
        from taskfence.guards.agent.own_commands import record_takes

        record_takes(hook)
    if earlier:
        _tell_of_commit(moved[0], call, made[-1], earlier)
    return guarded.files.changed_by(call.id, call.began)


def _note_autostash(home: GuardedCheckout, call: Call) -> None:
    """It becomes an ordinary stash if its rebase or merge is given up the wrong way."""
    from taskfence.git.operations import autostash

    places = filter(None, map(home.at, call.roots))
    if waiting := list(filter(None, (autostash(each.checkout) for each in places))):
        from taskfence.guards import stash_losses

        stash_losses.note_made(home, call, waiting)


def _drops_a_stash(hook: HookCall) -> bool:
    return any(each.drops for each in hook.effects_of(hook.call.command, hook.call.folder).git)


def _of_a_failure(hook: HookCall, guarded: GuardedCheckout, call: Call) -> str:
    is_script = call.reach in (acts.SCRIPT, acts.TESTS) and hook.call.shows_context
    is_ours = any(each[:1] in (["try"], ["restore"]) for each in call.commands)
    if not (is_script and call.conversation) or is_ours:
        return ""
    # In `pytest | tail` the exit code is not the tests'.
    is_masked = call.reach == acts.TESTS and "|" in hook.call.command
    if hook.call.result.has_failed is False and not is_masked:
        return ""
    from taskfence.guards.agent import half_done

    return half_done.remark(guarded, hook.call, call.roots)


def _where_head_moved(home: GuardedCheckout, call: Call) -> list[GuardedCheckout]:
    return [
        guarded
        for root, start in call.starts.items()
        if (guarded := home.at(root))
        and head_of(guarded.checkout) != Head(start.branch, start.commit)
    ]


def _note_history(home: GuardedCheckout, call: Call, moved: list[GuardedCheckout]) -> list[str]:
    """Returns the commits and stashes that the call has made."""
    from taskfence.guards.history import made_during

    conversations, me = home.conversations, call.conversation
    with home.record:
        conversations.remember(me, MADE, made := made_during(home, call))
        conversations.remember(me, COMMITTED_IN, [each.checkout.root for each in moved if made])
        for guarded in moved if call.moves_head else ():
            _tell_of_moved_head(guarded, call)
    return made


def _authors_before(guarded: GuardedCheckout, made: list[str]) -> dict[str, list[Author]]:
    """Of the files that these commits change, as last seen."""
    from taskfence.git import commits

    root, changed = guarded.checkout.root, commits.paths_of(guarded.checkout.git, made)
    files = (guarded.files.get(f"{root}/{name}") for names in changed.values() for name in names)
    return {file.path: guarded.authors.writers(file) for file in files if file and not file.is_lost}


def _tell_of_commit(
    guarded: GuardedCheckout, call: Call, commit: str, earlier: dict[str, list[Author]]
) -> None:
    """Those whose lines it has taken along, as it may when it was asked to."""
    committer = guarded.conversations.author(call.conversation)
    later = guarded.authors.of(earlier, verified=True)
    for path, found in earlier.items():
        remaining = {each.conversation for each in later.get(path, ())}
        for each in found:
            is_taken_along = not each.is_unsure and each.conversation not in remaining
            if is_taken_along and is_stranger(committer, each):
                notice = Notice(notices.COMMITTED, path, committer.label, commit[:12])
                guarded.conversations.post(each.conversation, notice)


def _tell_of_moved_head(guarded: GuardedCheckout, call: Call) -> None:
    conversations, root = guarded.conversations, guarded.checkout.root
    mover, (branch, commit) = conversations.author(call.conversation), head_of(guarded.checkout)
    has_switched = branch != call.starts[root].branch
    where = f"{branch} at {commit[:12]}" if branch else commit[:12]
    for each in conversations.live():
        has_work = root in conversations.checkouts_of(each) and any(
            is_inside(path, root) for path in guarded.files.stamps_of_work(each.id)
        )
        is_here = root in (each.stands_in, *conversations.this_turn(each))
        if (has_work or (has_switched and is_here)) and is_stranger(
            mover, conversations.as_author(each)
        ):
            conversations.post(each.id, Notice(notices.HEAD_MOVED, root, mover.label, where))


def _may_have_written(hook: HookCall) -> bool:
    if not hook.call.command:
        return bool(hook.call.files or hook.call.patch)
    effects = hook.effects_of(hook.call.command, hook.call.folder)
    return bool(effects.writes or effects.opaque)


def _conflict_warnings(hook: HookCall, changed: list[str]) -> list[str]:
    if not changed:
        return []
    from taskfence.guards.agent.conflict_warnings import new_conflicts

    written = by_checkout(hook.checkouts, changed).items()
    return [new_conflicts(guarded, names, hook.call.conversation) for guarded, names in written]
