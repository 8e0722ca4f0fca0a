"""The one observer. Given some files, it looks, saves what differs, and records each change.

Hooks differ only in which files they pass. Whose a change is, `core.changes` decides. A call stays
in the record until all that it could have changed has been looked at, so whoever looks first finds
every call that may be behind a change. Paths here are absolute.
"""

from __future__ import annotations

import os
import time

from taskfence.core import changes, notices
from taskfence.core.layout import is_inside, least_crowded_first
from taskfence.core.notices import Notice
from taskfence.errors import TaskfenceError
from taskfence.guards.change_log import add_change
from taskfence.guards.saving import Saver
from taskfence.guards.suspects import Suspects
from taskfence.guards.versions import FileVersions, GitAnswers
from taskfence.store.record.conversations import WORKED_IN
from taskfence.store.record.files import CLEAN, UNASKED, UNCOMMITTED, Change, File, Share
from taskfence.store.saves import copies
from taskfence.store.saves.copies import FOUND, LEFT, NotSaved, Version
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping, Sequence

    from taskfence.core.authorship import Author
    from taskfence.core.changes import Account
    from taskfence.git.checkout import Checkout
    from taskfence.guards.checkouts import GuardedCheckout

# One look accounts for as many files as it can within the hook's deadline. Of a folder with more,
# such as a dependency that is not ignored, it notes only that they are there.
MOST_ACCOUNTED_FOR = 2000


