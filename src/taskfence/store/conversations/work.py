"""What is known of one file's uncommitted changes, kept in a small file of its own."""

from __future__ import annotations

import os

from taskfence.core.value import Value
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout
    from taskfence.store.saves.copies import Version

    Signature = tuple[int, int, int] | None
    # When a write was allowed (0 once its conversation has gone on), its act, the file's signature
    # then, and whether nobody had claimed the path.
    Pending = tuple[float, str, Signature, bool]
    Writers = dict[str, tuple[float, bool]]  # When each last wrote, and whether before any claim.

FOLDER = "work"
_LOSSES_REMEMBERED = 4


class Work(Value):
    """`signature` is the file as last seen, and all that follows it is true of that version."""

    path: str
    root: str  # The checkout.
    worktree: str  # Its name, which is empty for the main one.
    repository: str  # The checkout, or the submodule in it that has the file.
    authors: Writers
    pending: dict[str, Pending]
    ignored: tuple[object, bool] | None = None  # Git's answer, after what it depends on.
    version: Version | None = None  # The save of what its authors left.
    head: str = ""  # The commit that this version was written on.
    is_one_authors: bool = False
    losses: tuple[tuple[Version | None, Writers], ...] = ()  # What was destroyed, and whose it was.
    signature: Signature = None
    written_by: str = ""
    stray_of: str = ""  # Whose script, and nobody else's, changed it without the right to.
    is_clean: bool = False
    found: Version | None = None  # Its save, if it is not what its authors left.

    @property
    def is_ignored(self) -> bool:
        return self.ignored is not None and self.ignored[1]

    def note_loss(self) -> None:
        others = [each for each in self.losses if each[0] != self.version]
        self.losses = (*others, (self.version, self.authors))[-_LOSSES_REMEMBERED:]

    def regain_authors(self) -> list[str]:
        """A lost version that is back has all its authors again. Returns those who had gone."""
        losses = dict(self.losses)
        former = losses.pop(self.version, {}) if self.version else {}
        returning = [name for name in former if name not in self.authors]
        self.losses, self.authors = tuple(losses.items()), former | self.authors
        return returning

    def saw(self, signature: Signature, written_by: str = "") -> None:
        self.signature, self.written_by = signature, written_by
        self.stray_of, self.is_clean, self.found = "", False, None


def load(checkout: Checkout, path: str) -> Work | None:
    fields = storage.recall(_file(checkout, path))
    return Work(**fields) if fields and fields["path"] == path else None


def store(checkout: Checkout, work: Work) -> None:
    storage.keep(_file(checkout, work.path), vars(work))


def file_name(path: str) -> str:
    return f"{storage.digest(os.fsencode(path)):x}"


def _file(checkout: Checkout, path: str) -> str:
    return checkout.local(f"{FOLDER}/{file_name(path)}")
