"""A copy of a large index with git's untracked cache, so that `git status` lists fewer folders.

The user's own index and configuration stay as they are. A copy is named after the index that it was
made from, and so is used only while that has not changed.
"""

from __future__ import annotations

import os
import time

from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout
    from taskfence.git.process import Git

# `manyFiles` turns the cache on unless the user has set `core.untrackedCache = false`.
_SETTINGS = ("feature.manyFiles=true", "status.showUntrackedFiles=all", "core.splitIndex=false")
FLAGS = tuple(word for setting in _SETTINGS for word in ("-c", setting))
_IN_USE_FOR_NS = 60 * 10**9
_CHECKSUM_SIZE = 20


class IndexCopy:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._index = f"{checkout.git_dir}/index"
        self._folder = f"{checkout.git_dir}/taskfence/index-copies"
        self.file = self._final = self._file_for_index()
        self._draft: os.stat_result | None = None

    @property
    def git(self) -> Git:
        return self._checkout.git.with_env(GIT_INDEX_FILE=self.file)

    @property
    def is_a_draft(self) -> bool:
        return self.file != self._final

    def is_usable(self) -> bool:
        return os.path.exists(self.file) and self._final == self._file_for_index()

    def draft(self) -> bool:
        """From here on `file` is one that nobody else uses, for a `git status` that may lock it.

        It gets the original's time, since git trusts only what is older than its index.
        """
        for name in storage.names_in(self._folder):
            if time.time_ns() - storage.changed_at(f"{self._folder}/{name}") > _IN_USE_FOR_NS:
                storage.remove(f"{self._folder}/{name}")
        self.file = f"{self._final}.{os.urandom(6).hex()}"
        try:
            written = os.stat(self._index).st_mtime_ns
            with open(self._index, "rb") as original:
                storage.put(self.file, original.read())
            self._draft = os.stat(self.file)
            os.utime(self.file, ns=(written, written))
        except OSError:
            return False
        return self.is_usable()

    def publish(self) -> None:
        """A draft that git has filled is true as of when git began, and not of when it wrote it."""
        if self._draft is None:
            return
        try:
            if storage.inode_of(self.file) != self._draft.st_ino:
                os.utime(self.file, ns=(self._draft.st_mtime_ns, self._draft.st_mtime_ns))
            os.replace(self.file, self._final)
        except OSError:
            return
        self.file, self._draft = self._final, None

    def discard(self) -> None:
        storage.remove(self.file)

    def _file_for_index(self) -> str:
        version = storage.signature(self._index), storage.read(self._index, _CHECKSUM_SIZE)
        return f"{self._folder}/{storage.file_name(repr(version))}"
