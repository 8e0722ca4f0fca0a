"""Saving the files of one repository, within the bounds of one call."""

from __future__ import annotations

import os

from taskfence.core import notices
from taskfence.core.notices import Notice
from taskfence.git.checkout import checkout_at, head_of
from taskfence.store.saves import copies
from taskfence.store.saves.copies import FOUND, LEFT, REPLACED, NotSaved, Saves
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.authorship import Author
    from taskfence.git.checkout import Checkout
    from taskfence.store.conversations.work import Work
    from taskfence.store.saves.copies import Version

_TOO_MANY = f"one call saves at most {copies.MOST_FILES_A_CALL:,} files"


class Saver:
    """What could not be saved is in `failures`, for the caller to pass on."""

    def __init__(self, checkout: Checkout) -> None:
        self.saves = Saves(checkout)
        self.failures: list[Notice] = []
        self._copies_left = copies.MOST_FILES_A_CALL
        self._heads: dict[str, str] = {}

    def head(self, work: Work) -> str:
        if work.repository not in self._heads:
            repository = checkout_at(work.repository)
            self._heads[work.repository] = head_of(repository)[1] if repository else ""
        return self._heads[work.repository]

    def forget_heads(self) -> None:
        self._heads.clear()

    def id_of(self, work: Work) -> str:
        """Of the version that its authors left, if that is saved."""
        if work.version is None or not self.saves.has(work.version):
            return ""
        return copies.save_id(work.worktree, _name(work), work.version)

    def holds_its_version(self, work: Work) -> bool:
        return self.holds(work, work.version)

    def holds(self, work: Work, version: Version | None) -> bool:
        try:
            found = copies.read_version(work.path)
        except NotSaved:
            return False
        return found is not None and found[0] == version

    def keeps_every_line(self, work: Work) -> bool:
        """Whether the file has only gained lines since its authors' version."""
        saved = storage.read(self.saves.copy_of(work.version)) if work.version else None
        now = storage.read(work.path, copies.LARGEST_FILE) if os.path.isfile(work.path) else None
        remaining = iter((now or b"").splitlines())
        return None not in (saved, now) and all(
            line in remaining for line in (saved or b"").splitlines()
        )

    def save_left(self, work: Work, author: Author) -> None:
        work.version = self._copy(work, LEFT, author)
        work.head = self.head(work)

    def save_found(self, work: Work, is_promised: bool = False) -> None:
        """A version that no call is known to have written."""
        if not (self._current(work) or work.is_clean):
            work.found = self._copy(work, FOUND, is_promised=is_promised)

    def save_doomed(self, work: Work, by: str, deliberate: bool = False) -> None:
        """The present version, which is about to be replaced."""
        if current := self._current(work):
            self.note_replaced(work, by, current, deliberate)
        elif not work.is_clean:
            work.found = self._copy(work, REPLACED, by=by)

    def skip(self, paths: list[str]) -> None:
        """These are beyond what one call saves."""
        present = filter(os.path.lexists, paths)
        self.failures += [Notice(notices.NOT_SAVED, path, text=_TOO_MANY) for path in present]

    def note_replaced(
        self, work: Work, by: str, version: Version | None, deliberate: bool = False
    ) -> None:
        """`deliberate`: its own author removes or overwrites it, and not with a git discard."""
        try:
            if version and self.saves.has(version):
                self._add(work, version, None, REPLACED, None, by, deliberate)
        except NotSaved:
            pass  # The save itself is safe.

    def _current(self, work: Work) -> Version | None:
        version = work.version if work.written_by and not work.is_clean else work.found
        return version if version and self.saves.has(version) else None

    def _copy(
        self,
        work: Work,
        event: str,
        author: Author | None = None,
        by: str = "",
        is_promised: bool = True,
    ) -> Version | None:
        try:
            if not self._copies_left and os.path.lexists(work.path):
                raise NotSaved(_TOO_MANY)
            if not (found := copies.read_version(work.path)):
                return None
            self._copies_left -= 1
            self._add(work, *found, event, author, by)
            return found[0]
        except NotSaved as failure:
            if is_promised:
                self.failures.append(Notice(notices.NOT_SAVED, work.path, text=str(failure)))
            return None

    def _add(
        self,
        work: Work,
        version: Version,
        content: bytes | None,
        event: str,
        author: Author | None,
        by: str,
        deliberate: bool = False,
    ) -> None:
        self.saves.add(
            version,
            content,
            event=event,
            checkout=work.root,
            worktree=work.worktree,
            path=_name(work),
            head=self.head(work),
            author=author.address if author else "",
            label=author.label if author else "",
            by=by,
            **({"deliberate": True} if deliberate else {}),
        )


def _name(work: Work) -> str:
    return work.path[len(work.root) + 1 :]
