"""After a call that wrote ignored files, or a script: which precious ones did it lose?"""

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
    from taskfence.store.record.files import Announcement, WatchedIgnored
    from taskfence.store.saves.copies import Version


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
            recorded, makers = _Recorded(guarded), [call.conversation]
            told = [recorded.add(e.path, e.before, e.act, makers) for e in lost.values()]
        for notice in told:
            home.conversations.post(call.conversation, notice)
        own = [each.path for each in here if each.path in lost or each.path not in precious]
        files.note_own(own, call.conversation)
        # A `restore` in a sandbox could not save what it replaces.
        files.save(list(filter(storage.stamp, lost)), me)


def look_at(guarded: GuardedCheckout, changed: Sequence[WatchedIgnored], returning: str) -> None:
    """Tells a script what it has lost of these, and otherwise brings their saves up to date."""
    from taskfence.guards.suspects import Suspects

    suspects, files = Suspects(guarded, (), returning), IgnoredFiles(guarded)
    recorded = _Recorded(guarded)
    for known in (each for each in changed if not guarded.files.announcements(each.path)):
        path, stamp = known.path, storage.stamp(known.path)
        scripts = (c for c in suspects.running_at_change(path) if c.reach == acts.SCRIPT)
        makers = sorted({call.conversation for call in scripts if known.root in call.roots})
        is_saved = known.version is not None and guarded.saver.saves.has(known.version)
        if is_saved and stamp and not _is_short_text(path):  # A program has updated its data.
            guarded.record.put(known.replace(stamp=stamp))
        elif is_saved and makers and _lacks_lines_of(guarded, path, known.version):
            notice = recorded.add(path, known.version, acts.SCRIPT, makers)
            for each in makers:
                guarded.conversations.post(each, notice)
            guarded.files.unwatch([path])
            files.save([path] if stamp else [])  # As in `review`, for a `restore` in a sandbox.
        elif stamp:
            [file] = files.save([path])
            guarded.record.put(known.replace(stamp=file.stamp, version=file.version))
        else:
            guarded.files.unwatch([path])


def _is_short_text(path: str) -> bool:
    from taskfence.core.lines.losing import has_lines
    from taskfence.guards.losses import on_disk

    return has_lines(on_disk(path))


def _has_lost(home: GuardedCheckout, write: Announcement) -> bool:
    """An edit quotes the text that it changes, so its maker knows."""
    if write.before is None or write.act in acts.KEEPING:
        return False
    return _lacks_lines_of(home, write.path, write.before)


def _lacks_lines_of(home: GuardedCheckout, path: str, version: Version | None) -> bool:
    if not storage.stamp(path):
        return True
    old = home.saver.saves.read(version) or b""
    new = copies.content_of(path, is_ignored=True) or b""
    return old != new and not ignored.keeps_what_it_had(old, new)


class _Recorded:
    """They have no line authors, and a database comes back only whole, by `restore`'s own rules."""

    def __init__(self, guarded: GuardedCheckout) -> None:
        from taskfence.guards.losses import NewLosses

        self._guarded, self._losses = guarded, NewLosses(guarded)

    def add(self, path: str, version: Version | None, act: str, makers: Sequence[str]) -> Notice:
        from taskfence.core.lines import losing
        from taskfence.core.work import PERSON
        from taskfence.guards import losses

        checkout, saver = self._guarded.checkout, self._guarded.saver
        before = losses.saved_text(saver.saves, version)
        after, harm = losses.on_disk(path, is_ignored=True), None
        if before and losing.has_lines(before) and losing.has_lines(after):
            work = losing.all_of(before, None)
            harm = losing.harm_of(before, after, work, is_blind=False, is_wanted=False)
        file, whose = File(path, checkout.root, checkout.name, None, version), [PERSON.conversation]
        loss_id = self._losses.add(file, after, harm, act, makers, whose, is_ignored=True)
        kind = notices.IGNORED_LOST_IN_CALL if act == acts.SCRIPT else notices.IGNORED_LOST
        return Notice(kind, path, save=saver.id_of(file), change=loss_id if harm else 0)
