"""Who may read the record. It names files and quotes prompts, so only those who may write it."""

import os
import stat
from contextlib import suppress

from taskfence.system import storage


def create(path: str) -> None:
    """Left to SQLite, it would be readable by all. Its journal gets the same mode and owner."""
    with suppress(OSError):  # Another process was first, or opening it will say what is wrong.
        storage.make_folder(folder := os.path.dirname(path))
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        share(path)
        if os.getuid() == 0:  # As in a container, which must not shut out the clone's owner.
            owner = os.stat(folder)
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def share(path: str) -> None:
    """With those who may write its folder."""
    with suppress(OSError):  # It is another user's.
        folder = os.stat(os.path.dirname(path)).st_mode
        writers = 0 if folder & stat.S_ISVTX else folder & (stat.S_IWGRP | stat.S_IWOTH)
        readers = writers << 1
        if stat.S_ISREG(os.lstat(path).st_mode):
            os.chmod(path, 0o600 | writers | readers)
