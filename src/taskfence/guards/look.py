"""One look at files that have changed: gather the facts, ask the core, and do as it says."""

from __future__ import annotations

import os
import time

from taskfence.core import acts, changes, notices
from taskfence.core.layout import is_secret
from taskfence.core.notices import Notice
from taskfence.core.sightings import Sighting
from taskfence.core.value import Value
from taskfence.guards.change_log import RESTORING, add_change
from taskfence.guards.stashed import Stashed
from taskfence.guards.suspects import Suspects
from taskfence.guards.versions import FileComparison, GitAnswers
from taskfence.store.record.conversations import SET_ASIDE, THE_CLONE, WORKED_IN
from taskfence.store.record.files import CLEAN, UNASKED, UNCOMMITTED, Change, File, Share
from taskfence.store.saves.copies import FOUND, LEFT, TOO_MANY, NotSaved
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence

    from taskfence.core.authorship import Author
    from taskfence.core.losses import Search
    from taskfence.core.sightings import Account
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.saving import Saver
    from taskfence.guards.secrets import Secrets
    from taskfence.store.record.files import Announcement
    from taskfence.store.saves.copies import Version


class Case(Value):
    """A change that may have lost somebody's lines. Its notices wait until that is known."""

    before: File
    after: File
    content: bytes | None
    search: Search
    had_authors: bool
    notices: Sequence[tuple[str, Notice]]


class Departure(Value):
    """A file that held uncommitted work, and has gone."""

    before: File
    after: File
    shares: Sequence[Share]
    makers: Sequence[Author]


