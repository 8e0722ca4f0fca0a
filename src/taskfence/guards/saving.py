"""Saving the files of one repository, within the bounds of one call."""

from __future__ import annotations

import os

from taskfence.git.checkout import checkout_at, checkouts_around, head_of
from taskfence.store.record import prunings
from taskfence.store.saves import copies
from taskfence.store.saves.copies import LEFT, REPLACED, NotSaved, Saves
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.authorship import Author
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.files import File
    from taskfence.store.saves.copies import Version

_NOBODY = {"author": "", "label": "", "by": ""}  # Every line of the log has these.


class Saver:
    """`read` and `add` raise `NotSaved`."""

    def __init__(self, home: GuardedCheckout) -> None:
        self._home, self.checkout = home, home.checkout
        self.saves = Saves(home.checkout)
        self.has_made_copies = False
        self._outside: Saves | None = None
        self._files_left = copies.MOST_FILES_A_CALL
        self._bytes_left = copies.MOST_BYTES_A_CALL
        self._bystanders_bytes_left = copies.MOST_BYTES_OF_BYSTANDERS
        self._paid_for: set[str] = set()
        self._repositories: dict[str, str] = {}
        self._heads: dict[str, str] = {}

    def read(
        self, path: str, is_bystander: bool = False, is_ignored: bool = False
    ) -> tuple[Version, bytes] | None:
        """A bystander's file is one that no call has changed, or is about to."""
        if path not in self._paid_for and (size := storage.size_of(path)) >= 0:
            if not self._files_left:
                raise NotSaved(copies.TOO_MANY)
            if size <= copies.largest_file(is_ignored):
                if size > self._bytes_left or (is_bystander and size > self._bystanders_bytes_left):
                    raise NotSaved(copies.TOO_MUCH)
                self._files_left -= 1
                self._bytes_left -= size
                self._bystanders_bytes_left -= size if is_bystander else 0
                self._paid_for.add(path)
        return copies.read_version(path, is_ignored)

    def add(self, file: File, content: bytes | None, event: str, maker: Author | None) -> None:
        """The maker of a version that is only found, as after a trample, is not its author."""
        author = maker.address if maker and event == LEFT else ""
        self._log(file, content, event=event, author=author, label=maker.label if maker else "")

    def note_replaced(self, file: File, by: str, deliberate: bool = False) -> None:
        """`deliberate`: its own author removes or overwrites it, and not with a git discard."""
        try:
            if self.has(file):
                more = {"deliberate": True} if deliberate else {}
                self._log(file, None, event=REPLACED, by=by, **more)
        except NotSaved:
            pass  # Only the line is missing. The save itself is safe.

    def has(self, file: File) -> bool:
        has = self.saves.has if file.is_private else self.saves.has_here
        return file.version is not None and not file.unsaved and has(file.version)

    def id_of(self, file: File) -> str:
        """Of its version's save, which may be another Unix user's. Nothing if there is none."""
        if file.version is None or file.unsaved:
            return ""
        return copies.save_id(file.worktree, file.name, file.version)

    def repository_of(self, file: File) -> str:
        """Its checkout, or the submodule there that has it."""
        if (folder := os.path.dirname(file.path)) not in self._repositories:
            inner = next((each.root for each in checkouts_around(folder)), "")
            self._repositories[folder] = max(inner, file.root, key=len)
        return self._repositories[folder]

    def head_of(self, file: File) -> str:
        if (root := self.repository_of(file)) not in self._heads:
            repository = checkout_at(root)
            self._heads[root] = head_of(repository).commit if repository else ""
        return self._heads[root]

    def forget_heads(self) -> None:
        self._heads.clear()

    def _log(self, file: File, content: bytes | None, **facts: str | bool) -> None:
        assert file.version is not None
        saves = self._saves_outside() if file.is_private else self.saves
        is_new = saves.add(
            file.version,
            content,
            checkout=file.root,
            worktree=file.worktree,
            path=file.name,
            head=self.head_of(file),
            **(_NOBODY | facts),
        )
        if is_new:
            self.has_made_copies = True
            prunings.note_saved(self._home.record, file.version.size)

    def _saves_outside(self) -> Saves:
        if self._outside is None:
            from taskfence.store.saves import outside

            self._outside = outside.for_writing(self.checkout, self._home.board.keep_saves)
        return self._outside
