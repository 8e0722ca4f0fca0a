"""Who wrote the uncommitted work in a repository's checkouts. Paths here are absolute.

A write is recorded as pending when it is allowed, and credited once the file has changed. Any other
change to an author's file is accounted for by whoever notices it first.
"""

from __future__ import annotations

import os
import time

from taskfence.core import acts, authorship, notices
from taskfence.core.authorship import Author, is_stranger
from taskfence.core.layout import is_inside, least_crowded_first
from taskfence.core.notices import Notice
from taskfence.errors import TaskfenceError
from taskfence.git.checkout import checkout_at, checkouts_around
from taskfence.guards.saving import Saver
from taskfence.store.conversations import work as works
from taskfence.store.conversations.work import Work
from taskfence.store.saves.copies import MOST_FILES_A_CALL
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Mapping

    from taskfence.core.actor import Actor
    from taskfence.core.board import Board
    from taskfence.git.checkout import Checkout
    from taskfence.store.conversations.calls import Run
    from taskfence.store.conversations.records import Conversation, Conversations


class Authors:
    """`with authors:` makes judging and recording one step. Each method also does that itself."""

    def __init__(self, checkout: Checkout, board: Board, conversations: Conversations) -> None:
        self.checkout = checkout
        self.conversations = conversations
        self.saver = Saver(checkout)
        self._board = board
        self._loaded: dict[str, Work | None] = {}
        self._edited: dict[str, Work] = {}
        self._runs: tuple[int, list[Run]] | None = None
        self._dirty: dict[str, Collection[str]] = {}
        self._depth = 0

    def __enter__(self) -> Authors:
        self.conversations.__enter__()
        self._depth += 1
        return self

    def __exit__(self, *_exception: object) -> None:
        self._depth -= 1
        try:
            if not self._depth:
                for work in self._edited.values():
                    works.store(self.checkout, work)
                self._loaded, self._edited, self._dirty, self._runs = {}, {}, {}, None
                self.saver.forget_heads()
        finally:
            self.conversations.__exit__()

    # Questions.

    def of(self, paths: Iterable[str], verified: bool = False) -> dict[str, list[Author]]:
        """Unless `verified`, which asks git, a path that has been committed may still have some."""
        with self:
            known = self.catch_up(paths)
            if verified:
                self.verify([work for work in known if work.authors])
            found = {work.path: [*self.live(work), *self._about_to_write(work)] for work in known}
            return {path: authors for path, authors in found.items() if authors}

    def sole_work_of(self, actor: Actor) -> list[str]:
        """The uncommitted paths whose only author is this conversation, or goes by its name."""
        paths = {path for record in self.conversations.live() for path in record.files}
        return sorted(
            path
            for path, authors in self.of(paths, verified=True).items()
            if all(authorship.kinship(actor, each) == authorship.SELF for each in authors)
        )

    def is_written_over(self, actor: Author, path: str, save_id: str, since: float = 0) -> bool:
        """Whether restoring that save would undo what another conversation has written `since`."""
        with self:
            work = self.known(path)
            if work is None or self.saver.id_of(work) == save_id or not self._board.holds:
                return False
            others = (each for each in self.live(work) if is_stranger(actor, each))
            return any(time.time() - each.wrote_ago > since for each in others)

    def holds_save(self, path: str, save_id: str) -> bool:
        work = self.known(path)
        return bool(
            work and self.saver.id_of(work) == save_id and self.saver.holds_its_version(work)
        )

    def is_stray_of(self, conversation: str, path: str) -> bool:
        with self:
            work = self.known(path)
            is_as_left = work is not None and work.signature == storage.signature(path)
            return is_as_left and work is not None and work.stray_of == conversation != ""

    def live(self, work: Work) -> list[Author]:
        """A finished subagent's work is its parent's, and a cleared conversation's its heir's."""
        found: dict[str, Author] = {}
        for conversation, (wrote_at, before_claim) in () if work.is_clean else work.authors.items():
            if heir := self.conversations.heir(conversation):
                found[heir.id] = self.conversations.as_author(
                    heir,
                    wrote_ago=time.time() - wrote_at,
                    wrote_before_claim=before_claim,
                    wrote_alone=work.is_one_authors,
                )
        return list(found.values())

    def author(self, conversation: str) -> Author:
        record = self.conversations.get(conversation)
        return self.conversations.as_author(record) if record else Author(conversation)

    def runs_at(self, moment: int) -> list[Run]:
        """The calls that may have changed a file at that moment without announcing it."""
        from taskfence.store.conversations import calls

        if self._runs is None or moment < self._runs[0]:
            self._runs = moment, calls.runs_since(self.checkout, moment)
        return [run for run in self._runs[1] if run.began <= moment <= run.ended]

    def known(self, path: str) -> Work | None:
        if path not in self._loaded:
            self._loaded[path] = works.load(self.checkout, path)
        return self._loaded[path]

    # A call's writes.

    def announce(
        self,
        checkout: Checkout,
        conversation: str,
        writes: Mapping[str, str],
        is_free: Callable[[str], bool],
    ) -> list[str]:
        """Record writes that were allowed, and save what they replace. Returns those recorded."""
        with self:
            author = self.author(conversation)
            kept = self.tracked(checkout, self.within_bounds(list(writes)))
            self.catch_up(writes)
            self.verify([work for work in kept if self._may_be_stale(work, conversation)])
            for work in kept:
                self.look_at(work)
                if writes[work.path] == acts.EDIT:
                    self.saver.save_found(work)
                else:
                    is_own = {is_stranger(author, each) for each in self.live(work)} == {False}
                    deliberate = is_own and writes[work.path] not in acts.DISCARDING
                    self.saver.save_doomed(work, author.label, deliberate)
                is_unclaimed = is_free(checkout.relative(work.path))
                work.pending[conversation] = (
                    time.time(),
                    writes[work.path],
                    work.signature,
                    is_unclaimed,
                )
            self._drop_failures_of_clean_files()
            return [work.path for work in kept]

    def finish(self, conversation: str, paths: Iterable[str]) -> list[str]:
        """The call that announced these has run. Returns those that it changed."""
        changed = []
        with self:
            for work in filter(None, map(self.known, paths)):
                if pending := work.pending.pop(conversation, None):
                    _, act, before, is_unclaimed = pending
                    self.edit(work)
                    if (now := storage.signature(work.path)) == before:
                        continue
                    changed.append(work.path)
                    if now != work.signature or not work.written_by:
                        self._credit_announced(work, conversation, act, is_unclaimed)
        return changed

    def _credit_announced(
        self, work: Work, conversation: str, act: str, is_unclaimed: bool
    ) -> None:
        """A sweeping edit that leaves another's file as it was gives no share in that work."""
        writer = self.author(conversation)
        are_strangers = {is_stranger(writer, each) for each in self.live(work)}
        if not (act == acts.EDIT and are_strangers == {True} and self._is_back_as_left(work)):
            self.credit(work, conversation, act, is_unclaimed, is_announced=True)

    def lapse(self, conversation: str, paths: Collection[str], for_good: bool) -> None:
        """The conversation has gone on with no word of the call that announced these.

        Unless `for_good`, that call may still be running beside the next.
        """
        with self:
            for work in self.catch_up(paths):
                if pending := work.pending.pop(conversation, None):
                    if not for_good:
                        work.pending[conversation] = (0, *pending[1:])
                    self.edit(work)

    def credit(
        self,
        work: Work,
        conversation: str,
        act: str,
        is_unclaimed: bool,
        is_announced: bool = False,
    ) -> None:
        """The conversation has just done this to the file."""
        is_discarded = act in acts.DISCARDING
        if is_discarded and self._is_dirty(work):  # It was hidden, and brought back.
            writer = work.written_by if self.saver.holds_its_version(work) else ""
            self.edit(work).saw(storage.signature(work.path), writer)
            self.saver.save_found(work)
            return
        author, earlier = self.author(conversation), self.live(work)
        others = [each for each in earlier if is_stranger(author, each)]
        self._tell_of_write(work, author, others, act)
        if earlier and not is_announced and (is_discarded or not os.path.lexists(work.path)):
            self.saver.note_replaced(work, f"a command of {author.label}", work.version)
        self.edit(work).saw(storage.signature(work.path), conversation)
        if is_discarded:
            work.is_clean = True  # Its authors and version stay, for a stash that comes back.
            return
        staying = {each.conversation for each in earlier}
        authors = {
            name: facts
            for name, facts in work.authors.items()
            if (heir := self.conversations.heir(name)) and heir.id in staying
        }
        is_unclaimed |= any(each.wrote_before_claim for each in earlier if each not in others)
        work.is_one_authors = not earlier or (work.is_one_authors and not others)
        work.authors = authors | {conversation: (time.time(), is_unclaimed)}
        self.saver.save_left(work, author)
        for heir in filter(None, map(self.conversations.heir, work.regain_authors())):
            self.conversations.edit(heir.id).files[work.path] = work.signature
            work.is_one_authors = False
        record = self.conversations.edit(conversation)
        record.files[work.path] = work.signature
        record.note_work_in(work.root)

    def reindex(self, record: Conversation, paths: Iterable[str]) -> None:
        """Note that the conversation has seen these as they are, or is their author no more."""
        for path in paths:
            work = self.known(path)
            heirs = map(self.conversations.heir, work.authors if work else ())
            if work and any(heir and heir.id == record.id for heir in heirs):
                record.files[path] = work.signature
            else:
                record.files.pop(path, None)

    def _tell_of_write(self, work: Work, writer: Author, others: list[Author], act: str) -> None:
        post, path = self.conversations.post, work.path
        if others and act != acts.EDIT:
            self.saver.note_replaced(work, writer.label, work.version)
        for other in others:
            if act != acts.EDIT:
                save = self.saver.id_of(work)
                post(other.conversation, Notice(notices.OVERWRITTEN, path, writer.label, "", save))
            elif work.written_by != writer.conversation:
                post(other.conversation, Notice(notices.EDITED, path, writer.label))
                if writer.conversation not in work.authors:
                    post(writer.conversation, Notice(notices.JOINED, path, other.label))

    def _is_dirty(self, work: Work) -> bool:
        """One question to git serves for all the files that a command has discarded."""
        from taskfence.git.working_tree import dirty_paths

        if work.repository not in self._dirty:
            repository = checkout_at(work.repository)
            self._dirty[work.repository] = dirty_paths(repository.git) if repository else ()
        return work.path[len(work.repository) + 1 :] in self._dirty[work.repository]

    def take(self, checkout: Checkout, conversation: str, paths: Collection[str]) -> list[Author]:
        """Make the conversation the only author of these uncommitted paths. Returns the former."""
        former = {}
        with self:
            taker = self.author(conversation)
            self.catch_up(paths)
            for work in self.tracked(checkout, paths):
                self.look_at(work)
                for author in self.live(work):
                    if is_stranger(taker, author):
                        former[author.conversation] = author
                        taken = Notice(notices.TAKEN, work.path, taker.label)
                        self.conversations.post(author.conversation, taken)
                if list(work.authors) != [conversation] or work.is_clean:
                    self.saver.save_found(work, is_promised=True)
                    work.version = work.found or work.version
                    work.saw(work.signature, conversation)
                    work.authors, work.is_one_authors = {conversation: (time.time(), False)}, False
                    work.head = self.saver.head(work)
                    self.conversations.edit(conversation).files[work.path] = work.signature
        return list(former.values())

    def moved(self, paths: Iterable[str], to: Checkout) -> None:
        """These paths' changes have been carried into another checkout, and go on there."""
        with self:
            for old in filter(None, map(self.known, paths)):
                authors, name = self.live(old), old.path[len(old.root) :]
                for work in self.tracked(to, [to.root + name]):
                    for author in authors:
                        self.credit(work, author.conversation, acts.EDIT, author.wrote_before_claim)
                self.edit(old).authors = {}

    # Changes that nobody announced.

    def catch_up(self, paths: Iterable[str]) -> list[Work]:
        """Account for what has happened to those of `paths` that have a record."""
        with self:
            known = [work for work in map(self.known, paths) if work and not work.is_ignored]
            changed = [work for work in known if storage.signature(work.path) != work.signature]
            if unexplained := [work for work in changed if not self._explain(work)]:
                from taskfence.guards.losses import account_for

                account_for(self, unexplained)
            return known

    def verify(self, doubtful: Collection[Work]) -> None:
        """Ask git which of these are clean again, and so have no author."""
        if doubtful := [work for work in doubtful if not work.is_clean]:
            from taskfence.git.working_tree import uncommitted_among

            dirty = uncommitted_among([work.path for work in doubtful])
            for work in doubtful:
                if work.path not in dirty:
                    self.edit(work).authors = {}

    def tracked(self, checkout: Checkout, paths: Iterable[str], ask: bool = True) -> list[Work]:
        """A record, to change, for each path that git does not ignore. It is asked once a path.

        Without `ask`, git has just listed them all.
        """
        inside = (path for path in paths if not is_inside(checkout.relative(path), ".git"))
        records = [self.known(path) or _new_work(checkout, path) for path in inside]
        standing = (False, True) if ask else (False,)
        unasked = [
            work
            for work in records
            if not any(work.ignored == _answer(checkout, work.path, each) for each in standing)
        ]
        ignored = _ignored_among(checkout, unasked) if ask else ()
        for work in unasked:
            is_ignored = checkout.relative(work.path) in ignored
            self.edit(work).ignored = _answer(checkout, work.path, is_ignored)
        return [self.edit(work) for work in records if not work.is_ignored]

    def within_bounds(self, paths: list[str]) -> list[str]:
        """As many as one call may record within its deadline. It is told of files left unsaved."""
        if len(paths) <= MOST_FILES_A_CALL:
            return paths
        authored = {path for path in paths if (work := self.known(path)) and work.authors}
        others = least_crowded_first([path for path in paths if path not in authored])
        self.saver.skip(others[MOST_FILES_A_CALL:])
        return [*sorted(authored), *others[:MOST_FILES_A_CALL]]

    def look_at(self, work: Work) -> None:
        """Take the file as it is now, whoever made it so."""
        if (now := storage.signature(work.path)) != work.signature:
            self.edit(work).saw(now)

    def edit(self, work: Work) -> Work:
        self._loaded[work.path] = self._edited[work.path] = work
        return work

    def _explain(self, work: Work) -> bool:
        """Settles a change that needs no question to git. False for one that does."""
        expected = [(at, name) for name, (at, *_) in work.pending.items() if at]
        if expected and self.conversations.get(conversation := max(expected)[1]):
            _, act, _, is_unclaimed = work.pending[conversation]
            if self._is_in_doubt(conversation, changed_at(work.path)):
                return not self._was_harmed_at_its_prompt(work, conversation)
            self._credit_announced(work, conversation, act, is_unclaimed)
            return True
        # A folder that its author put in a file's place changes with all that is written in it.
        if not work.authors or (work.version is None and os.path.isdir(work.path)):
            self.look_at(work)
            return True
        return self._is_back_as_left(work)

    def _is_back_as_left(self, work: Work) -> bool:
        """Settles a file that was only touched, or has come back."""
        if is_back := self.saver.holds_its_version(work):
            writer = work.written_by or next(reversed(work.authors))
            self.edit(work).saw(storage.signature(work.path), writer)
        return is_back

    def _is_in_doubt(self, conversation: str, moment: int) -> bool:
        """Whether another's script may have made the change, and the call's own end will tell."""
        record = self.conversations.get(conversation)
        runs = self.runs_at(moment) if record and record.confirms_edits else []
        return any(run.is_script and run.conversation != conversation for run in runs)

    def _was_harmed_at_its_prompt(self, work: Work, conversation: str) -> bool:
        """Whether it lost lines while a file tool waits for approval, whose edit would hide it."""
        record = self.conversations.get(conversation)
        waiting = record.paths_awaiting_approval() if record else ()
        return bool(work.authors) and work.path in waiting and not self.saver.keeps_every_line(work)

    def _about_to_write(self, work: Work) -> list[Author]:
        return [
            self.conversations.as_author(record, wrote_ago=time.time() - at, is_pending=True)
            for conversation, (at, *_) in work.pending.items()
            if time.time() - at < self._board.hold_for
            and (record := self.conversations.get(conversation))
        ]

    def _may_be_stale(self, work: Work, conversation: str) -> bool:
        """Whether a write would keep other authors whose work may have been committed."""
        writer = self.author(conversation)
        if not any(is_stranger(writer, each) for each in self.live(work)):
            return False
        return conversation not in work.authors or work.head != self.saver.head(work)

    def _drop_failures_of_clean_files(self) -> None:
        if failures := self.saver.failures:
            from taskfence.git.working_tree import uncommitted_among

            dirty = uncommitted_among([failure.subject for failure in failures])
            failures[:] = [failure for failure in failures if failure.subject in dirty]