class Look:
    """Within the observer's transaction. `listed` is what git has just said is uncommitted, and
    `returning` the call whose end is being looked at."""

    def __init__(
        self,
        home: GuardedCheckout,
        saver: Saver,
        changed: Sequence[File],
        listed: Collection[str],
        returning: str,
    ) -> None:
        self._home, self._saver, self._returning = home, saver, returning
        self._record, self._conversations, self._files = home.record, home.conversations, home.files
        self._suspects = Suspects(home, changed, returning)
        self._git = GitAnswers(saver, changed, listed)
        self._stashed = Stashed(home)
        self._files_changed = changed
        self._secrets: Secrets | None = None
        self._changed: list[tuple[File, File]] = []
        self._cases: list[Case] = []
        self._departures: list[Departure] = []
        self._maybe_back: list[File] = []  # Earlier authors' lines may have returned to these.
        self._last_looks: dict[str, float] = {}

    def at(self, before: File) -> File:
        """Returns the file as it is now."""
        path, announcements = before.path, self._files.announcements(before.path)
        if self._suspects.hide(announcements):
            return before  # It is looked at when the hook runner has put it back.
        plain = (self._returning, before.version, "")
        if any((each.call, each.before, each.appended) != plain for each in announcements):
            from taskfence.guards.overlapping_writes import sort_out

            before = sort_out(self._home, before, announcements)
        elif before.version and before.version.size and not storage.size_of(path):
            from taskfence.guards.overlapping_writes import let_a_write_end

            let_a_write_end(path, is_announced=False)
        after = before.replace(stamp=storage.stamp(path), unsaved="")
        is_bystander = not (
            before.written_by or announcements or self._suspects.running_at_change(path)
        )
        try:
            found = self._saver.read(path, is_bystander)
        except NotSaved as failure:
            found, after.unsaved = None, str(failure)
        was_only_touched = bool(found and found[0] == before.version and before.stamp)
        never_existed = not (after.stamp or before.stamp or self._git.has_answered(path))
        if was_only_touched or never_existed:
            self._record.put(after := before.replace(stamp=after.stamp))
            return after
        if found:
            after.is_private = self._is_private(before, found[0], announcements)
        return self.account_for(before, after, found)

    def past(self, crowd: Sequence[File]) -> list[File]:
        """Of more files than there is time to read, notes only that they are there."""
        self.tell_of_unread([file.path for file in crowd])
        return list(map(self._note_unread, crowd))

    def tell_of_unread(self, paths: Sequence[str]) -> None:
        for call in self._suspects.running_at_change(paths[0]) if paths else ():
            if call.id == self._returning:
                folder = os.path.commonpath([min(paths), max(paths)])
                notice = Notice(notices.NOT_SAVED, folder, text=TOO_MANY)
                self._conversations.post(call.conversation, notice)

    def finish(self) -> None:
        """Lost lines are searched for last, so that git is asked once for many files."""
        if self._departures:
            self._follow_renames()
        else:
            self._search_all(self._cases)
        set_aside = self._conversations.recall(THE_CLONE, SET_ASIDE) if self._maybe_back else ()
        if files := [file for file in self._maybe_back if file.path in set_aside]:
            from taskfence.guards.returned_work import welcome_back

            welcome_back(self._home, files)

    def _follow_renames(self) -> None:
        from taskfence.guards import renames

        # An earlier look may have seen the new name alone.
        files = {file.path: (file, file) for file in self._files_changed}
        files |= {before.path: (before, after) for before, after in self._changed}
        moves = renames.follow(self._home, self._git, self._departures, files.values())
        intact = {each.old_path for each in moves if each.is_intact}
        self._search_all([each for each in self._cases if each.before.path not in intact])
        renames.carry_line_authors(self._home, moves)

    def _search_all(self, cases: Sequence[Case]) -> None:
        if cases:
            from taskfence.guards.loss_finding import Finder

            Finder(self._home, self._changed).search(cases)

    def account_for(self, before: File, after: File, found: tuple[Version, bytes] | None) -> File:
        path, now, announcements = before.path, time.time(), self._files.announcements(before.path)
        after.version, content = found or (None, None)
        undone = self._files.displacing(path, after.version) if after.version else None
        seen = self._sighting(before, after, content, announcements, undone, now)
        account = changes.account_for(seen)
        writer = _writer(account)
        brings_back = any(each.brings_back for each in seen.announced)
        if brings_back or not account.makers:
            self._ask_if_unlisted(after)
        after = after.replace(
            head=self._saver.head_of(after),
            status=self._status(path),
            is_lost=account.is_lost,
            is_one_authors=account.is_one_authors,
            written_by=writer.conversation if writer else "",
            stray_of=account.stray_of,
        )
        self._save(before, after, content, account)
        if before.version and not after.stamp and (seen.authors or seen.was_uncommitted):
            shares = self._files.shares(path)
            self._departures.append(Departure(before, after, shares, account.makers))
        is_an_undo = self._store(before, after, account, now)
        if account.cause in changes.BY_SCRIPTS:
            for each in announcements:
                self._record.put(each.replace(rival=account.makers[0].conversation))
        is_typed = account.cause == changes.ANNOUNCED and account.act in (acts.EDIT, acts.REPLACE)
        if after.version and after.status != CLEAN and (brings_back or not is_typed):
            self._maybe_back.append(after)
        if account.displaced and not account.authors and self._stashed.in_the_latest(before):
            self._conversations.remember(THE_CLONE, SET_ASIDE, [path])
        if undone:
            self._conversations.withdraw_losses(path, save=self._saver.id_of(after))
        self._changed.append((before, after))
        told = account.notices
        if is_an_undo:  # Its plan knows who surely lost lines, and they have been told.
            told = [(to, notice) for to, notice in told if notice.kind == notices.PERHAPS_LOST]
        elif account.is_loss and not account.makers and self._stashed.in_autostash(before):
            told = ()  # A restore would hinder its return.
        elif search := self._search(before, after, seen, account):
            self._cases.append(Case(before, after, content, search, bool(seen.authors), told))
            told = ()
        for conversation, notice in told:
            self._conversations.post(conversation, notice)
        self._tell_if_unsaved(before, after)
        return after

    def _save(self, before: File, after: File, content: bytes | None, account: Account) -> None:
        """If the new version cannot be saved, `after.unsaved` says why."""
        if account.replaces_work:
            who = changes.names_of(account.makers)
            self._saver.note_replaced(before, who and f"a command of {who}")
        if after.status != CLEAN and content is not None:
            try:
                self._saver.add(
                    after, content, LEFT if _writer(account) else FOUND, _maker(account)
                )
            except NotSaved as failure:
                after.unsaved = str(failure)

    def _search(self, before: File, after: File, seen: Sighting, account: Account) -> Search | None:
        if not account.is_loss and (account.act in ("", acts.EDIT) or before.stamp is None):
            return None
        from taskfence.core.losses import search_after

        call = self._home.calls.get(account.call)
        me = self._conversations.get(call.conversation) if call else None
        start = call.starts.get(before.root) if call else None
        head = start.commit if start else after.head
        has_moved = me and me.began_on not in (None, head)
        # Git would have listed it at the last look, and has been asked if it changed since.
        is_unlisted = before.status == UNASKED and (not before.stamp or self._last_look(before))
        is_kept = call and (call.id.startswith(RESTORING) or self._stashed.by_call(before, call))
        is_kept = is_kept or (account.act == acts.DISCARD and self._stashed.in_autostash(before))
        ends_a_merge = account.act == acts.DISCARD and self._was_merged(before)
        return search_after(
            seen,
            account,
            was_nobodys=before.status == CLEAN or bool(is_unlisted) or ends_a_merge,
            new_head=head if has_moved and before.stamp else "",
            is_kept=bool(is_kept),
        )

    def _was_merged(self, file: File) -> bool:
        """Then the search, which asks git, would find only a merge's lines and pass over them."""
        merges = self._files.changes_with_cause(file.path, changes.MERGED)
        return any(each.after == file.version for each in merges)

    def _last_look(self, file: File) -> float:
        if file.root not in self._last_looks:
            self._last_looks[file.root] = self._conversations.last_look(file.root)
        return self._last_looks[file.root]

    def _is_private(self, file: File, version: Version, writes: Sequence[Announcement]) -> bool:
        """Asked of a file's first content, unless a call typed that, and then while it is."""
        is_first = not (file.stamp and file.version and file.version.size)
        is_new = file.stamp == "" or self._git.lists(file.path) or is_secret(file.path)
        is_typed = any(each.promise not in ("", acts.ONLY_ADDS) for each in writes)
        if not (file.is_private or (is_first and is_new and not is_typed)):
            return False
        if self._secrets is None:
            from taskfence.guards.secrets import Secrets

            self._secrets = Secrets(self._saver, self._files_changed)
        is_old = file.stamp is None and storage.changed_at(file.path) / 1e9 < self._last_look(file)
        return self._secrets.may_be_in(file, version, was_hidden=is_old)

    def _ask_if_unlisted(self, file: File) -> None:
        """With no author, and no word from git, its person's lines would be taken for HEAD's."""
        is_unknown = file.stamp and not self._git.has_answered(file.path)
        if is_unknown and self._last_look(file) < storage.changed_at(file.path) / 1e9:
            self._git.is_clean(file.path)

    def _sighting(
        self,
        before: File,
        after: File,
        content: bytes | None,
        announcements: Sequence[Announcement],
        undone: Change | None,
        now: float,
    ) -> Sighting:
        """`undone` is the change, if any, that took away the version which is now back."""
        path, authors_of = before.path, self._home.authors.observer.authors_of
        former = authors_of(undone.displaced, now) if undone else []

        def lines_at_stake() -> Mapping[str, Sequence[str]]:
            from taskfence.guards import stakes

            return stakes.of_write(self._home, before, content, writer="")

        seen = Sighting(
            path,
            FileComparison(
                before, after, content, self._saver, self._git, self._files, lines_at_stake
            ),
            authors=authors_of(self._files.shares(path), now),
            save=self._saver.id_of(before),
            unsaved=before.unsaved,
            was_clean=before.status == CLEAN or (before.stamp is None and self._git.lists(path)),
            was_uncommitted=before.status == UNCOMMITTED,
            was_lost=bool(before.is_lost),
            was_one_authors=bool(before.is_one_authors),
            announced=self._suspects.announced(announcements),
            commands=self._suspects.commands(before, announcements),
            victims=former if undone and undone.is_loss else (),
            quitters=former if undone and not undone.is_loss else (),
        )
        # A conversation's restore has announced its writes.
        if self._returning.startswith(RESTORING) and not self._home.calls.get(self._returning):
            return seen.replace(announced=(), commands=(), persons_restore=self._returning)
        return seen

    def _status(self, path: str) -> str:
        if not self._git.has_answered(path):
            return UNASKED
        return CLEAN if self._git.is_clean(path) else UNCOMMITTED

    def _store(self, before: File, after: File, account: Account, now: float) -> bool:
        """Returns whether the change is an undo that was planned."""
        path, makers = after.path, [each.conversation for each in account.makers]
        self._record.put(after)
        self._files.set_shares(path, [_share(path, each, now) for each in account.authors])
        change = Change(
            path=path,
            at=now,
            cause=account.cause,
            makers=makers,
            call=account.call,
            before=before.version,
            after=after.version,
            displaced=[_share(path, each, now) for each in account.displaced],
            is_loss=account.is_loss,
            was_unwatched=before.status == CLEAN and account.cause != changes.ANNOUNCED,
        )
        change = add_change(self._home, change, after)
        if after.written_by:
            self._conversations.remember(after.written_by, WORKED_IN, [after.root])
        return bool(change.undo)

    def _tell_if_unsaved(self, before: File, after: File) -> None:
        is_news = after.unsaved != before.unsaved or after.written_by != before.written_by
        if after.unsaved and after.written_by and is_news:
            notice = Notice(notices.NOT_SAVED, after.path, text=after.unsaved)
            self._conversations.post(after.written_by, notice)

    def _note_unread(self, file: File) -> File:
        stamp = storage.stamp(file.path)
        status = UNCOMMITTED if self._git.lists(file.path) else UNASKED
        unread = File(file.path, file.root, file.worktree, stamp, None, TOO_MANY, status=status)
        self._record.put(unread)
        return unread


def _share(path: str, author: Author, now: float) -> Share:
    return Share(
        path,
        author.conversation,
        wrote_at=now - author.wrote_ago,
        before_claim=author.wrote_before_claim,
        is_unsure=author.is_unsure,
        is_stray=author.is_stray,
    )


def _maker(account: Account) -> Author | None:
    """The one whose call left this version."""
    return account.makers[0] if account.call and account.makers else None


def _writer(account: Account) -> Author | None:
    """Its maker, if that is by right among its authors."""
    rightful = {each.conversation for each in account.authors if not each.is_stray}
    return maker if (maker := _maker(account)) and maker.conversation in rightful else None
