"""The authors of uncommitted lines. They are worked out when somebody asks, and then kept.

Paths here are absolute. Each method is one transaction, or a part of its caller's.
"""

from __future__ import annotations

import time
from functools import cache

from taskfence.core.authorship import ENDED, LONGEST_CALL, Author
from taskfence.core.lines import moving
from taskfence.core.lines.returning import with_authors_back
from taskfence.core.work import PERSON, Owner
from taskfence.errors import TaskfenceError
from taskfence.git import objects, refs
from taskfence.git.checkout import checkout_at
from taskfence.guards.catching_up import CatchingUp, on_disk
from taskfence.guards.file_lines import compact, version_of
from taskfence.store.record import undos
from taskfence.store.record.lines import Credit, Lines
from taskfence.store.saves.copies import Version
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence

    from taskfence.core.lines.text import Text
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.file_lines import FileLines
    from taskfence.store.record.files import File

_SECONDS_BEFORE_PRUNING, _FILES_AT_ONCE = 2.0, 50


class Work:
    """For one hook or command: an author's state is read once."""

    def __init__(self, home: GuardedCheckout) -> None:
        self._home, self._record = home, home.record
        self._stored = Lines(home.record)
        self._owners: dict[tuple[object, ...], Owner] = {}

    def of(self, paths: Iterable[str]) -> dict[str, FileLines]:
        """As they are now. A path that has never been looked at is left out."""
        with self._record:
            return self.as_last_seen(self._home.authors.observer.look_at_known(paths))

    def as_last_seen(
        self, files: Sequence[File], moved_from: Mapping[str, str] | None = None
    ) -> dict[str, FileLines]:
        """Without looking again, so the observer may ask once it has recorded a change."""
        with self._record:
            return CatchingUp(self._home, self._owner).run(files, moved_from)

    def before_latest_change(self, files: Sequence[File]) -> dict[str, FileLines]:
        return CatchingUp(self._home, self._owner).before_latest_change(files)

    def left_on_a_branch(
        self, files: Sequence[File], lines: Mapping[str, FileLines]
    ) -> dict[str, set[int]]:
        """By path, the changes that were all in the file's former HEAD, if a branch has that."""
        left, is_on_a_branch = {}, cache(_is_on_a_branch)
        formers = CatchingUp(self._home, self._owner).in_former_heads(files)
        for file, former in zip(files, formers, strict=True):
            weave, author_of = lines[file.path].weave, lines[file.path].author_of
            done = weave.changes() - moving.move(weave, former, author_of).changes()
            if done and is_on_a_branch(self._home.saver.repository_of(file), file.head):
                left[file.path] = done
        return left

    def traced(self) -> set[str]:
        """Any other file's work is all the person's. A rename brings shares with no change."""
        return self._stored.touched_by_conversations() | self._home.files.stamps_of_work().keys()

    def author(self, conversation: str) -> Author:
        """Who has its work now."""
        if conversation == PERSON.conversation:
            return PERSON
        heir = self._home.conversations.heir(conversation)
        return (
            self._home.conversations.as_author(heir) if heir else Author(conversation, state=ENDED)
        )

    def settle(self, paths: Iterable[str], conversation: str, sure_too: bool = False) -> None:
        """Make these files' unsure changes the conversation's, or with `sure_too` all of them."""
        with self._record:
            for lines in self.of(paths).values():
                settled = {
                    change: Credit([conversation], turn=lines.credit(change).turn)
                    for change in lines.weave.remembered()
                    if sure_too or lines.credit(change).is_unsure
                }
                if settled:
                    lines.credits |= settled
                    self._stored.put(lines.stored())

    def recredit(self, paths: Iterable[str], makers: Callable[[Sequence[str]], list[str]]) -> None:
        """Give each change in these files the makers that follow from its present ones."""
        with self._record:
            for lines in self.of(paths).values():
                credits = lines.credits.items()
                lines.credits |= {at: old.replace(makers=makers(old.makers)) for at, old in credits}
                self._stored.put(lines.stored())

    def doubt(self, path: str, change: int) -> None:
        with self._record:
            for lines in self.of([path]).values():
                lines.credits[change] = lines.credit(change).replace(is_unsure=True)
                self._stored.put(lines.stored())

    def credit_as_before(self, whose: Mapping[str, Sequence[str]]) -> None:
        """The latest change to each of these files has only put back lines that these had lost.

        Where the lines no longer say who had written one, as after a commit, it is theirs too.
        """
        with self._record:
            for path, lines in self.of(whose).items():
                lines.weave = with_authors_back(lines.weave, lines.last_change)
                lines.credits[lines.last_change] = Credit(whose[path], len(whose[path]) > 1)
                self._stored.put(lines.stored())

    def in_full(self, path: str, text: Text | None) -> Text | None:
        """A projection, with the content of a binary or oversized file in place of its name."""
        if text is None or text.content[:1] != b"\0":
            return text
        name, saver = version_of(text), self._home.saver
        if saved := storage.read(saver.saves.copy_of(Version(name, 0, 0))):
            return text.replace(content=saved)
        if (found := on_disk(path)) and version_of(compact(found)) == name:
            return text.replace(content=found.content)
        if file := self._home.files.get(path):
            found = CatchingUp(self._home, self._owner).committed(file, saver.head_of(file))
            if found and version_of(compact(found)) == name:
                return text.replace(content=found.content)
        raise TaskfenceError(
            f"no copy was saved of the version of {path} that this needs.",
            "Name the other paths, to leave that file out.",
        )

    def before_pruning(self) -> None:
        """Fold in the changes whose rows or saves may go, and forget the files that are done."""
        deadline, paths = time.monotonic() + _SECONDS_BEFORE_PRUNING, self._stored.behind()
        for start in range(0, len(paths), _FILES_AT_ONCE):
            if time.monotonic() < deadline:
                self.of(paths[start : start + _FILES_AT_ONCE])
        with self._record:
            quiet = self._stored.without_changes()
            unfinished = {path for path, lines in self.of(quiet).items() if lines.parts()}
            for path in set(quiet) - unfinished:
                self._stored.forget(path)
            undos.forget_before(self._home.record, time.time() - LONGEST_CALL)

    def _owner(self, credit: Credit) -> Owner:
        key = (credit.is_unsure, *credit.makers)
        if key not in self._owners:
            heirs = {each.conversation: each for each in map(self.author, credit.makers)}
            authors = tuple(heirs[each] for each in sorted(heirs)) or (PERSON,)
            self._owners[key] = Owner(authors, credit.is_unsure)
        return self._owners[key]


def _is_on_a_branch(root: str, commit: str) -> bool:
    """Its worktree may have been removed, and the commit pruned."""
    if not ((checkout := checkout_at(root)) and objects.commit_id(checkout.git, commit)):
        return False
    return bool(refs.branches_containing(checkout.git, commit, refs.HEADS, refs.REMOTES))
