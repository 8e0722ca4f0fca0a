"""Who wrote the uncommitted work in a repository's checkouts, and who is about to write.

Paths here are absolute. Each method is one transaction, or a part of its caller's.
"""

from __future__ import annotations

import time

from taskfence.core import acts, authorship
from taskfence.core.authorship import ENDED, SELF, is_stranger
from taskfence.guards.observer import MOST_ACCOUNTED_FOR, Observer, most_precious_first
from taskfence.store.record.files import Announcement, File, Share
from taskfence.store.saves.copies import TOO_MANY
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Mapping

    from taskfence.core.actor import Actor
    from taskfence.core.authorship import Author
    from taskfence.core.work import Owner
    from taskfence.git.checkout import Checkout
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call

    # What a call says that a file will hold, given what it holds. None if it does not say.
    NewText = Callable[[str, Callable[[], bytes | None]], bytes | None]


class Authors:
    def __init__(self, home: GuardedCheckout) -> None:
        self._home = home
        self._record, self._conversations, self._files = home.record, home.conversations, home.files
        self.observer = Observer(home)
        self._saver = self.observer.saver

    # Questions.

    def of(self, paths: Iterable[str], verified: bool = False) -> dict[str, list[Author]]:
        """Unless `verified`, which asks git, a path that has been committed may still have some.

        An ended conversation is listed only beside the others who may have made an unsure change.
        """
        with self._record:
            files = self.observer.look_at_known(self.observer.apart_from_crowd(paths)[0])
            if verified:
                self.verify([file.path for file in files])
            found = {file.path: [*self.writers(file), *self._about_to(file)] for file in files}
            return {path: authors for path, authors in found.items() if authors}

    def verify(self, paths: Iterable[str]) -> None:
        """Ends the share of each who has no line left in a file, as after a commit of some."""
        with self._record:
            self.observer.verify(shared := [path for path in paths if self._files.shares(path)])
            files = filter(None, map(self._files.get, filter(self._files.shares, shared)))
            if doubtful := [file for file in files if not self._is_plainly_ones(file)]:
                from taskfence.guards import stakes

                owners = stakes.of_files(self._home, doubtful)
                for file in doubtful:
                    self._files.set_shares(file.path, self._shares_of(owners[file.path], file))
                    self._record.put(file.replace(head=self._saver.head_of(file)))

    def _is_plainly_ones(self, file: File) -> bool:
        is_current = storage.stamp(file.path) == file.stamp
        return not is_current or (file.is_one_authors and file.head == self._saver.head_of(file))

    def _shares_of(self, owners: list[Owner], file: File) -> list[Share]:
        """A victim stays an author, so that nobody takes the place of what it will restore."""
        shares = []
        for share in self._files.shares(file.path):
            heir = self._conversations.heir(share.conversation)
            if file.is_lost and not share.is_stray:
                shares.append(share)
            elif its := [each for each in owners if heir and each.is_among([heir.id])]:
                shares.append(share.replace(is_unsure=all(each.is_unsure for each in its)))
        return shares

    def look_for_new(self, checkout: Checkout, paths: Iterable[str]) -> None:
        """A file that no hook has seen may have authors: the person may have renamed theirs, or
        their command that is still running may have made it."""
        with self._record:
            paths, _ = self.observer.apart_from_crowd(paths)
            new = (path for path in paths if not self._files.was_there(path))
            if unseen := {path: stamp for path in new if (stamp := storage.stamp(path))}:
                from taskfence.guards.suspects import Suspects

                inodes = set(map(storage.inode_in, unseen.values()))
                work = self._files.stamps_of_work()
                self.observer.look_at_known(p for p in work if storage.inode_in(work[p]) in inodes)
                suspects = Suspects(self._home, (), returning="")
                self.observer.look_at(checkout, filter(suspects.running_at_change, unseen))

    def going_by(self, actor: Actor) -> list[str]:
        """Those with uncommitted work who are this conversation, or go by its name."""
        authors = self.of(self._files.stamps_of_work(), verified=True).values()
        kin = (a for each in authors for a in each if authorship.kinship(actor, a) == SELF)
        return sorted({each.conversation for each in kin})

    def is_stray_of(self, conversation: str, path: str) -> bool:
        return any(f.stray_of == conversation != "" for f in self.observer.look_at_known([path]))

    def awaiting_others(self, paths: Collection[str], conversation: str) -> list[str]:
        """Those that another's call is about to write, or that any process has open to write."""
        from taskfence.system.open_files import is_open_for_writing

        authors = self.of(paths)
        return [
            path
            for path in paths
            if any(a.is_pending and a.conversation != conversation for a in authors.get(path, ()))
            or is_open_for_writing(path)
        ]

    def are_being_written(self, paths: Iterable[str], conversation: str, since: float) -> bool:
        """By another conversation's call that began since then."""
        paths, _ = self.observer.apart_from_crowd(paths)
        ids = {each.call for path in paths for each in self._files.announcements(path)}
        others = (c for c in map(self._home.calls.get, ids) if c and c.conversation != conversation)
        return any(call.began > since and not call.has_lapsed for call in others)

    # A call's writes.

    def save_before(
        self, checkout: Checkout, paths: Collection[str], ignored_too: bool = False
    ) -> dict[str, File]:
        """The files that git does not ignore, each saved unless its `unsaved` says why not."""
        with self._record:
            paths, crowd = self.observer.apart_from_crowd(paths)
            files = most_precious_first(self.observer.look_at(checkout, paths, ignored_too))
            kept = map(self.observer.keep, files[:MOST_ACCOUNTED_FOR])
            unread = (File(p, checkout.root, checkout.name, unsaved=TOO_MANY) for p in crowd)
            return {file.path: file for file in (*kept, *files[MOST_ACCOUNTED_FOR:], *unread)}

    def doom(self, conversation: str, files: Iterable[File], writes: Mapping[str, str]) -> None:
        """Log in the saves that a conversation is about to replace these versions."""
        me = self._conversations.author(conversation)
        for file in files:
            if (act := writes[file.path]) not in acts.KEEPING and file.version:
                is_own = self.is_only_by(conversation, file)
                self._saver.note_replaced(file, me.label, is_own and act not in acts.DISCARDING)

    def is_only_by(self, conversation: str, file: File) -> bool:
        me = self._conversations.author(conversation)
        return {is_stranger(me, each) for each in self.writers(file)} == {False}

    def announce(
        self,
        call: Call,
        files: Mapping[str, File],
        writes: Mapping[str, str],
        is_free: Callable[[str], bool],
        promise: Callable[[str], str] = lambda _path: "",
        described: Callable[[Announcement], Announcement] = lambda write: write,
    ) -> None:
        """Record a call that was allowed, and its act on each of the files from `save_before`."""
        with self._record:
            me = self._conversations.author(call.conversation)
            announced = list(files.items())[:MOST_ACCOUNTED_FOR]
            shared = [path for path, file in announced if self._may_be_committed(file, me)]
            self.observer.verify(shared)
            self._home.calls.put(call)
            for path, file in announced:
                act, is_unclaimed = writes[path], is_free(file.name)
                write = Announcement(path, call.id, act, promise(path), file.version, is_unclaimed)
                self._record.put(described(write))

    def look_after(self, call: Call, text: NewText = lambda _path, _before: None) -> None:
        """At the files that a call announced, now that it has run."""
        with self._record:
            self.observer.returning = call.id
            announced = self._files.announced_by(call.id)
            for each in announced:
                is_promised = each.promise not in ("", acts.ONLY_ADDS)
                if is_promised and (each.rival or self._home.calls.commands()):
                    from taskfence.guards.overlapping_writes import recover_promised

                    recover_promised(self._home, call, each, text)
            files = self.observer.look_at_known(each.path for each in announced)
            shared = (file.path for file in files if not file.is_one_authors)
            self.verify(path for path in shared if self._files.lost_lines_since(path, call.began))
            if ignored := [each for each in announced if each.ignored_in]:
                from taskfence.guards.ignored_losses import review

                review(self._home, call, ignored)

    def writers(self, file: File) -> list[Author]:
        found = self.observer.authors_of(self._files.shares(file.path), time.time())
        if all(each.state == ENDED for each in found):
            return []
        return [
            each.replace(wrote_alone=bool(file.is_one_authors))
            for each in found
            if each.state != ENDED or each.is_unsure
        ]

    def _about_to(self, file: File) -> list[Author]:
        found, now = [], time.time()
        for each in self._files.announcements(file.path):
            if (call := self._home.calls.get(each.call)) and not call.has_lapsed:
                until = (
                    call.counts_until
                    if each.act == acts.HIDE
                    else call.began + self._home.board.hold_for
                )
                about = {"wrote_ago": now - call.began, "wrote_at": call.began, "intends": each.act}
                found += [self._conversations.author(call.conversation, **about)] * (now < until)
        return found

    def _may_be_committed(self, file: File, writer: Author) -> bool:
        """Whether a write would keep other authors whose work is perhaps in git by now."""
        sharers = {each.conversation for each in self._files.shares(file.path)}
        if not sharers - {writer.conversation}:
            return False
        return writer.conversation not in sharers or file.head != self._saver.head_of(file)
