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

FOLDER = "work"


class Work(Value):
    """`signature` is the file as last seen, and all that follows it is true of that version."""

    path: str
    root: str  # The checkout.
    worktree: str  # Its name, which is empty for the main one.
    repository: str  # The checkout, or the submodule in it that has the file.
    authors: dict[str, tuple[float, bool]]  # When each last wrote, and whether before any claim.
    pending: dict[str, Pending]
    ignored: tuple[object, bool] | None = None  # Git's answer, after what it depends on.
    version: Version | None = None  # The save of what its authors left.
    head: str = ""  # The commit that this version was written on.
    is_one_authors: bool = False
    signature: Signature = None
    written_by: str = ""
    stray_of: str = ""  # Whose script, and nobody else's, changed it without the right to.
    is_clean: bool = False
    found: Version | None = None  # Its save, if it is not what its authors left.

    @property
    def is_ignored(self) -> bool:
        return self.ignored is not None and self.ignored[1]

    @property
    def is_lost(self) -> bool:
        """Whether something else is in the place of what its authors left."""
        return not self.written_by and self.found != self.version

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