class Observer:
    """Each method is one transaction, or a part of its caller's."""

    def __init__(self, home: GuardedCheckout) -> None:
        self._home = home
        self._record, self._conversations, self._files = home.record, home.conversations, home.files
        self.saver = Saver(home.checkout)
        self.returning = ""  # The call whose end is being looked at.

    def look_at_known(self, paths: Iterable[str]) -> list[File]:
        """Those of `paths` that have been seen before. Returns them as they are now."""
        with self._record:
            return self._look(list(filter(None, map(self._files.get, paths))))

    def look_at(
        self, checkout: Checkout, paths: Iterable[str], ignored_too: bool = False
    ) -> list[File]:
        """Those of `paths` that git does not ignore. Returns them as they are now."""
        with self._record:
            if ignored_too:
                return self._look([self._file(checkout, path) for path in paths])
            return self._look(self._not_ignored(checkout, paths))

    def look_at_checkout(self, checkout: Checkout, listed: Collection[str]) -> None:
        """All that is or was uncommitted there. `listed` is what git has just said is."""
        with self._record:
            stamps = self._files.stamps_in(checkout.root)
            self.verify([path for path in stamps if path not in listed])
            self._files.confirm_uncommitted(checkout.root)
            stamps |= self._files.flagged_in(checkout.root)
            paths = dict.fromkeys((*stamps, *listed))
            changed = (path for path in paths if storage.stamp(path) != stamps.get(path))
            files = [self._file(checkout, path) for path in changed]
            # A reset can make a file uncommitted without touching it.
            files = [
                f.replace(stamp=None) if f.status == CLEAN and f.path in listed else f
                for f in files
            ]
            self._look(files, listed)

    def look_as_if(self, file: File, content: bytes) -> None:
        """Record a version that a call wrote, and that was changed again before anybody looked."""
        mode = file.version.mode if file.version else 0o100644
        found = Version(copies.name_of(content), mode, len(content)), content
        with self._record:
            suspects, git = self._inquiry([file], listed=[file.path])
            self._account_for(file, file.replace(stamp="overwritten"), found, suspects, git)

    def note_flagged(self, checkout: Checkout, paths: Collection[str]) -> None:
        """`git status` says nothing of these, so each look at their checkout includes them."""
        with self._record:
            for path in self._files.flagged_in(checkout.root).keys() ^ set(paths):
                self._record.put(self._file(checkout, path).replace(is_flagged=path in paths))

    def verify(self, paths: Collection[str]) -> None:
        """A commit changes no file, so only git can say which of these have no author any more."""
        with self._record:
            files = filter(None, map(self._files.get, paths))
            if unchanged := [file for file in files if storage.stamp(file.path) == file.stamp]:
                from taskfence.git.working_tree import uncommitted_among

                uncommitted = uncommitted_among([file.path for file in unchanged])
                for file in unchanged:
                    if file.path not in uncommitted:
                        self._record.put(file.replace(status=CLEAN, is_lost=False))
                        self._files.set_shares(file.path, ())

    def keep(self, file: File) -> File:
        """Make sure of a save of a file that has just been looked at. `unsaved` says why not."""
        if not file.stamp or self.saver.has(file):
            return file
        try:
            version, content = self.saver.read(file.path) or (None, None)
            file = self._saved(file.replace(version=version, unsaved=""), content, None)
        except NotSaved as failure:
            file = file.replace(unsaved=str(failure))
        self._record.put(file)
        return file

    def authors_of(self, shares: Iterable[Share], now: float) -> list[Author]:
        """A finished subagent's work is its parent's, and a cleared conversation's its heir's."""
        found = {}
        for share in shares:
            if heir := self._conversations.heir(share.conversation):
                found[heir.id] = self._conversations.as_author(
                    heir,
                    wrote_ago=now - share.wrote_at,
                    wrote_before_claim=bool(share.before_claim),
                    is_unsure=bool(share.is_unsure),
                    is_stray=bool(share.is_stray),
                )
        return list(found.values())

    def _look(self, files: Sequence[File], listed: Collection[str] = ()) -> list[File]:
        present = {file.path: file for file in files}
        if not (changed := [file for file in files if storage.stamp(file.path) != file.stamp]):
            return list(files)
        changed = most_precious_first(changed)
        accounted, crowd = changed[:MOST_ACCOUNTED_FOR], changed[MOST_ACCOUNTED_FOR:]
        suspects, git = self._inquiry(accounted, listed)
        for file in accounted:
            present[file.path] = self._look_at_one(file, suspects, git)
        for file in crowd:
            present[file.path] = self._note_unread(file, listed)
        if crowd:
            self._tell_of_crowd(crowd, suspects)
        return list(present.values())

    def _inquiry(
        self, files: Sequence[File], listed: Collection[str]
    ) -> tuple[Suspects, GitAnswers]:
        self.saver.forget_heads()
        return Suspects(self._home, files, self.returning), GitAnswers(self.saver, files, listed)

    def _look_at_one(self, before: File, suspects: Suspects, git: GitAnswers) -> File:
        path, announcements = before.path, self._files.announcements(before.path)
        if suspects.hide(announcements):  # It is looked at when the hook runner has put it back.
            return before
        after = before.replace(stamp=storage.stamp(path), unsaved="")
        is_bystander = not (before.written_by or announcements or suspects.running_at_change(path))
        try:
            found = self.saver.read(path, is_bystander)
        except NotSaved as failure:
            found, after.unsaved = None, str(failure)
        was_only_touched = bool(found and found[0] == before.version and before.stamp)
        never_existed = not (after.stamp or before.stamp or git.has_answered(path))
        if was_only_touched or never_existed:
            self._record.put(after := before.replace(stamp=after.stamp))
            return after
        return self._account_for(before, after, found, suspects, git)

    def _account_for(
        self,
        before: File,
        after: File,
        found: tuple[Version, bytes] | None,
        suspects: Suspects,
        git: GitAnswers,
    ) -> File:
        """Gather the facts, ask the core, and do as it says."""
        path, now = before.path, time.time()
        after.version, content = found or (None, None)
        shares, announcements = self._files.shares(path), self._files.announcements(path)
        undone = self._files.displacing(path, after.version) if after.version else None
        former = self.authors_of(undone.displaced, now) if undone else []

        def lines_at_stake() -> Mapping[str, Sequence[str]]:
            from taskfence.guards import stakes

            return stakes.of_write(self._home, before, content, writer="")

        seen = changes.Sighting(
            path,
            FileVersions(before, after, content, self.saver, git, lines_at_stake),
            authors=self.authors_of(shares, now),
            save=self.saver.id_of(before),
            unsaved=before.unsaved,
            was_clean=before.status == CLEAN or (before.stamp is None and git.lists(path)),
            was_uncommitted=before.status == UNCOMMITTED,
            was_lost=bool(before.is_lost),
            was_one_authors=bool(before.is_one_authors),
            announced=suspects.announced(announcements),
            commands=suspects.commands(before, announcements),
            victims=former if undone and undone.is_loss else (),
            quitters=former if undone and not undone.is_loss else (),
        )
        account = changes.account_for(seen)

        writer = next((each for each in account.makers[:1] if account.call), None)
        if writer and all(
            a.conversation != writer.conversation or a.is_stray for a in account.authors
        ):
            writer = None
        after = after.replace(
            head=self.saver.head_of(after),
            status=(CLEAN if git.is_clean(path) else UNCOMMITTED)
            if git.has_answered(path)
            else UNASKED,
            is_lost=account.is_lost,
            is_one_authors=account.is_one_authors,
            written_by=writer.conversation if writer else "",
            stray_of=account.stray_of,
        )
        if account.replaces_work:
            who = changes.names_of(account.makers)
            self.saver.note_replaced(before, who and f"a command of {who}")
        if after.status != CLEAN:
            after = self._saved(after, content, writer)
        self._store(before, after, account, now)
        if account.cause != changes.ANNOUNCED and account.makers:
            for each in announcements:
                self._record.put(each.replace(rival=account.makers[0].conversation))
        if undone:
            self._conversations.withdraw_losses(path, save=self.saver.id_of(after))
        self._tell(before, after, account)
        return after

    def _saved(self, file: File, content: bytes | None, writer: Author | None) -> File:
        try:
            if content is not None:
                self.saver.add(file, content, LEFT if writer else FOUND, writer)
        except NotSaved as failure:
            return file.replace(unsaved=str(failure))
        return file

    def _store(self, before: File, after: File, account: Account, now: float) -> None:
        def shares(authors: Sequence[Author]) -> list[Share]:
            return [
                Share(
                    path,
                    a.conversation,
                    now - a.wrote_ago,
                    a.wrote_before_claim,
                    a.is_unsure,
                    a.is_stray,
                )
                for a in authors
            ]

        path, makers = after.path, [each.conversation for each in account.makers]
        self._record.put(after)
        self._files.set_shares(path, shares(account.authors))
        change = Change(
            path, now, account.cause, makers, account.call, before.version, after.version
        )
        change = change.replace(displaced=shares(account.displaced), is_loss=account.is_loss)
        if add_change(self._home, change, after).undo:
            account.notices = ()  # Its plan knows who lost lines, and they have been told.
        if after.written_by:
            self._conversations.remember(after.written_by, WORKED_IN, [after.root])

    def _tell(self, before: File, after: File, account: Account) -> None:
        for conversation, notice in account.notices:
            self._conversations.post(conversation, notice)
        is_news = after.unsaved != before.unsaved or after.written_by != before.written_by
        if after.unsaved and after.written_by and is_news:
            notice = Notice(notices.NOT_SAVED, after.path, text=after.unsaved)
            self._conversations.post(after.written_by, notice)

    def _note_unread(self, file: File, listed: Collection[str]) -> File:
        stamp, status = storage.stamp(file.path), UNCOMMITTED if file.path in listed else UNASKED
        unread = File(
            file.path, file.root, file.worktree, stamp, None, copies.TOO_MANY, status=status
        )
        self._record.put(unread)
        return unread

    def _tell_of_crowd(self, crowd: Sequence[File], suspects: Suspects) -> None:
        folder = os.path.commonpath([file.path for file in crowd])
        for call in suspects.running_at_change(crowd[0].path):
            if call.id == self.returning:
                notice = Notice(notices.NOT_SAVED, folder, text=copies.TOO_MANY)
                self._conversations.post(call.conversation, notice)

    def _file(self, checkout: Checkout, path: str) -> File:
        return self._files.get(path) or File(path, checkout.root, checkout.name)

    def _not_ignored(self, checkout: Checkout, paths: Iterable[str]) -> list[File]:
        """Git is asked about a path once, and again when the root's ignore file has changed."""
        inside = (path for path in paths if not is_inside(checkout.relative(path), ".git"))
        files = {path: self._file(checkout, path) for path in inside}
        rules = storage.stamp(f"{checkout.root}/.gitignore")
        unasked = [path for path, file in files.items() if file.passed_rules != rules]
        ignored = _ignored_among(checkout, unasked)
        for path in unasked:
            if path in ignored:
                self._files.forget(files.pop(path).path)
            else:
                files[path].passed_rules = rules
                if files[path].stamp is not None:  # A new one is stored once it has been read.
                    self._record.put(files[path])
        return list(files.values())


def most_precious_first(files: Sequence[File]) -> list[File]:
    """So that a call's bounds cut into crowded folders and large files, and spare the rest."""
    by_path = {file.path: file for file in files}
    paths = least_crowded_first(list(by_path)) if len(files) > copies.MOST_FILES_A_CALL else by_path
    ordered = sorted((by_path[path] for path in paths), key=lambda file: not file.written_by)
    within = ordered[: copies.MOST_FILES_A_CALL]
    within.sort(key=lambda file: (not file.written_by, storage.size_of(file.path)))
    return within + ordered[len(within) :]


def _ignored_among(checkout: Checkout, paths: Sequence[str]) -> set[str]:
    if not paths:
        return set()
    from taskfence.git.working_tree import ignored_among

    try:
        names = ignored_among(checkout, [checkout.relative(path) for path in paths])
    except TaskfenceError:
        return set()  # Saving too much harms nobody, and git is asked again before any denial.
    return {f"{checkout.root}/{name}" for name in names}
