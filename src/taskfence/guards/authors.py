"""Who wrote the uncommitted work in a repository's checkouts, and who is about to write.

Paths here are absolute. Each method is one transaction, or a part of its caller's.
"""

from __future__ import annotations

import time

from taskfence.core import acts, authorship, changes, notices
from taskfence.core.authorship import ENDED, is_stranger
from taskfence.core.notices import Notice
from taskfence.guards.observer import MOST_ACCOUNTED_FOR, Observer, most_precious_first
from taskfence.guards.suspects import Suspects
from taskfence.guards.versions import promise_of
from taskfence.store.record.conversations import WORKED_IN
from taskfence.store.record.files import Announcement, Share
from taskfence.store.saves import copies
from taskfence.store.saves.copies import LEFT, NotSaved
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Mapping

    from taskfence.core.actor import Actor
    from taskfence.core.authorship import Author
    from taskfence.git.checkout import Checkout
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call
    from taskfence.store.record.files import File
    from taskfence.store.saves.copies import Version

    # What a call says that a file will hold, given what it holds. None if it does not say.
    Text = Callable[[str, Callable[[], bytes | None]], bytes | None]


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
            files = self.observer.look_at_known(paths)
            if verified:
                self.observer.verify([file.path for file in files if self._files.shares(file.path)])
            found = {file.path: [*self._writers(file), *self._about_to(file)] for file in files}
            return {path: authors for path, authors in found.items() if authors}

    def look_for_new(self, checkout: Checkout, paths: Iterable[str]) -> None:
        """A command that is still running may have made files that no hook has seen yet."""
        with self._record:
            unseen = [path for path in paths if not self._files.get(path) and storage.stamp(path)]
            if unseen:
                suspects = Suspects(self._home, (), returning="")
                self.observer.look_at(checkout, filter(suspects.running_at_change, unseen))

    def sole_work_of(self, actor: Actor) -> list[str]:
        """The uncommitted paths whose only author is this conversation, or goes by its name."""
        return sorted(
            path
            for path, authors in self.of(self._files.stamps_of_work(), verified=True).items()
            if all(authorship.kinship(actor, each) == authorship.SELF for each in authors)
        )

    def is_written_over(self, conversation: str, path: str, since: float) -> bool:
        """Whether another conversation has written the file since then."""
        me = self._conversations.author(conversation)
        writers = self.of([path]).get(path, ()) if self._home.board.holds else ()
        others = (each for each in writers if is_stranger(me, each) and not each.is_pending)
        return any(time.time() - each.wrote_ago > since for each in others)

    def was_lost(self, path: str, version: Version) -> bool:
        return self._files.was_lost(path, version)

    def is_stray_of(self, conversation: str, path: str) -> bool:
        return any(f.stray_of == conversation != "" for f in self.observer.look_at_known([path]))

    # A call's writes.

    def save_before(
        self, checkout: Checkout, paths: Collection[str], ignored_too: bool = False
    ) -> dict[str, File]:
        """The files that git does not ignore, each saved unless its `unsaved` says why not."""
        with self._record:
            files = most_precious_first(self.observer.look_at(checkout, paths, ignored_too))
            kept = map(self.observer.keep, files[:MOST_ACCOUNTED_FOR])
            return {file.path: file for file in (*kept, *files[MOST_ACCOUNTED_FOR:])}

    def doom(self, conversation: str, files: Iterable[File], writes: Mapping[str, str]) -> None:
        """Log in the saves that a conversation is about to replace these versions."""
        me = self._conversations.author(conversation)
        for file in files:
            if (act := writes[file.path]) != acts.EDIT and file.version:
                is_own = {is_stranger(me, each) for each in self._writers(file)} == {False}
                self._saver.note_replaced(file, me.label, is_own and act not in acts.DISCARDING)

    def announce(
        self,
        call: Call,
        files: Mapping[str, File],
        writes: Mapping[str, str],
        is_free: Callable[[str], bool],
        promise: Callable[[str], str] = lambda _path: "",
    ) -> None:
        """Record a call that was allowed, and its act on each of the files from `save_before`."""
        with self._record:
            me = self._conversations.author(call.conversation)
            shared = [path for path, file in files.items() if self._may_be_committed(file, me)]
            self.observer.verify(shared)
            self._home.calls.put(call)
            for path, file in list(files.items())[:MOST_ACCOUNTED_FOR]:
                act, is_unclaimed = writes[path], is_free(path[len(file.root) + 1 :])
                self._record.put(
                    Announcement(path, call.id, act, promise(path), file.version, is_unclaimed)
                )

    def look_after(self, call: Call, text: Text = lambda _path, _before: None) -> None:
        """At the files that a call announced, now that it has run."""
        with self._record:
            self.observer.returning = call.id
            announced = self._files.announced_by(call.id)
            for each in announced:
                if each.promise not in ("", changes.ONLY_ADDS):
                    self._recover_promised(call, each, text)
            self.observer.look_at_known(each.path for each in announced)

    def _recover_promised(self, call: Call, write: Announcement, text: Text) -> None:
        """Another's command may have changed the file just before or after the call wrote it."""
        file = self._files.get(write.path)
        if file is None or (file.stamp == storage.stamp(file.path) and not write.rival):
            return
        me = self._conversations.author(call.conversation)
        commands = Suspects(self._home, [file], call.id).commands(file, [write])
        if not changes.may_interfere(commands, me):
            return
        read = self._saver.saves.read
        if write.promise in map(promise_of, (read(file.version), copies.content_of(file.path))):
            return
        if (content := text(file.path, lambda: read(write.before))) is not None:
            self._conversations.withdraw_losses(file.path, since=call.began)
            self.observer.look_as_if(file, content)

    # Handing files over.

    def take(self, checkout: Checkout, conversation: str, paths: Collection[str]) -> list[File]:
        """Make the conversation the only author of these uncommitted paths."""
        with self._record:
            taker = self._conversations.author(conversation)
            files = list(self.save_before(checkout, paths).values())
            for file in files[:MOST_ACCOUNTED_FOR]:
                writers = self._writers(file)
                for each in writers:
                    if is_stranger(taker, each):
                        taken = Notice(notices.TAKEN, file.path, taker.label)
                        self._conversations.post(each.conversation, taken)
                if [(each.conversation, each.is_unsure) for each in writers] != [
                    (conversation, False)
                ]:
                    self._give(file, [Share(file.path, conversation, time.time())], is_alone=False)
            return files

    def moved(self, paths: Iterable[str], to: Checkout) -> None:
        """These paths' changes have been carried into another checkout, and go on there."""
        with self._record:
            for old in filter(None, map(self._files.get, paths)):
                shares = self._files.shares(old.path)
                self._files.forget(old.path)
                for file in self.save_before(to, [to.root + old.path[len(old.root) :]]).values():
                    self._give(file, [each.replace(path=file.path) for each in shares], True)
                    last = self._conversations.author(shares[-1].conversation)
                    self._conversations.remember(last.conversation, WORKED_IN, [to.root])
                    try:
                        if self._saver.has(file):
                            self._saver.add(file, None, LEFT, last)
                    except NotSaved:
                        pass  # It is saved, only not under its author's name.

    def _give(self, file: File, shares: list[Share], is_alone: bool) -> None:
        writer, head = shares[-1].conversation, self._saver.head_of(file)
        given = file.replace(written_by=writer, head=head, is_lost=False, is_one_authors=is_alone)
        self._record.put(given)
        self._files.set_shares(file.path, shares)

    def _writers(self, file: File) -> list[Author]:
        found = self.observer.authors_of(self._files.shares(file.path), time.time())
        if all(each.state == ENDED for each in found):
            return []
        return [
            each.replace(wrote_alone=bool(file.is_one_authors))
            for each in found
            if each.state != ENDED or each.is_unsure
        ]

    def _about_to(self, file: File) -> list[Author]:
        calls = (self._home.calls.get(each.call) for each in self._files.announcements(file.path))
        return [
            self._conversations.author(call.conversation, wrote_ago=ago, is_pending=True)
            for call in filter(None, calls)
            if (ago := time.time() - call.began) < self._home.board.hold_for and not call.has_lapsed
        ]

    def _may_be_committed(self, file: File, writer: Author) -> bool:
        """Whether a write would keep other authors whose work is perhaps in git by now."""
        sharers = {each.conversation for each in self._files.shares(file.path)}
        if not sharers - {writer.conversation}:
            return False
        return writer.conversation not in sharers or file.head != self._saver.head_of(file)
