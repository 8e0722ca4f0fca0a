"""Recording a change with all that its lines' authors will later be worked out from."""

from __future__ import annotations

from taskfence.core import acts, changes, notices
from taskfence.core.authorship import LONGEST_CALL, session_of
from taskfence.core.lines import APPLIED, FORMATTED, TYPED
from taskfence.core.notices import Notice
from taskfence.store.record import undos
from taskfence.store.record.files import CLEAN, Share
from taskfence.store.saves.copies import TOO_LARGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call
    from taskfence.store.record.files import Change, File
    from taskfence.store.record.undos import PlannedUndo

RESTORING = "restore "  # How the id of a `restore`'s call begins.
PUTTING_BACK = f"{RESTORING}lost "


def add_change(home: GuardedCheckout, change: Change, after: File) -> Change:
    if undo := undos.planned(home.record, change.path):
        undos.forget(home.record, change.path)
        versions = [each.copy if each else "" for each in (change.before, change.after)]
        if versions == [undo.before, undo.after] and change.at < undo.at + LONGEST_CALL:
            change = _as_undo(home, change, undo, after)
    maker = home.conversations.get(session_of(change.makers[0])) if change.makers else None
    home.record.put(
        change.replace(
            head=after.head,
            turn=maker.turn_began if maker else 0,
            manner=_manner(home, change),
            is_missing=not after.stamp,
            is_as_head=after.status == CLEAN or _is_large_and_clean(after),
        )
    )
    return change


def _manner(home: GuardedCheckout, change: Change) -> str:
    if change.cause in changes.BY_SCRIPTS and change.is_loss:
        # Harm is its maker's, though another had once done the same, unless lost work is back.
        return "" if change.after and home.files.displacing(change.path, change.after) else APPLIED
    if change.cause == changes.MERGED:
        return TYPED  # Like what is typed, its lines are new, however familiar they look.
    if change.cause != changes.ANNOUNCED or change.call.startswith(RESTORING):
        return ""
    for write in home.files.announcements(change.path):
        if write.call == change.call and write.is_layout:
            return FORMATTED
        if write.call == change.call and (write.promise or write.act == acts.REMOVE):
            return TYPED
        if write.call == change.call and write.act == acts.EDIT:
            return _manner_of_edit(home.calls.get(change.call))
    return ""


def _manner_of_edit(call: Call | None) -> str:
    """Nobody typed what comes out of a stash, so those lines get the authors that they had."""
    if call is None or not call.is_shell:
        return TYPED
    return APPLIED if call.stashes is None else ""


def _is_large_and_clean(file: File) -> bool:
    """Of a version that is never read, only git can say that, and only now."""
    if file.unsaved != TOO_LARGE or file.status:
        return False
    from taskfence.git.working_tree import uncommitted_among

    return not uncommitted_among([file.path])


def _as_undo(home: GuardedCheckout, change: Change, undo: PlannedUndo, after: File) -> Change:
    path = change.path
    known = {share.conversation: share for share in home.files.shares(path)}
    sure = [known.get(each) or Share(path, each, 0) for each in undo.authors]
    unsure = [each for each in known.values() if each.is_unsure and each not in sure]
    home.files.set_shares(path, [*unsure, *sure])
    who = home.conversations.author(undo.maker).label if undo.maker else "your person"
    save = home.saver.id_of(after.replace(version=change.before, unsaved=""))
    for victim in undo.victims:
        home.conversations.post(
            victim, Notice(notices.UNDONE, path, who, save=save, change=undo.id)
        )
    return change.replace(
        cause=changes.ANNOUNCED if undo.maker else changes.PERSON,
        makers=[undo.maker] if undo.maker else [],
        undo=undo.id,
        undone=undo.undone,
        spared=undo.spared,
    )
