"""After a call that wrote ignored files: which precious ones did it lose?"""

from __future__ import annotations

from taskfence.core import acts, ignored, notices
from taskfence.core.notices import Notice
from taskfence.guards.ignored import IgnoredFiles
from taskfence.store.record.files import File
from taskfence.store.saves import copies
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call
    from taskfence.store.record.files import Announcement


def review(home: GuardedCheckout, call: Call, writes: Sequence[Announcement]) -> None:
    """Tells a call what it has lost. A write may not have happened, or have kept what was there."""
    me = home.conversations.author(call.conversation)
    for root in {each.ignored_in for each in writes}:
        guarded, here = home.at(root), [each for each in writes if each.ignored_in == root]
        files = IgnoredFiles(guarded or home)
        precious = files.found_by(call.conversation)
        lost = {each.path: each for each in here if each.path in precious and _has_lost(home, each)}
        told = [Notice(notices.IGNORED_WENT, path, save=each.save) for path, each in lost.items()]
        if guarded and lost:
            told = _record(guarded, call.conversation, list(lost.values()))
        for notice in told:
            home.conversations.post(call.conversation, notice)
        own = [each.path for each in here if each.path in lost or each.path not in precious]
        files.note_own(own, call.conversation)
        # A `restore` in a sandbox could not save what it replaces.
        files.save(list(filter(storage.stamp, lost)), me)


def _has_lost(home: GuardedCheckout, write: Announcement) -> bool:
    """An edit quotes the text that it changes, so its maker knows."""
    if write.before is None or write.act in acts.KEEPING:
        return False
    if not storage.stamp(write.path):
        return True
    old = home.saver.saves.read(write.before) or b""
    new = copies.content_of(write.path, is_ignored=True) or b""
    return old != new and not ignored.keeps_what_it_had(old, new)


def _record(
    guarded: GuardedCheckout, conversation: str, writes: Sequence[Announcement]
) -> list[Notice]:
    """They have no line authors, and a database comes back only whole, by `restore`'s own rules."""
    from taskfence.core.lines import losing
    from taskfence.core.work import PERSON
    from taskfence.guards import losses

    checkout, recorded, told = guarded.checkout, losses.NewLosses(guarded), []
    for write in writes:
        before = losses.saved_text(guarded.saver.saves, write.before)
        after, harm = losses.on_disk(write.path, is_ignored=True), None
        if before and losing.has_lines(before) and losing.has_lines(after):
            work = losing.all_of(before, None)
            harm = losing.harm_of(before, after, work, is_blind=False, is_wanted=False)
        file = File(write.path, checkout.root, checkout.name, version=write.before)
        who = [conversation], [PERSON.conversation]
        loss_id = recorded.add(file, after, harm, write.act, *who, is_ignored=True)
        notice = Notice(notices.IGNORED_LOST, write.path, save=write.save)
        told.append(notice.replace(change=loss_id) if harm else notice)
    return told