def changed_at(path: str) -> int:
    """For a file that is gone, when its folder last changed."""
    while not (moment := storage.changed_at(path)):
        path = os.path.dirname(path)
    return moment


def _new_work(checkout: Checkout, path: str) -> Work:
    repository = next(checkouts_around(os.path.dirname(path)), checkout)
    return Work(path, checkout.root, checkout.name, repository.root, {}, {})


def _answer(checkout: Checkout, path: str, is_ignored: bool) -> tuple[object, bool]:
    """With what it depends on. A stale yes would leave work unguarded, so that one has more."""
    if not is_ignored:
        return storage.signature(f"{checkout.root}/.gitignore"), False
    rules = [f"{checkout.common_dir}/info/exclude"]
    while len(path) > len(checkout.root):
        path = os.path.dirname(path)
        rules.append(f"{path}/.gitignore")
    index = storage.signature(f"{checkout.git_dir}/index")  # It grows when a file is added.
    return (index and index[2], *map(storage.signature, rules)), True


def _ignored_among(checkout: Checkout, records: list[Work]) -> Collection[str]:
    if not records:
        return ()
    from taskfence.git.working_tree import ignored_among

    try:
        return ignored_among(checkout, [checkout.relative(work.path) for work in records])
    except TaskfenceError:
        return ()  # Saving too much harms nobody, and git is asked again before any denial.
