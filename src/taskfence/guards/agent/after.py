"""After a call: crediting and saving what it wrote, and closing its records."""

from __future__ import annotations

import os

from taskfence.core import notices
from taskfence.core.authorship import is_stranger
from taskfence.core.layout import is_inside
from taskfence.core.notices import Notice
from taskfence.git.checkout import head_of
from taskfence.guards.writes import by_checkout
from taskfence.store.conversations import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.conversations.calls import Call

_MOST_COMMITS_REMEMBERED = 200


def review(hook: HookCall) -> list[str]:
    """What to tell the model about this very call, beside its notices."""
    _open_checkouts(hook)
    reports = []
    for guarded in hook.checkouts.repositories:
        changed = _finish_writes(hook, guarded)
        if hook.call.command and (call := calls.find(guarded.checkout, hook.call.id)):
            try:
                reports += _review_shell_call(hook, guarded, call, changed)
            finally:
                calls.end(guarded.checkout, call)
        hook.follow(guarded)
        if guarded.conversations.cannot_be_written and _may_have_written(hook):
            hook.note_unwritable(guarded)
        reports += _conflict_warnings(hook, changed)
    return list(filter(None, reports))


def _open_checkouts(hook: HookCall) -> None:
    call = hook.call
    folders = [os.path.dirname(os.path.realpath(file)) for file in call.files]
    if not hook.checkouts.open([call.folder, call.cwd, *folders]) and call.command:
        # A conversation that stands outside every project may have walked into one.
        effects = hook.effects_of(call.command, call.folder)
        folders = [each.cwd for each in effects.calls] + [each.cwd for each in effects.git]
        folders += [os.path.dirname(write.path) for write in effects.writes]
        hook.checkouts.open(effects.opaque + folders)


def _finish_writes(hook: HookCall, guarded: GuardedCheckout) -> list[str]:
    """Returns the announced paths that the call has changed."""
    conversation = hook.call.conversation
    record = guarded.conversations.get(conversation)
    if record is None or hook.call.id not in record.calls:
        return []
    hook.must_be_judged = True
    with guarded.authors as authors:
        me = authors.conversations.edit(conversation)
        me.confirms_edits |= not hook.call.command
        opened = me.calls.pop(hook.call.id, None)
        changed = authors.finish(conversation, opened[1] if opened else ())
        hook.follow(guarded)
    return changed


def _review_shell_call(
    hook: HookCall, home: GuardedCheckout, call: Call, changed: list[str]
) -> list[str]:
    """Adds to `changed` what its scripts wrote."""
    reports = []
    for root in call.watched:
        has_baseline = os.path.exists(calls.baseline_of(home.checkout, call, root))
        if has_baseline and (guarded := hook.checkouts.around(root)):
            from taskfence.guards.agent.script_check import ScriptCheck

            hook.must_be_judged = True
            check = ScriptCheck(hook, guarded, call)
            reports.append(check.report())
            changed += check.credited
    if call.conversation and (call.stashes is not None or _moved(hook, call)):
        _note_history(hook, home, call)
    return reports


def _moved(hook: HookCall, call: Call) -> list[GuardedCheckout]:
    """The checkouts whose HEAD is not where the call found it."""
    found = hook.checkouts.open(root for root in call.starts if os.path.isdir(root))
    starts = {each: call.starts.get(each.checkout.root) for each in found}
    return [each for each, start in starts.items() if start and head_of(each.checkout) != start[2:]]


def _note_history(hook: HookCall, home: GuardedCheckout, call: Call) -> None:
    from taskfence.guards.history import made_during

    with home.authors as authors:
        me, moved = authors.conversations.edit(call.conversation), _moved(hook, call)
        if made := made_during(home, call):
            me.commits = (*me.commits, *made)[-_MOST_COMMITS_REMEMBERED:]
        if made and moved:
            me.note_work_in(*(each.checkout.root for each in moved))
            authors.verify(authors.catch_up(me.files))
            authors.reindex(me, list(me.files))
        for guarded in moved if call.moves_head else ():
            _tell_of_moved_head(guarded, call)


def _tell_of_moved_head(guarded: GuardedCheckout, call: Call) -> None:
    authors, root = guarded.authors, guarded.checkout.root
    mover, (branch, commit) = authors.author(call.conversation), head_of(guarded.checkout)
    has_switched = branch != call.starts[root][2]
    where = f"{branch} at {commit[:12]}" if branch else commit[:12]
    for record in authors.conversations.live():
        has_work = root in record.worked_in and any(is_inside(path, root) for path in record.files)
        is_concerned = has_work or (has_switched and root in (record.stands_in, *record.this_turn))
        if is_concerned and is_stranger(mover, authors.author(record.id)):
            authors.conversations.post(
                record.id, Notice(notices.HEAD_MOVED, root, mover.label, where)
            )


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
