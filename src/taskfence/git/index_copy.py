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
        self.file = self._file_for_index()

    @property
    def git(self) -> Git:
        return self._checkout.git.with_env(GIT_INDEX_FILE=self.file)

    def is_usable(self) -> bool:
        """Gives the copy the original's time: git trusts only entries older than their index."""
        try:
            written = os.stat(self._index).st_mtime_ns
            os.utime(self.file, ns=(written, written))
        except OSError:
            return False
        return self.file == self._file_for_index()

    def make(self) -> bool:
        """The next `git status` that may lock the copy fills its cache."""
        for name in storage.names_in(self._folder):
            if time.time_ns() - storage.changed_at(f"{self._folder}/{name}") > _IN_USE_FOR_NS:
                storage.remove(f"{self._folder}/{name}")
        content = storage.read(self._index)
        return bool(content and storage.publish(self.file, content)) and self.is_usable()

    def discard(self) -> None:
        storage.remove(self.file)

    def _file_for_index(self) -> str:
        version = storage.signature(self._index), storage.read(self._index, _CHECKSUM_SIZE)
        return f"{self._folder}/{storage.file_name(repr(version))}"
